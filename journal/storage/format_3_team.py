"""What format 3 changes for shared records."""

STATEMENTS: tuple[str, ...] = ()
