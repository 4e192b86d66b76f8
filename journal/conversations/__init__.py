"""What was said and done in conversations, and what they left open."""
