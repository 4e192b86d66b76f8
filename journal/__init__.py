"""A work journal and memory for long-running coding agents.

The names in `__all__` are the public Python interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from journal.errors import JournalError as JournalError

__version__ = "2.0.0"

if TYPE_CHECKING:
    from journal.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # The names load on first use, since no hook needs any. Importing a submodule comes here too.
        if name in ("__all__", "run") or name[:1].isupper():
            from journal import public

            names = {key: value for key, value in vars(public).items() if not key.startswith("_")}
            globals().update(names, __all__=sorted([*names, "JournalError", "__version__"]))
        if name not in globals():
            raise AttributeError(f"module 'journal' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
