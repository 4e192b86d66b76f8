"""Exports, merging them into a journal, and carrying them between machines through git."""
