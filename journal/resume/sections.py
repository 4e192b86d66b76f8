"""What the digest says, section by section, and how much of the budget each may claim."""

from collections.abc import Iterator
from itertools import chain

from journal import limits
from journal.context import Context
from journal.records import events, filters, listing, sessions, todos
from journal.records.filters import Filter
from journal.records.model import STATUSES, Record
from journal.resume import repository, selection
from journal.resume.layout import Item, Section
from journal.resume.lines import Describer, call

# Where no tally has the answer, counting stops here.
_MAX_COUNTED = 500
_STANDING = ("decision", "failure")
_TOPIC = 200
_AUTOMATIC_READ = 30
_CLAIMS_READ = 30
_FOCUS_MATCHES = 12


class Outline:
    """The sections for resuming `session`. `lost` says that the caller named a session that doesn't exist."""

    def __init__(self, ctx: Context, session: Record | None, focus: str | None, budget: int, *, lost: bool) -> None:
        self._ctx, self._session, self._focus, self._budget, self._lost = ctx, session, focus, budget, lost
        self._name = session.name if session else None
        self._describe = Describer(ctx, self._name).item
        self._events = Filter((ctx.project,), ("event",), ("active",))
        self._todos = Filter(filters.homes(ctx), ("todo",))
        self._own = self._events._replace(session=self._name, automatic=False)
        self._checkpoint = (
            None if lost else next(iter(events.latest(ctx, self._own._replace(types=("checkpoint",)))), None)
        )
        self._exchanges = self._automatic_checkpoints()
        self._last_known = self._checkpoint or next(iter(self._exchanges), None)
        self._topic = self._present_work()

    def sections(self, *, with_repository: bool) -> Iterator[Section]:
        """In the order of reading: where the work stands, what is next, what is known, and then the rest."""
        if self._lost:
            yield self._sessions("Sessions", STATUSES["session"], 4)
        else:
            yield from self._where_it_stands()
        if self._focus:
            yield self._about(self._focus)
        yield from self._todo_sections()
        yield self._standing("decision", "Decisions that stand", 5)
        yield self._standing("failure", "Failed approaches", 4)
        yield self._facts()
        yield self._lessons()
        if with_repository:
            items = repository.items(self._ctx.checkout, self._last_known)
            yield Section("Repository", items, 2, "repository line", (len(items), True), "git status, git log")
        if not self._lost:
            yield from self._captured()
            yield self._sessions("Other open sessions", sessions.OPEN, 1)

    def _where_it_stands(self) -> Iterator[Section]:
        if session := self._session:
            heading = "Session and goal" if session.status in sessions.OPEN else "Closed session and its goal"
            item = self._describe(session, str(session.status), *([] if session.text else ["no goal set"]))
            yield Section(heading, [item], 4, "goal", widest=0.2)
        if self._checkpoint:
            yield Section("Latest checkpoint", [self._describe(self._checkpoint)], 6, "checkpoint", widest=0.35)
        yield self._since_checkpoint()
        latest, weight = map(self._describe, self._exchanges[:1]), 2.5 if self._checkpoint else 5
        yield Section("Last exchange with the user", latest, weight, "last exchange", widest=0.35)

    def _since_checkpoint(self) -> Section:
        """Without decisions and failures, which have their own sections."""
        checkpoint = self._checkpoint
        later = self._own._replace(since=checkpoint.at + 1 if checkpoint else None)
        count, exact = listing.count(self._ctx, later, _MAX_COUNTED)
        if exact:
            count -= listing.count(self._ctx, later._replace(types=("decision", "failure")))[0]
        # A checkpoint that is dated in the future lies among the later events.
        filter_ = later._replace(without_types=(*_STANDING, "checkpoint"))
        telling = (selection.in_order(self._ctx, filter_._replace(types=(name,))) for name in ("milestone", "error"))
        records = selection.in_turn(selection.varied(selection.in_order(self._ctx, filter_)), *telling)
        return Section(
            "Since the checkpoint" if checkpoint else "Recent events",
            (self._describe(event, with_kind=True)._replace(place=(event.at, event.id)) for event in records),
            2.5,
            "event",
            (count, exact),
            call("journal_list", kind="event", session=self._name),
            limit=self._one_for_each(300),
        )

    def _about(self, focus: str) -> Section:
        """Matches of the kinds that have no section in which to come first."""
        from journal.search import excerpts, search

        kinds = ("event", "todo", "document", "note")
        filter_ = Filter(filters.homes(self._ctx), kinds, without_types=_STANDING)
        found = search(self._ctx, focus, filter_, _FOCUS_MATCHES)
        items = []
        for hit in found.hits:
            if hit.record.status != "completed":
                item = self._describe(hit.record, with_kind=True)
                if hit.record.size > limits.EXCERPT and hit.record.kind != "todo":
                    item = item._replace(text=excerpts.excerpt(self._ctx, hit, found)[0])
                items.append(item)
        total = (len(items), len(found.hits) < _FOCUS_MATCHES)
        return Section(
            "More on the focus", items, 4, "search result", total, call("journal_search", query=focus[:_TOPIC])
        )

    def _todo_sections(self) -> Iterator[Section]:
        ctx = self._ctx
        started, pending = (self._todos._replace(statuses=(status,)) for status in ("in_progress", "pending"))
        ready = todos.ready(ctx, self._todos)._replace(statuses=pending.statuses)
        blocked = todos.blocked(self._todos)._replace(statuses=pending.statuses)
        blocked_count, exact = listing.count(ctx, blocked, _MAX_COUNTED)
        ready_total = (
            (listing.count(ctx, pending)[0] - blocked_count, True) if exact else listing.count(ctx, ready, _MAX_COUNTED)
        )
        # Among many agents' claims, this session's own come first.
        leading = listing.page(ctx, started, _CLAIMS_READ)
        own = [todo for todo in leading if todo.claimant == self._name]
        in_progress = selection.once_each(chain(own, leading, selection.in_order(ctx, started)))
        for status, records, weight, total in (
            ("in_progress", in_progress, 3, listing.count(ctx, started)),
            ("ready", selection.in_order(ctx, ready), 3, ready_total),
            ("blocked", selection.in_order(ctx, blocked), 1.5, (blocked_count, exact)),
        ):
            state, rest = status.replace("_", " "), call("journal_list", kind="todo", status=status)
            yield Section(f"Todos {state}", map(self._describe, records), weight, f"{state} todo", total, rest)

    def _standing(self, event_type: str, heading: str, weight: float) -> Section:
        filter_ = self._events._replace(types=(event_type,))
        matches = selection.matching(self._ctx, self._focus, filter_)
        ranks = {event.id: rank for rank, event in enumerate(matches)}

        def item(event: Record) -> Item:
            new = self._checkpoint and event.session == self._name and event.at > self._checkpoint.at
            described = self._describe(event, *(["after the checkpoint"] if new else []))
            return described._replace(place=(ranks.get(event.id, len(ranks)), -event.at, -event.id))

        records = selection.once_each(
            chain(matches, selection.session_first(self._ctx, filter_, self._name, self._topic))
        )
        rest = call("journal_list", kind="event", type=event_type, status="active")
        return Section(heading, map(item, records), weight, event_type, listing.count(self._ctx, filter_), rest)

    def _facts(self) -> Section:
        filter_ = Filter(filters.homes(self._ctx), ("fact",))
        records = selection.facts(self._ctx, selection.matching(self._ctx, self._focus, filter_))
        rest = call("journal_list", kind="fact")
        return Section("Facts", map(self._describe, records), 2.5, "fact", listing.count(self._ctx, filter_), rest)

    def _lessons(self) -> Section:
        ctx = self._ctx
        filter_ = Filter(filters.homes(ctx), ("lesson",), ("active",))
        total = listing.count(ctx, filter_)
        focused = selection.matching(ctx, self._focus, filter_)
        relevant = selection.relevant_lessons(ctx, self._topic, filter_) if total[0] > 1 and not focused else []
        items = (
            self._describe(lesson)._replace(place=(selection.is_low(ctx, lesson),))
            for lesson in selection.lessons(ctx, focused, relevant)
        )
        rest = call("journal_list", kind="lesson")
        return Section("Lessons", items, 2.5, "lesson", total, rest, limit=self._one_for_each(600))

    def _captured(self) -> Iterator[Section]:
        """What hooks recorded after the last deliberate checkpoint."""
        # The last conversation may have been a short aside from the real work.
        yield Section(
            "Earlier conversations",
            map(self._describe, self._exchanges[1:]),
            1.5,
            "earlier conversation",
            (len(self._exchanges) - 1, True),
            call("journal_list", kind="event", type="checkpoint"),
            limit=2,
        )
        if summary := listing.first(self._ctx, self._automatic("summary")):
            weight = 1 if self._checkpoint else 2.5
            yield Section("Summary at the last compaction", [self._describe(summary)], weight, "summary", widest=0.3)
        errors = self._automatic("error")
        yield Section(
            "Commands that failed",
            map(self._describe, selection.in_order(self._ctx, errors)),
            1,
            "failed command",
            listing.count(self._ctx, errors, _MAX_COUNTED),
            call("journal_list", kind="event", type="error"),
            limit=self._one_for_each(2000),
            widest=0,
        )

    def _sessions(self, heading: str, statuses: tuple[str, ...], weight: float) -> Section:
        filter_ = Filter((self._ctx.project,), ("session",), statuses)
        others = (other for other in selection.in_order(self._ctx, filter_) if other.name != self._name)
        count = listing.count(self._ctx, filter_)[0] - bool(self._session and self._session.status in statuses)
        return Section(
            heading,
            (self._describe(other, str(other.status)) for other in others),
            weight,
            "session",
            (count, True),
            call("journal_list", kind="session"),
            limit=self._one_for_each(750),
            widest=0,
        )

    def _present_work(self) -> str:
        """What the work is about now, as a query."""
        started, pending = (
            listing.first(self._ctx, self._todos._replace(statuses=(name,))) for name in ("in_progress", "pending")
        )
        texts = [record.opening(_TOPIC) for record in (self._session, self._last_known) if record]
        if todo := started or pending:
            texts.append(todo.title[:_TOPIC])
        return " ".join(texts).replace('"', " ").strip()  # quotes would demand a phrase

    def _automatic(self, event_type: str) -> Filter:
        """A deliberate checkpoint stands for whatever hooks recorded before it."""
        since = self._checkpoint.at if self._checkpoint else None
        return self._events._replace(types=(event_type,), automatic=True, since=since)

    def _automatic_checkpoints(self) -> list[Record]:
        """This worktree's, newest first. Another's is shown only where there would be no checkpoint at all."""
        recent = events.latest(self._ctx, self._automatic("checkpoint"), _AUTOMATIC_READ)
        here = self._ctx.checkout.worktree_id
        own = [event for event in recent if event.details.get("worktree", here) == here]
        return own if own or self._checkpoint else recent[:1]

    def _one_for_each(self, characters: int) -> int:
        """A cap for items that soon stop being worth their room, even when there is room."""
        return max(self._budget // characters, 3)
