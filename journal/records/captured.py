"""What all captured records share: text that is fit to store, and what each model's context was shown."""

import re

from journal.context import Context
from journal.text.display import plain

PRIVATE = "[private]"
# Longer than any credential, a private key included.
_MARGIN = 16_000
# Marks a context that lost its digest, where the host gives no moment to inject one until the next prompt.
NEEDS_DIGEST = "needs-digest"
SHORT_START = "short-start"  # its digest had only two lines on the last conversation

# Starts the mark of an exchange whose answer a context was given.
ANSWER = "answer:"
_BEGAN = "began:"
# Starts the mark with the number of the last synced record that a context knows of. See arrivals.py.
ARRIVAL = "arrival:"

_KEPT_CONTEXTS = 100
_KEPT_MARKS = 1000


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
