"""What a hook tells the user, where the host can show it."""

from collections.abc import Iterator

from journal.context import Context
from journal.errors import Fault
from journal.records import bookmarks
from journal.storage import connection
from journal.team import shared
from journal.util.refs import fingerprint

_MAX_NAMED = 3
_WIDTH = 200
_UNTOLD = "upgrade to tell"
_MORE_IS_KEPT = (
    "The journal was upgraded. Besides every message of yours and every answer, it now keeps the agent's remarks and "
    "commands, on this machine. 'journal off --capture' stops that in a project, and 'journal backfill' fills in "
    "past conversations."
)


def for_user(ctx: Context) -> list[str]:
    """Return the lines for the user at a start or a prompt, each once in a conversation.

    It is called outside any transaction.
    """
    with ctx.db.read():
        lines = list(_lines(ctx))
    if not lines:
        return upgrade(ctx)
    from journal.reminders import guard_stops

    reader = f"the user of {ctx.conversation}"
    return upgrade(ctx) + [
        line for line in lines if guard_stops.note_first(ctx.db.path, reader, fingerprint(line)) is not False
    ]


def upgrade(ctx: Context) -> list[str]:
    """Return what an upgrade of the file means for the user, if nothing has told them yet. Now it has."""
    with ctx.db.read():
        if ctx.db.read_only or not ctx.counters[_UNTOLD]:
            return []
    try:
        with ctx.db.write(wait_seconds=0):
            ctx.counters[_UNTOLD] = 0
    except Fault:
        return []
    copies = connection.copies_before_upgrades(ctx.db.path)[-1:]
    return [_MORE_IS_KEPT, *(f"A copy that the earlier release can open is {copy}" for copy in copies)]


def _lines(ctx: Context) -> Iterator[str]:
    waiting = shared.waiting(ctx)
    skipped = [*shared.problems(ctx), *bookmarks.get(ctx, ctx.project, bookmarks.UNREAD_DOCUMENTS).items()]
    if not waiting and not skipped:
        return
    from journal.team import shared_rules
    from journal.text.display import counted, quote_for_prompt, visible
    from journal.text.words import shorten

    if waiting and shared_rules.choice(ctx) is None:
        yield (
            f"This repository has {counted(len(waiting), 'shared rule')} that the journal neither gives to the agent "
            "nor applies until you accept. 'journal review' lists the files; then run 'journal share --accept' or "
            "'journal share --decline'."
        )
    for file, reason in skipped[:_MAX_NAMED]:
        named = quote_for_prompt(file, _WIDTH, keep_end=True)
        yield f"The journal skipped {named}: {shorten(visible(reason), 2 * _WIDTH)}"
    if more := len(skipped[_MAX_NAMED:]):
        yield f"The journal skipped {counted(more, 'more file')}; 'journal share' and 'journal backfill' name them."
