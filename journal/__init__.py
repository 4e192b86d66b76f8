"""A work journal and memory for long-running coding agents.

The names in `__all__` are the public Python interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from journal.errors import JournalError

if TYPE_CHECKING:
    from journal.api import Journal
    from journal.request import run

__version__ = "1.0.0"
__all__ = ["Journal", "JournalError", "__version__", "run"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, because a hook starts on every prompt and needs neither.
        if name == "Journal":
            from journal.api import Journal

            return Journal
        if name == "run":
            from journal.request import run

            return run
        raise AttributeError(f"module 'journal' has no attribute {name!r}")
