"""Renders sessions and conversations, newest first, each with its newest state on top."""

from collections import defaultdict
from collections.abc import Iterator

from journal.conversations.model import ref_of
from journal.operations.entries import Entry
from journal.operations.work import Conversation, Session, Turn
from journal.report import entries, parts, prose, talk
from journal.report.contents import Contents
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text import markdown
from journal.text.display import counted

_OPEN_CARDS = 2
_UNFOLDED_CARDS = 6
_UNFOLDED_EVENTS = 3
_GIST = 160


def refs(contents: Contents) -> Iterator[str]:
    """Yield the ids that this section gives its elements."""
    for session in contents.sessions:
        yield from [session.entry.record.ref] if session.entry else []
        yield from (one.record.ref for one in session.events.entries if one.record.type not in parts.KEY_EVENTS)
    for conversation in contents.conversations:
        yield from (ref_of(conversation.id), *(turn.ref for turn in _turns(conversation)))


def section(contents: Contents, page: Page) -> Html | None:
    named = {session.name for session in contents.sessions if session.name}
    within: defaultdict[str | None, list[Conversation]] = defaultdict(list)
    for conversation in contents.conversations:
        within[conversation.session if conversation.session in named else None].append(conversation)
    dated: list[tuple[int, Session | Conversation]] = [(session.at, session) for session in contents.sessions]
    dated += [(one.turns[0].at, one) for one in within.pop(None, [])]
    cards = [
        _session(one, within[one.name], page, place < _OPEN_CARDS)
        if isinstance(one, Session)
        else _conversation(one, page, place < _OPEN_CARDS, "card")
        for place, (_, one) in enumerate(sorted(dated, key=lambda pair: -pair[0]))
    ]
    if not cards:
        return None
    view, conversations = page.view, contents.conversation_count - len(contents.conversations)
    sessions = contents.session_count - sum(session.entry is not None for session in contents.sessions)
    return parts.section(
        "work",
        "Where the work stands",
        parts.folded_list(cards, _UNFOLDED_CARDS),
        parts.left_out(sessions, "older session", view.command("session", "list", "--all"), page),
        parts.left_out(conversations, "older conversation", view.list_command("event", "exchange"), page),
    )


def _session(session: Session, conversations: list[Conversation], page: Page, is_open: bool) -> Html:
    entry, record = session.entry, session.entry and session.entry.record
    title = [" · ", parts.isolated(record.title)] if record and record.title else None
    name = tag("h3.title", parts.isolated(session.name or "Other events"), title)
    counts = [counted(len(conversations), "conversation") if conversations else None]
    counts += [counted(session.types[sort], noun) for sort, noun in parts.KEY_EVENTS.items() if session.types[sort]]
    status = parts.mark(str(record.status), str(record.status)) if record else None
    about = parts.meta(parts.when(session.at, page), *counts, selector="span.meta.echo")
    body = [
        tag("div.goal", entries.text(entry, page)) if entry and entry.text.start else None,
        _timeline(session, conversations, page),
        parts.left_out(session.events.total - len(session.events.entries), "older event", session.events.command, page),
    ]
    summary = tag("summary", tag("span.heading", name, " ", status, " ", about))
    return tag(
        "li.item.session.card",
        tag("details", summary, body, open=is_open),
        id=record and record.ref,
        data_facets=parts.facets("session" if entry else None, session=session.name),
    )


def _timeline(session: Session, conversations: list[Conversation], page: Page) -> Content:
    """Render the session's events and conversations, newest first.

    However many notes came later, its last checkpoint and its last dead end are not folded away.
    """
    dated = [(one.record.at, _event(one, session, page)) for one in session.events.entries]
    for place, one in enumerate(conversations):
        dated.append((one.turns[0].at, _conversation(one, page, place == 0, "event")))
    last = session.last_turn
    if last and not any(turn.ref == last.ref for one in conversations for turn in one.turns):
        dated.append((last.at, _pointer("exchange", "exchange", last.ref, last.at, _gist(last), page)))
    items = [item for _, item in sorted(dated, key=lambda pair: -pair[0])]
    dead_ends = (one for one in session.events.entries if (one.record.type, one.record.status) == ("failure", "active"))
    pinned = {_event(one, session, page) for one in (session.checkpoint, next(dead_ends, None)) if one}
    in_sight = pinned | set(items[: max(_UNFOLDED_EVENTS - len(pinned), 2)])
    return parts.folded_list(sorted(items, key=lambda item: item not in in_sight), len(in_sight), "ol.timeline")


def _event(entry: Entry, session: Session, page: Page) -> Html:
    record = entry.record
    if record.type in parts.KEY_EVENTS:
        style = "replaced" if record.status == "superseded" else record.type
        return _pointer(style, parts.KEY_EVENTS[record.type], record.ref, record.at, record.opening(_GIST), page)
    if entry is not session.checkpoint:
        return entries.event(entry, page)
    outdated = [" ", parts.mark("work went on after it", "stale")] if session.is_outdated else None
    heading = [tag("span.type", "Last checkpoint"), outdated]
    return entries.event(entry, page, heading, "outdated" if session.is_outdated else "standing")


def _pointer(style: str, label: str, ref: str, at: int, words: str, page: Page) -> Html:
    about = parts.meta([tag("span.type", label), " ", parts.when(at, page)])
    return tag(f"li.event.echo.group.{style}", about, tag("p.text", parts.link(ref, words, page)))


def _conversation(conversation: Conversation, page: Page, is_open: bool, style: str) -> Html:
    last, *earlier = _turns(conversation)
    files = {path for turn in (last, *earlier) for path in turn.files}
    commits = {name for turn in (last, *earlier) for name in turn.commits}
    is_whole = conversation.total == len(earlier) + 1
    about = parts.meta(
        [tag("span.type", "Conversation"), " ", parts.when(last.at, page)],
        parts.isolated(conversation.id.partition(":")[0]),
        parts.isolated(conversation.session) if conversation.session and style == "card" else None,
        conversation.branch and tag("code", conversation.branch),
        counted(conversation.total, "exchange") if conversation.total > 1 else None,
        *(counted(len(found), noun) for found, noun in ((files, "file"), (commits, "commit")) if found and is_whole),
        selector="span.meta",
    )
    title = tag("h3.title.echo", conversation.title or talk.UNTITLED, dir="auto")
    ending = tag("span.under.echo", prose.inline(_gist(last)) if _is_answered(last) else "No answer yet", dir="auto")
    # After a request that has no answer, the exchange before it says where the work stands.
    previous, older = ([], earlier) if _is_answered(last) else (earlier[:1], earlier[1:])
    heading = conversation.title if not previous and last.ref == conversation.opening.ref else None
    folded = tag("ol", [_turn(turn, page) for turn in older])
    body = [
        tag("ol", _turn(last, page, heading), [_turn(turn, page) for turn in previous]),
        parts.fold(counted(len(older), "earlier exchange"), folded) if older else None,
        parts.left_out(conversation.total - len(earlier) - 1, "exchange", conversation.command, page),
    ]
    return tag(
        f"li.item.conversation.{style}",
        tag("details", tag("summary", about, title, ending), body, open=is_open),
        id=ref_of(conversation.id),
        data_facets=parts.facets("conversation", session=conversation.session),
    )


def _turns(conversation: Conversation) -> list[Turn]:
    return list({turn.ref: turn for turn in (*conversation.turns, conversation.opening)}.values())


def _turn(turn: Turn, page: Page, heading: str | None = None) -> Html:
    """Render an exchange. A request that the `heading` above it repeats is kept out of sight."""
    said = [
        talk.said(
            role,
            parts.text_or_fold(text, turn.ref, page, is_markdown=role in talk.AGENTS),
            "titled" if not place and text.start == heading else "",
        )
        for place, (role, text) in enumerate(turn.parts)
    ]
    remarks = (None if _is_answered(turn) else tag("span.echo", "no answer"), parts.when(turn.at, page))
    about = parts.meta(*remarks, *talk.changes(turn.files, turn.commits, page), tag("code.ref", turn.ref))
    return tag("li.item.turn", said, about, id=turn.ref)


def _is_answered(turn: Turn) -> bool:
    return bool(turn.parts) and turn.parts[-1][0] in talk.AGENTS


def _gist(turn: Turn) -> str:
    text = turn.parts[-1][1].start if turn.parts else ""
    return text if len(text) <= _GIST and "\n" not in text else markdown.gist(text, _GIST)
