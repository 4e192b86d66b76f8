"""Small helpers that know nothing of the database: files, times, refs and JSON."""
