"""Writes sessions, events, facts and documents, and forgets records of any kind."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.operations.redaction import Written, redacted, redacting
from journal.records import events, facts, forgetting, lookup, sessions
from journal.records.model import Record, Scope, SessionStatus
from journal.util import times


class Saved(NamedTuple):
    """A document that was stored. `undecodable` is true if some of its file's bytes had to be replaced."""

    record: Record
    undecodable: bool
    redacted: int = 0


@redacting
def save_session(ctx: Context, name: str, *, goal: str | None = None, status: SessionStatus | None = None) -> Written:
    """Start or change a session, and make it the current one unless this closes it."""
    with ctx.db.write():
        name = sessions.name_for(ctx, name) or name
        session = sessions.save(ctx, name, goal=goal, status=status)
        if status is None or status in sessions.OPEN:
            sessions.enter(ctx, name)
    return Written(session)


@redacting
def log(
    ctx: Context,
    text: str,
    *,
    event_type: str | None = None,
    session: str | None = None,
    tags: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    replaces: str | None = None,
    author: str | None = None,
    at: str | None = None,
) -> Written:
    """Add an event to the session named, or else the current one."""
    with ctx.db.write():
        event = events.log(
            ctx,
            text,
            event_type=events.known_type(event_type) if event_type else None,
            session=sessions.enter(ctx, sessions.name_for(ctx, session)),
            tags=tags,
            files=files,
            replaces=replaces,
            author=author or ctx.user_name,
            at=times.parse(at, "at") if at else None,
        )
    return Written(event)


@redacting
def remember(ctx: Context, key: str, text: str, *, scope: Scope = "project") -> Written:
    """Store a fact under a key, in place of the earlier one."""
    with ctx.db.write():
        return Written(facts.remember(ctx, key, text, scope=scope))


@redacting
def save_document(
    ctx: Context,
    name: str,
    text: str = "",
    *,
    path: str | None = None,
    title: str | None = None,
    tags: Sequence[str] | None = None,
) -> Saved:
    """Store the text, or the file at `path`, under a name. It is read and compressed before the lock is taken."""
    # The other writes should not pay for loading these.
    from journal.records import documents
    from journal.text import decoding

    count, undecodable = 0, False
    if path is not None:
        text, undecodable = decoding.decode(documents.read_file(ctx, path))
        limits.check("the document", len(text), limits.DOCUMENT)
        text, count = redacted(ctx, text)
    body = documents.prepare(text)
    with ctx.db.write():
        return Saved(documents.save(ctx, name, body, title=title, tags=tags, path=path), undecodable, count)


def forget(ctx: Context, ref: str, *, restore: bool = False) -> Record:
    """Hide a record, or with `restore` bring it back."""
    with ctx.db.write():
        record = lookup.resolve(ctx, ref, forgotten=True)
        return forgetting.restore(ctx, record) if restore else forgetting.forget(ctx, record)


def purge(ctx: Context, ref: str, on_scrubbed: Callable[[bool], None]) -> Record:
    """Erase a record for good, and return it as it was. The start of a ref is not enough.

    Its bytes can leave the file only after the commit. `on_scrubbed` then learns whether they did.
    """
    from journal.storage.maintenance import scrub

    with ctx.db.write():
        record = lookup.resolve(ctx, ref, whole=True, forgotten=True)
        forgetting.purge(ctx, record)
        ctx.db.afterwards(lambda: on_scrubbed(scrub(ctx.db)))
    return record
