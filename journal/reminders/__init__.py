"""What a model is told unasked, beside the digest: on a prompt, an error or a file, and when a guard stops a call."""
