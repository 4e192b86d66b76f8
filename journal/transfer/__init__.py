"""Data in and out: export, and one importer per format."""
