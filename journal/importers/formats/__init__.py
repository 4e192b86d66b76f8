"""One module for each format, with its reader. importers/__init__.py lists them."""
