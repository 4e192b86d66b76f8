"""The repository's .journal folder: its files, and their format. shared.py makes the journal follow it."""
