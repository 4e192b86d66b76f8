"""What format 3 changes for syncing."""

STATEMENTS: tuple[str, ...] = ()
