"""The repository's .journal folder: its files, and their format. records/shared.py makes the journal follow it."""
