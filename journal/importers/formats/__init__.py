"""One reader for each format. A reader only makes drafts; it never touches the journal."""
