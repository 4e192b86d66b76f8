"""What the environment says: where the journal lives, and how it behaves."""

import os
import sys
from typing import NamedTuple

from journal.errors import InvalidArgument, short_repr

MEMORY = ":memory:"
# The variables of the servers that the journal replaces, first one first: each with the toolset that stands in
# for its server, and the store's name in the folder that it names (None if it names the store itself).
_STORE_VARIABLES = (
    ("WHIMSICALITY_DB_DIR", "db", "whimsicality.db"),
    ("MEMORY_WORTH_DB", "memory", None),
    ("MEMORY_WORTH_HOME", "memory", "memory.db"),
    ("MEMORY_WORTH_DIR", "memory", "memory.db"),
    ("NOTES_DATABASE", "notes", None),
)


class Settings(NamedTuple):
    synchronous: str
    wait_seconds: float
    claim_hours: float
    redact: bool
    capture: bool
    remote_seconds: float


class NamedStore(NamedTuple):
    """Another server's store as its variable names it, and the journal that goes beside it."""

    path: str
    journal: str
    variable: str
    # The variable's value as an absolute path, which means the same in any process.
    value: str


def from_environment() -> Settings:
    """Return the settings that the JOURNAL_ variables give, or raise for one that is not valid."""
    synchronous = (os.environ.get("JOURNAL_SYNC") or "full").lower()
    if synchronous not in ("full", "normal"):
        raise InvalidArgument(f"JOURNAL_SYNC must be full or normal, not {short_repr(synchronous)}")
    return Settings(
        synchronous=synchronous,
        wait_seconds=_number("JOURNAL_WAIT_SECONDS", 30),
        claim_hours=_number("JOURNAL_CLAIM_HOURS", 4),
        redact=_is_on("JOURNAL_REDACT"),
        capture=_is_on("JOURNAL_CAPTURE"),
        remote_seconds=_number("JOURNAL_REMOTE_SECONDS", 30),
    )


def _data_folder() -> str:
    """Return the platform's folder for users' application data."""
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")


def database_path(given: "str | os.PathLike[str] | None" = None) -> str:
    """Return the journal's absolute path, or ":memory:"."""
    if given is None:
        given = (
            os.environ.get("JOURNAL_DB")
            or next((store.journal for store in named_stores().values()), None)
            or os.path.join(_data_folder(), "journal", "journal.db")
        )
    return MEMORY if given == MEMORY else absolute_path(os.fspath(given), "the database path")


def named_stores() -> dict[str, NamedStore]:
    """By toolset, the stores that the replaced servers' variables name. They need not exist."""
    stores: dict[str, NamedStore] = {}
    for variable, toolset, file_name in _STORE_VARIABLES:
        value = os.environ.get(variable)
        if not value or toolset in stores:
            continue
        path = absolute_path(value, variable)
        if file_name:
            store, journal = os.path.join(path, file_name), os.path.join(path, "journal.db")
        else:
            store, journal = path, MEMORY if value == MEMORY else f"{path}.journal.db"
        stores[toolset] = NamedStore(store, journal, variable, path)
    return stores


def absolute_path(path: str, what: str, base: str = "") -> str:
    """Return a user's path with `~` expanded, refused if no file could have that name."""
    try:
        usable = bool(path) and b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        usable = False
    if not usable:
        raise InvalidArgument(f"{what} is not a usable file name: {short_repr(path)}")
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))


def remote() -> str | None:
    """Return the sync remote that JOURNAL_REMOTE names, if it is set."""
    given = os.environ.get("JOURNAL_REMOTE", "").strip()
    return remote_url(given, "JOURNAL_REMOTE") if given else None


def remote_url(given: str, what: str) -> str:
    """Return a git remote as it is if it is a URL, and else as an absolute path, which no name of a remote can be."""
    given = given.strip()
    if not given or given.startswith("-") or not given.isprintable():
        raise InvalidArgument(f"{what} must be a git repository's URL or folder, not {short_repr(given)}")
    # Git's own rule: a colon before any slash.
    is_url = ":" in given.partition("/")[0] and not os.path.splitdrive(given)[0]
    return given if is_url else absolute_path(given, what)


def project_name(given: str | None = None) -> str | None:
    """Return the project that is named here or by a variable, if any is."""
    return given or os.environ.get("JOURNAL_PROJECT") or os.environ.get("MEMORY_WORTH_PROJECT") or None


def accepts_shared() -> bool:
    """True if JOURNAL_ACCEPT_SHARED accepts every repository's shared rules, as suits a container."""
    return os.environ.get("JOURNAL_ACCEPT_SHARED", "").lower() in ("1", "true", "yes", "on")


def toolset_list(given: str | None = None) -> str | None:
    """Return the comma list of toolsets that was chosen, if any was."""
    return given or os.environ.get("JOURNAL_TOOLS") or None


def toolsets_in(listed: str | None) -> list[str]:
    """Return the names in a comma list of toolsets, unchecked. With no list, it is the agent toolset."""
    return [name.strip().lower() for name in (listed or "agent").split(",") if name.strip()]


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("0", "false", "no", "off")


def _number(variable: str, default: float) -> float:
    text = os.environ.get(variable)
    try:
        value = float(text) if text else default
    except ValueError:
        value = -1
    if not 0 <= value <= 1_000_000:
        raise InvalidArgument(f"{variable} must be a number from 0 to 1000000, not {short_repr(text)}")
    return value
