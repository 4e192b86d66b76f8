"""Turns what happens in a conversation into records, the same way for hooks and for transcripts."""
