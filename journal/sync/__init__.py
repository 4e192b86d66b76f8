"""Exports, and merging them into a journal."""
