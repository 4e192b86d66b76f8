"""Searches by words, by files or by a period, whichever was asked for."""

from collections.abc import Sequence

from journal.context import Context
from journal.conversations import store as conversations
from journal.operations import reading
from journal.search import by_command, by_period, speakers
from journal.search.engine import Found, search


def find(
    ctx: Context,
    query: str,
    selection: reading.Selection,
    limit: int,
    history: bool,
    files: Sequence[str] = (),
    speaker: speakers.Speaker | None = None,
    conversation: str | None = None,
) -> Found:
    """Return the best hits, within the caller's transaction. No lesson counts as shown."""
    if selection.event_type and not selection.kinds:
        selection = selection._replace(kinds=("event",))
    filter_ = reading.filter_of(ctx, selection)
    if filter_.types == ("error",):
        filter_ = conversations.with_failed_runs(filter_, as_turns=True)
    filter_ = speakers.narrowed(ctx, filter_, speaker, conversation)
    if files:
        from journal.search.by_files import search_files

        found = search_files(ctx, query, files, filter_, limit, history=history, speaker=speaker)
    elif (work := by_period.work_in(ctx, query, filter_, limit, history=history)) is not None:
        found = work
    else:
        found = search(ctx, query, filter_, limit, history=history, broad=True, speaker=speaker)
        if filter_.steps and speaker != "agent":
            found = by_command.with_commands(ctx, query, filter_, limit, found, only=bool(speaker))
    if speaker == "command" and not (found.terms or found.literals):
        found = found._replace(hits=list(by_command.at_commands(ctx, found.hits)))
    return found._replace(speaker=speaker)
