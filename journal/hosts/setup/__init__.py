"""Registers the server and the hooks in a host's config files."""
