"""The SQLite file: connection, schema, the text index and compression."""
