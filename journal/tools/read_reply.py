"""The reply of journal_read: a page of a record or a conversation, its fields, its history and its neighbours."""

import sys
from typing import NamedTuple, cast

from journal import limits
from journal.context import Context
from journal.conversations import reading as turns
from journal.conversations import store as captured
from journal.conversations.model import Exchange, ref_of
from journal.errors import InvalidArgument, NotFound
from journal.operations import conversations, reading
from journal.records import bodies, events, evidence, outcomes, projects, store, supersede
from journal.records.model import Record
from journal.text.words import shorten
from journal.tools import replies
from journal.tools.results import ReadResult
from journal.util import times
from journal.util.jsonio import Json

_VERSIONS = 5
_NEIGHBOURS = 2
_LINE = 300
_USUAL_LENGTH = 8000
_ROOM_FOR_FIELDS = 9000
_ROOM_FOR_PAGING = 200
# Details that are the journal's own bookkeeping.
_PRIVATE = frozenset(
    """body size bytes uncompressed fingerprints set_score parts steps starts ran hooked times pages read ended
    edited ahead dismissed masked format curated names absent cited_in
    reinstated forgotten_with shared_file shared_as shared_id kept_with via job""".split()
)
# The reply's own keys. A detail that is named like one, such as an exit status, goes under "details".
_OWN = frozenset(
    """ref kind at type session key name namespace when title status replaced_by label score scope project stale
    automatic forgotten created updated tags author priority blocked_by claimed_by claim_lapsed interval set_directly
    successes failures neutrals replaces neighbours version versions versions_cut cut text offset total next matches
    details gone shared""".split()
)


class _Wanted(NamedTuple):
    offset: int
    length: int
    find: str | None
    is_capped: bool


def read_reply(
    ctx: Context,
    ref: str,
    *,
    length: int | None = None,
    offset: int = 0,
    steps: bool = False,
    find: str | None = None,
    version: int | None = None,
    capped: bool = True,
) -> ReadResult:
    """Return a record or a conversation with a page of its text, and count it as shown.

    Unless it is `capped`, only `length` ends the page. `version` counts from 1, and chooses an earlier version to read
    in the record's place.
    """
    try:
        record = captured.exchange_of(ctx, reading.get(ctx, ref))
    except NotFound:
        if not (captured.is_ref(ref.strip()) or captured.ids_like(ctx, ref.strip())):
            raise
        return _conversation(ctx, ref, _Wanted(offset, length or limits.REPLY, find, capped), with_steps=steps)
    outcomes.note_shown(ctx, [record])
    history = store.count_earlier_versions(ctx, record)
    if version is not None and version > history + 1:
        raise InvalidArgument(f"'version' must be from 1 to {history + 1} for {record.ref}, not {version}")
    shown = record
    if version is not None and version <= history:
        shown = store.earlier_versions(ctx, record, history - version + 1)[-1]
    fields = {**replies.card(ctx, shown), **_fields(ctx, shown), "version": version or history + 1}
    if history:
        latest = store.earlier_versions(ctx, record, _VERSIONS)
        fields["versions"] = [_version(earlier, history - back) for back, earlier in enumerate(latest)]
        if history > _VERSIONS or any(earlier.size > limits.EXCERPT for earlier in latest):
            fields["versions_cut"] = f"pass version (1 to {history}) to read an earlier one whole"
    if not shown.size and shown.kind == "todo":
        shown = shown._replace(text=shown.title)
    elif shown is record and record.type == "exchange":
        shown, length = record._replace(text=turns.turn_text(ctx, Exchange(record))), length or limits.REPLY
        if offset or find:  # they would take up to a third of every page
            fields = {key: value for key, value in fields.items() if key not in ("files", "commands")}
    return _with_text(ctx, fields, shown, _Wanted(offset, length or _USUAL_LENGTH, find, capped))


def _conversation(ctx: Context, given: str, wanted: _Wanted, *, with_steps: bool) -> ReadResult:
    found = conversations.find(ctx, given)
    described = conversations.described(ctx, found)
    fields = replies.conversation_card(ctx, described) | ({"folder": described.folder} if described.folder else {})
    fields |= {"created": fields["started"], "updated": fields["at"], "version": 1}
    text = turns.conversation_text(ctx, found, with_steps=with_steps)
    return _with_text(ctx, fields, Record("event", found.project, found.project, text=text), wanted)


def _with_text(ctx: Context, fields: Json, record: Record, wanted: _Wanted) -> ReadResult:
    reply = _within_room(fields)
    room = limits.REPLY - replies.json_size(reply) - _ROOM_FOR_PAGING if wanted.is_capped else sys.maxsize
    offset = min(wanted.offset, record.size)
    if wanted.find:
        return cast(ReadResult, reply | _lines(ctx, record, wanted.find, offset, room))
    return cast(ReadResult, reply | _page(ctx, record, offset, wanted.length, room))


def _page(ctx: Context, record: Record, offset: int, length: int, room: int) -> Json:
    end = min(offset + min(length, room), record.size)
    while (needed := replies.json_size(text := bodies.read(ctx, record, offset, end))) > room:
        end = offset + (end - offset) * room // needed - 1
    return {"text": text, "offset": offset, "total": record.size, "next": end if end < record.size else None}


def _lines(ctx: Context, record: Record, find: str, offset: int, room: int) -> Json:
    matches: list[Json] = []
    reply = {"text": "", "matches": matches, "total": record.size, "next": None}
    for start, line in bodies.find_lines(ctx, record, find, offset, _LINE):
        match = {"offset": start, "text": line}
        room -= replies.json_size(match) + 2
        if room < 0:
            return reply | {"next": start}
        matches.append(match)
    return reply


def _fields(ctx: Context, record: Record) -> Json:
    fields: Json = {
        "project": projects.name_of(ctx.db, record.project),
        "scope": record.scope,
        "created": times.iso(record.created),
        "updated": times.iso(record.updated),
        "tags": list(record.tags),
    }
    if record.title:
        fields["when" if record.kind == "lesson" else "title"] = record.title
    fields.update({name: value for name in ("status", "session", "author") if (value := getattr(record, name))})
    # Version 1.0 showed the worktree of a checkpoint.
    private = _PRIVATE if record.type == "checkpoint" else _PRIVATE | {"worktree"}
    private |= {"title", "folder"} if record.conversation else set()  # those are its conversation's
    details = {key: value for key, value in record.details.items() if key not in private}
    fields.update({key: value for key, value in details.items() if key not in _OWN})
    if namesakes := {key: value for key, value in details.items() if key in _OWN}:
        fields["details"] = namesakes
    if record.conversation:
        fields["conversation"] = ref_of(record.conversation)
    if record.kind == "todo":
        fields.update(replies.todo_state(ctx, record), after=record.blockers)
    if record.kind == "lesson":
        found = evidence.of(ctx.db, record)
        fields.update(score=found.score, interval=list(found.interval), set_directly=found.set_directly)
        fields.update(successes=found.successes, failures=found.failures, neutrals=found.neutrals)
    if record.kind in ("event", "lesson", "rule") and (replaced := supersede.predecessors(ctx, record)):
        fields["replaces"] = [earlier.ref for earlier in replaced]
    if record.kind == "event":
        before, after = (captured.around if record.conversation else events.neighbours)(ctx, record, _NEIGHBOURS)
        fields["neighbours"] = {"before": list(map(_neighbour, before)), "after": list(map(_neighbour, after))}
    return fields


def _neighbour(event: Record) -> Json:
    shown = {"ref": event.ref, "type": event.type, "excerpt": event.opening(_LINE if event.conversation else 160)}
    return {**shown, "status": event.status} if event.status != "active" else shown


def _version(earlier: Record, number: int) -> Json:
    shown: Json = {"version": number, "at": times.iso(earlier.updated), "text": shorten(earlier.text, limits.EXCERPT)}
    optional = {
        "title": shorten(earlier.title, limits.EXCERPT),
        "status": earlier.status,
        "size": earlier.size if earlier.size > limits.EXCERPT else None,
        "forgotten": bool(earlier.forgotten),
    }
    return shown | {key: value for key, value in optional.items() if value}


def _within_room(fields: Json) -> Json:
    """Halve the largest field until there is room for a page of text, and say which were cut."""
    cut = []
    while replies.json_size(fields) > _ROOM_FOR_FIELDS:
        name = max(fields, key=lambda key: replies.json_size(fields[key]))
        value = fields[name]
        fields[name] = value[: len(value) // 2] if isinstance(value, str | list) else None
        cut.append(name)
    if cut:
        fields["cut"] = f"too long to show whole: {', '.join(dict.fromkeys(cut))}; `journal export` has everything"
    return fields
