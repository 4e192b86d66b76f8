"""What capture has to remember between hooks, and whether it is on. All of it is local to a file, and holds no text."""

import json
from typing import Literal, NamedTuple

from journal.context import Context
from journal.util.refs import fingerprint

# "inject" gives context and keeps nothing.
Mode = Literal["on", "inject", "off"]


class Progress(NamedTuple):
    """How far a conversation has been captured."""

    at: int = 0  # when a hook last stored anything for it
    exchange: str | None = None  # the ref of the turn that hooks are in
    offset: int = 0  # the bytes of its transcript that have been read
    offset_exchange: str | None = None  # the ref of the turn in which that offset lies
    is_answered: bool = False  # the turn has ended, and nothing has set the agent to work since


def progress(ctx: Context, conversation: str) -> Progress:
    rows = ctx.db.rows(f"SELECT {', '.join(Progress._fields)} FROM progress WHERE id = ?", (conversation,))
    return Progress(*rows[0]) if rows else Progress()


def save_progress(ctx: Context, conversation: str, reached: Progress) -> None:
    ctx.db.execute("REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?)", (conversation, *reached))


def keep_taken(ctx: Context, waiting: list[str]) -> set[str]:
    """Return those of the waiting files that are stored already, and forget the ones that are gone."""
    ctx.db.execute("DELETE FROM taken WHERE name NOT IN (SELECT value FROM json_each(?))", (json.dumps(waiting),))
    return set(ctx.db.column("SELECT name FROM taken"))


def note_taken(ctx: Context, name: str) -> None:
    ctx.db.execute("INSERT INTO taken VALUES (?)", (name,))


def exchange_of_message(ctx: Context, message: str) -> str | None:
    """Return the ref of the exchange that a transcript's message became, even if that has been purged since."""
    ref: str | None = ctx.db.value("SELECT exchange FROM messages WHERE id = ?", (fingerprint(message),))
    return ref


def has_message(ctx: Context, exchange: str) -> bool:
    """True if a transcript's message has been matched with the exchange."""
    return ctx.db.value("SELECT 1 FROM messages WHERE exchange = ?", (exchange,)) is not None


def match_message(ctx: Context, message: str, exchange: str) -> None:
    ctx.db.execute("INSERT OR IGNORE INTO messages VALUES (?, ?)", (fingerprint(message), exchange))


def may_have_been_removed(ctx: Context, error: str, at: int) -> bool:
    """True if format 2 may have had a record of this error, which someone then forgot or purged.

    Its tombstone tells nothing but a time, so any event's counts, unless the error's record is still there.
    """
    stands = "SELECT 1 FROM runs INDEXED BY runs_by_error JOIN records ON records.id = record "
    stands += "WHERE runs.project = ?1 AND error = ?2 AND type = 'error'"
    purged = "SELECT 1 FROM tombstones WHERE ref GLOB 'e-*' AND project = ?1 AND at >= ?3"
    forgotten = "SELECT 1 FROM records WHERE automatic = 1 AND home = ?1 AND type = 'error' AND forgotten"
    query = f"SELECT NOT EXISTS ({stands}) AND (EXISTS ({purged}) OR EXISTS ({forgotten}))"
    return bool(ctx.db.value(query, (ctx.project, error, at)))


def mode(ctx: Context, at: int | None = None) -> Mode:
    """Return what `journal on` and `journal off` last chose for the project, or had chosen at a time."""
    chosen: Mode | None = ctx.db.value(
        "SELECT mode FROM capture_modes WHERE project = ? AND at <= coalesce(?, at) ORDER BY rowid DESC LIMIT 1",
        (ctx.project, at),
    )
    return chosen or "on"


def was_on_throughout(ctx: Context, since: int, until: int) -> bool:
    """True if the project had capture on for all of a period."""
    return mode(ctx, since) == "on" and not ctx.db.value(
        "SELECT 1 FROM capture_modes WHERE project = ? AND at BETWEEN ? AND ? AND mode != 'on'",
        (ctx.project, since, until),
    )


def set_mode(ctx: Context, chosen: Mode) -> None:
    """Change the project's mode. The earlier ones stay, so that no transcript brings in a time that was off."""
    if chosen != mode(ctx):
        ctx.db.execute("INSERT INTO capture_modes VALUES (?, ?, ?)", (ctx.project, ctx.clock.now(), chosen))
