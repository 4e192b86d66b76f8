"""What only imitates the three servers that the journal replaces."""
