"""What all captured records share: text that is fit to store, and what each model's context was shown."""

import re
from typing import Any, NamedTuple

from journal.context import Context
from journal.records import lookup, store
from journal.records.model import Record
from journal.text.display import plain

# How many distinct errors a project keeps.
MAX_ERRORS = 200

PRIVATE = "[private]"
# Longer than any credential, a private key included.
_MARGIN = 16_000
# Marks a context that lost its digest, where the host gives no moment to inject one until the next prompt.
NEEDS_DIGEST = "needs-digest"

# Starts the mark of an exchange whose answer a context was given.
ANSWER = "answer:"
_BEGAN = "began:"
# Starts the mark with the number of the last synced record that a context knows of. See arrivals.py.
ARRIVAL = "arrival:"

_KEPT_CONTEXTS = 100
_KEPT_MARKS = 1000


class Place(NamedTuple):
    """Where and when something was captured."""

    conversation: str
    worktree: str
    at: int
    branch: str = ""
    root: str = ""  # the top of the worktree


def split_private(text: str) -> tuple[str, list[str]]:
    """Return the text with a mark in place of each <private> block, and the blocks. An open one runs to the end."""
    if "<" not in text or "<private>" not in text.lower():
        return text, []
    kept, blocks, position, depth = [], [], 0, 0
    for tag in re.finditer(r"(?i)<(/?)private>", text):
        if depth:
            blocks.append(text[position : tag.start()])
        elif tag[1]:
            continue
        else:
            kept += [text[position : tag.start()], PRIVATE]
        depth, position = depth + (-1 if tag[1] else 1), tag.end()
    (blocks if depth else kept).append(text[position:])
    return "".join(kept), blocks


def cleaned_ends(ctx: Context, text: str, limit: int) -> str:
    """Return the text fit to store. Past `limit` it keeps its start and its end, and says how much was cut."""
    text = split_private(text)[0]
    if len(text) <= limit:
        return cleaned(ctx, text, 2 * limit)  # masks can be longer than what they hide
    start, end = cleaned(ctx, text, limit // 2), cleaned(ctx, text, limit // 2, from_end=True)
    return f"{start}\n[about {len(text) - limit:,} characters were cut here]\n{end}"


def cleaned(ctx: Context, text: str, limit: int, *, from_end: bool = False) -> str:
    """Return up to `limit` characters of the text's start or end, without private blocks, controls or credentials.

    Credentials go before the cut, because half of one would not be recognised. Only a margin beyond the cut is
    searched, so size costs little.
    """
    text = split_private(text)[0]
    is_cut = len(text) > limit + 2 * _MARGIN
    if is_cut:
        text = text[-limit - 2 * _MARGIN :] if from_end else text[: limit + 2 * _MARGIN]
    text = plain(text)
    if ctx.settings.redact:
        from journal.redact import redact

        text = redact(text)[0]
    if is_cut:
        text = text[_MARGIN:] if from_end else text[:-_MARGIN]
    text = text.strip()
    if len(text) <= limit:
        return text
    return "…" + text[1 - limit :] if from_end else text[: limit - 1] + "…"


def find(ctx: Context, name: str) -> Record | None:
    """Return the event with this key, unless someone has forgotten or replaced it."""
    record = lookup.in_home(ctx, "event", name, ctx.project)
    return record if record and record.status == "active" and not record.forgotten else None


def unresolved_errors(ctx: Context, place: Place, since: int, limit: int) -> list[Record]:
    """Return the latest errors of a worktree, from a time up to the place's, whose command has not passed since."""
    is_tried = """instr(details, '"trying":')"""  # spares parsing the details of all the others
    condition = f"at BETWEEN ? AND ? AND {is_tried} AND json_extract(details, '$.trying.worktree') = ?"
    return _newest_errors(ctx, condition, (since, place.at, place.worktree), limit)


def format_1_fixes(ctx: Context) -> list[Record]:
    """Return the errors that format 1 stored with a fix, newest first. They name no job."""
    condition = """NOT instr(details, '"job":') AND json_type(details, '$.fix') NOTNULL"""
    return _newest_errors(ctx, condition, (), MAX_ERRORS)


def _newest_errors(ctx: Context, condition: str, values: tuple[object, ...], limit: int) -> list[Record]:
    return lookup.select(
        ctx,
        "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = 'error' AND status = 'active' "
        f"AND NOT forgotten AND {condition} ORDER BY at DESC LIMIT ?",
        (ctx.project, *values, limit),
    )


def put(ctx: Context, event_type: str, name: str, text: str, details: dict[str, Any], at: int) -> None:
    """Store the event as happening at this time, in place of the one with the same key."""
    details = {key: value for key, value in details.items() if value or key == "fix"}
    if record := find(ctx, name):
        store.revise(ctx, record, text=text, details=details, created=at)
        return
    if retired := lookup.in_home(ctx, "event", name, ctx.project):
        store.revise(ctx, retired, name=None)
    draft = Record("event", ctx.project, ctx.project, text, name=name, status="active", type=event_type, automatic=1)
    store.create(ctx, draft._replace(details=details, created=at))
    prune(ctx, ctx.project, event_type)


def prune(ctx: Context, home: int, event_type: str) -> list[str]:
    """Delete the errors past the limit, and return their refs.

    Those whose fix is known outlast the others, up to half of the room. Every machine chooses the same ones.
    """
    rows = ctx.db.rows(
        "SELECT id, json_extract(details, '$.fix') IS NOT NULL FROM records INDEXED BY automatic_by_time "
        "WHERE automatic = 1 AND home = ? AND type = ? ORDER BY at DESC, ref",
        (home, event_type),
    )
    spared = set([record for record, is_fixed in rows if is_fixed][: MAX_ERRORS // 2])
    others = [record for record, _ in rows if record not in spared]
    pruned = lookup.by_ids(ctx, others[MAX_ERRORS - len(spared) :]).values()
    for record in pruned:
        store.delete(ctx, record)
    return [record.ref for record in pruned]


def shown_in_context(ctx: Context, name: str) -> list[str]:
    """Return the refs and marks of what a model's context was given."""
    marks: str = ctx.db.value("SELECT shown FROM contexts WHERE name = ?", (name,)) or ""
    return marks.split()


def context_start(marks: list[str]) -> int:
    """Return when the context with these marks began, at a start or a compaction, or 0 if that is unknown."""
    return int(marks[0].removeprefix(_BEGAN)) if marks and marks[0].startswith(_BEGAN) else 0


def last_arrival(marks: list[str]) -> int | None:
    """Return the number in a context's latest ARRIVAL mark. A journal that never had a remote gives none."""
    return next((int(mark.removeprefix(ARRIVAL)) for mark in reversed(marks) if mark.startswith(ARRIVAL)), None)


def last_shown(ctx: Context, name: str) -> int | None:
    """Return when the context was last given anything, or None if it is unknown."""
    at: int | None = ctx.db.value("SELECT at FROM contexts WHERE name = ?", (name,))
    return at


def mark_shown(ctx: Context, name: str, marks: list[str], *, afresh: bool = False) -> None:
    """Note what a model's context was given. `afresh` starts a new context under that name."""
    earlier = [f"{_BEGAN}{ctx.clock.now()}"] if afresh else shown_in_context(ctx, name)
    kept = list(dict.fromkeys(earlier + marks))[-_KEPT_MARKS:]
    ctx.db.execute("REPLACE INTO contexts VALUES (?, ?, ?)", (name, ctx.clock.now(), " ".join(kept)))
    ctx.db.execute(
        "DELETE FROM contexts WHERE rowid IN (SELECT rowid FROM contexts ORDER BY at DESC LIMIT -1 OFFSET ?)",
        (_KEPT_CONTEXTS,),
    )
