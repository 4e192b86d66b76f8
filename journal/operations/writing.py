"""Writes sessions, events, facts, notes and documents."""

from collections.abc import Sequence
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.operations.redaction import Written, redacted, redacting
from journal.records import events, facts, lookup, sessions, store, supersede
from journal.records.model import Record, Scope, SessionStatus, given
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
    """Add an event to the session named, or else the current one. A replacement shows where the replaced one did."""
    with ctx.db.write():
        ctx = supersede.context_of(ctx, lookup.resolve(ctx, replaces, "event") if replaces else None)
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
def rewrite_note(ctx: Context, *, ref: str, title: str, text: str) -> Written:
    """Store other words for a note. Its id is made of its words, so they are a new note, and the old is forgotten."""
    from journal.records import forgetting, interop

    with ctx.db.write():
        old = lookup.resolve(ctx, ref, "note")
        name = interop.note_id(given(title), given(text))
        draft = Record("note", old.project, old.home, name=name, namespace=old.namespace, tags=old.tags)
        note = store.put_named(ctx, draft, any_project=True, title=title, text=text)
        if note.id != old.id:
            forgetting.forget(ctx, old)
    return Written(note)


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
        saved = documents.save(ctx, name, body, title=title, tags=tags, path=path, is_masked=ctx.settings.redact)
    return Saved(saved, undecodable, count)
