"""The sizes past which the journal refuses. Text is counted in code points."""

from journal.errors import TooLarge

TEXT = 1_000_000
DOCUMENT = 50_000_000
DOCUMENT_BYTES = 4 * DOCUMENT  # at UTF-8's most for a character
NAME = 256
TAGS = 20
RULE = 2000
GUARDED = 50  # the commands of a rule, and its paths
# Of a .journal folder, all of which a start hook must be able to take in.
SHARED_FILES = 5000
SHARED_BYTES = 4 * TEXT
SHARED_RULES = 2000
PATH = 4096
LIST_ITEMS = 1000
QUERY = 10_000
REQUEST_BYTES = 256 * 1024 * 1024
# Gzip may unpack to REQUEST_BYTES and UNPACKED_LINES, and beyond those in proportion to its own size.
UNPACKED_RATIO = 200
UNPACKED_LINES = 100_000
UNPACKED_LINES_A_BYTE = 10
NESTING = 64
EXCERPT = 240
DIGEST = 6000  # that a hook gives
REPLY = 20_000
COUNT = 10_000


def check(what: str, size: int, limit: int, unit: str = "characters") -> None:
    """Raise TooLarge, naming `what`, if the size is past the limit."""
    if size > limit:
        raise TooLarge(f"{what} has {size:,} {unit}; the limit is {limit:,}")
