"""Getting things back: search, reading, and the resume digest."""
