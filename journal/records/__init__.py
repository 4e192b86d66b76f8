"""The kinds of record: their rules and their SQL."""
