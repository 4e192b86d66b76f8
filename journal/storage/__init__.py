"""The SQLite file: connection, lock, schema, the text index and compression."""
