"""The commands, by subject. Each module declares its own in `register`, and is loaded only when one is wanted."""
