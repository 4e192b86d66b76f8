"""What the digest says, section by section, and how much of the budget each may claim."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from journal import limits
from journal.context import Context
from journal.records import events, filters, listing, sessions, todos
from journal.records.filters import Filter
from journal.records.model import STATUSES, Kind, Record, Status
from journal.resume import conflicts, repository, rules, selection
from journal.resume.budget import Item, Section
from journal.resume.conversations import Work
from journal.resume.lines import Describer, tool_call

# Where no stored count has the answer, counting stops here.
_MAX_COUNTED = 500
_TYPES_WITH_SECTIONS = ("decision", "failure")
_TOPIC_LENGTH = 200
_MAX_AUTOMATIC_CHECKPOINTS = 30
_MAX_CLAIMS = 30
_MAX_FOCUS_MATCHES = 12


class Outline:
    """The sections for resuming `session`. `unknown_session` says that the caller named one that doesn't exist."""

    def __init__(
        self, ctx: Context, session: Record | None, focus: str | None, work: Work, *, unknown_session: bool
    ) -> None:
        self._ctx, self._session, self._focus = ctx, session, focus
        self._work, self._unknown_session = work, unknown_session
        self._name = session.name if session else None
        self._describe = Describer(ctx, self._name).item
        self._events = Filter((ctx.project,), ("event",), ("active",))
        self._todos = Filter(filters.homes(ctx), ("todo",))
        self._own = self._events._replace(session=self._name, automatic=False)
        # With no session of its own, the reader must not take the events of an open one for its own.
        self._is_outside = session is None and sessions.latest_open(ctx) is not None
        checkpoints = self._own._replace(types=("checkpoint",))
        self._checkpoint = (
            None if unknown_session or self._is_outside else next(iter(events.latest(ctx, checkpoints)), None)
        )
        self._older_exchange = None if work.latest else self._automatic_checkpoint()
        self._last_known = self._checkpoint or self._older_exchange
        # Hooks alone write no todo, decision, fact or lesson, and each of those sections costs several queries.
        self._held = listing.count_by_kind(ctx, filters.homes(ctx))

    def sections(self, budget: int, *, with_repository: bool) -> Iterator[Section]:
        """Yield the sections in reading order: rules, where the work stands, what is next, what is known, the rest."""
        yield rules.section(self._ctx)
        if self._unknown_session:
            yield self._sessions("Sessions", STATUSES["session"], 4, budget)
        else:
            yield from self._current_state(budget)
        if self._focus:
            yield self._focus_matches(self._focus)
        if self._held["todo"]:
            yield from self._todo_sections()
        yield conflicts.section(self._ctx)
        if self._held["event"]["decision"]:
            yield self._active_events("decision", "Decisions that stand", 5)
        if self._held["event"]["failure"]:
            yield self._active_events("failure", "Failed approaches", 4)
        if self._held["fact"]:
            yield self._facts()
        if self._held["lesson"]:
            yield self._lessons(budget)
        items, uncommitted = self._repository if with_repository else ([], [])
        yield Section("Repository", items, 2, "repository line", (len(items), True), "git status, git log")
        if not self._unknown_session:
            yield from self._work.working_sections(uncommitted)
            yield self._work.others()
        if self._held["session"] and not (self._unknown_session or self._is_outside):
            yield self._sessions("Other open sessions", sessions.OPEN, 1, budget)

    @cached_property
    def _repository(self) -> repository.State:
        edited = [] if self._unknown_session else self._work.files
        return repository.describe(self._ctx.checkout, self._last_known, edited)

    def _current_state(self, budget: int) -> Iterator[Section]:
        if session := self._session:
            heading = "Session and goal" if session.status in sessions.OPEN else "Closed session and its goal"
            item = self._describe(session, str(session.status), *([] if session.text else ["no goal set"]))
            yield Section(heading, [item], 4, "goal", max_share=0.2)
        if self._checkpoint:
            yield Section("Latest checkpoint", [self._describe(self._checkpoint)], 6, "checkpoint", max_share=0.35)
        if self._is_outside:
            yield self._sessions("Open sessions of other worktrees or people", sessions.OPEN, 3, budget)
        else:
            yield self._since_checkpoint(budget)
        latest = self._work.latest
        is_outdated = self._checkpoint and latest and self._checkpoint.at > latest.record.at and not self._work.is_own
        yield from self._work.task_sections(2.5 if is_outdated else 5)
        if self._older_exchange:
            item, weight = self._describe(self._older_exchange), 2.5 if self._checkpoint else 5
            yield Section("Last exchange with the user", [item], weight, "last exchange", max_share=0.35)

    def _since_checkpoint(self, budget: int) -> Section:
        """Return the events after the checkpoint, without decisions and failures, which have their own sections."""
        checkpoint = self._checkpoint
        later = self._own._replace(since=checkpoint.at + 1 if checkpoint else None)
        count, exact = listing.count(self._ctx, later, _MAX_COUNTED)
        if exact:
            count -= listing.count(self._ctx, later._replace(types=("decision", "failure")))[0]
        # A checkpoint that is dated in the future lies among the later events.
        filter_ = later._replace(without_types=(*_TYPES_WITH_SECTIONS, "checkpoint"))
        notable = (selection.in_order(self._ctx, filter_._replace(types=(name,))) for name in ("milestone", "error"))
        records = selection.round_robin(selection.repeats_last(selection.in_order(self._ctx, filter_)), *notable)
        return Section(
            "Since the checkpoint" if checkpoint else "Recent events",
            (self._describe(event, with_kind=True)._replace(sort_key=(event.at, event.id)) for event in records),
            2.5,
            "event",
            (count, exact),
            tool_call("journal_list", kind="event", session=self._name),
            limit=_item_limit(budget, 300),
        )

    def _focus_matches(self, focus: str) -> Section:
        """Return search results for the focus, among the kinds that have no section in which to come first."""
        from journal.search import excerpts
        from journal.search.engine import search

        kinds: tuple[Kind, ...] = ("event", "todo", "document", "note")
        filter_ = Filter(filters.homes(self._ctx), kinds, without_types=_TYPES_WITH_SECTIONS, bulk=True)
        found = search(self._ctx, focus, filter_, _MAX_FOCUS_MATCHES)
        items = []
        for hit in found.hits:
            if hit.record.status not in todos.CLOSED:
                item = self._describe(hit.record, with_kind=True)
                if hit.record.size > limits.EXCERPT and hit.record.kind != "todo":
                    item = item._replace(text=excerpts.excerpt(self._ctx, hit, found)[0])
                items.append(item)
        total = (len(items), len(found.hits) < _MAX_FOCUS_MATCHES)
        return Section(
            "More on the focus",
            items,
            4,
            "search result",
            total,
            tool_call("journal_search", query=focus[:_TOPIC_LENGTH]),
        )

    def _todo_sections(self) -> Iterator[Section]:
        ctx = self._ctx
        started, pending = (self._todos._replace(statuses=(status,)) for status in ("in_progress", "pending"))
        ready = todos.ready(ctx, self._todos)._replace(statuses=pending.statuses)
        blocked = todos.not_deferred(ctx, todos.blocked(self._todos))._replace(statuses=pending.statuses)
        deferred = todos.deferred(ctx, self._todos)._replace(statuses=pending.statuses)
        blocked_total, deferred_total = (listing.count(ctx, part, _MAX_COUNTED) for part in (blocked, deferred))
        if blocked_total[1] and deferred_total[1]:
            ready_total = listing.count(ctx, pending)[0] - blocked_total[0] - deferred_total[0], True
        else:
            ready_total = listing.count(ctx, ready, _MAX_COUNTED)
        # Among many agents' claims, this session's own come first.
        leading = listing.page(ctx, started, _MAX_CLAIMS)
        own = [todo for todo in leading if todo.claimant == self._name]
        in_progress = selection.unique(chain(own, leading, selection.in_order(ctx, started)))
        for status, records, weight, total in (
            ("in_progress", in_progress, 3, listing.count(ctx, started)),
            ("ready", selection.in_order(ctx, ready), 3, ready_total),
            ("blocked", selection.in_order(ctx, blocked), 1.5, blocked_total),
            ("deferred", selection.in_order(ctx, deferred), 0.5, deferred_total),
        ):
            state, rest = status.replace("_", " "), tool_call("journal_list", kind="todo", status=status)
            yield Section(f"Todos {state}", map(self._describe, records), weight, f"{state} todo", total, rest)

    def _active_events(self, event_type: str, heading: str, weight: float) -> Section:
        """Return the section of one event type, with the matches of the focus first."""
        filter_ = self._events._replace(types=(event_type,))
        matches = selection.matching(self._ctx, self._focus, filter_)
        ranks = {event.id: rank for rank, event in enumerate(matches)}

        def item(event: Record) -> Item:
            new = self._checkpoint and event.session == self._name and event.at > self._checkpoint.at
            described = self._describe(event, *(["after the checkpoint"] if new else []))
            return described._replace(sort_key=(ranks.get(event.id, len(ranks)), -event.at, -event.id))

        records = selection.unique(chain(matches, selection.session_first(self._ctx, filter_, self._name, self._topic)))
        rest = tool_call("journal_list", kind="event", type=event_type, status="active")
        return Section(heading, map(item, records), weight, event_type, listing.count(self._ctx, filter_), rest)

    def _facts(self) -> Section:
        filter_ = Filter(filters.homes(self._ctx), ("fact",))
        records = selection.facts(self._ctx, selection.matching(self._ctx, self._focus, filter_))
        rest = tool_call("journal_list", kind="fact")
        return Section("Facts", map(self._describe, records), 2.5, "fact", listing.count(self._ctx, filter_), rest)

    def _lessons(self, budget: int) -> Section:
        from journal.records import lessons

        ctx = self._ctx
        filter_ = Filter(filters.homes(ctx), ("lesson",), ("active",))
        focused = selection.matching(ctx, self._focus, filter_)
        filter_ = lessons.unasked(ctx, filter_)
        total = listing.count(ctx, filter_, _MAX_COUNTED)
        relevant = selection.relevant_lessons(ctx, self._topic, filter_) if total[0] > 1 and not focused else []
        items = (
            self._describe(lesson)._replace(
                sort_key=(selection.has_low_trust(ctx, lesson),),
                on_topic=lesson in focused or selection.is_on_topic(lesson, self._topic),
            )
            for lesson in selection.lessons(ctx, filter_, focused, relevant)
        )
        rest = tool_call("journal_list", kind="lesson")
        return Section("Lessons", items, 2.5, "lesson", total, rest, limit=_item_limit(budget, 600))

    def _sessions(self, heading: str, statuses: tuple[Status, ...], weight: float, budget: int) -> Section:
        filter_ = Filter((self._ctx.project,), ("session",), statuses)
        others = (other for other in selection.in_order(self._ctx, filter_) if other.name != self._name)
        count = listing.count(self._ctx, filter_)[0] - bool(self._session and self._session.status in statuses)
        return Section(
            heading,
            (self._describe(other, str(other.status)) for other in others),
            weight,
            "session",
            (count, True),
            tool_call("journal_list", kind="session"),
            limit=_item_limit(budget, 750),
            max_share=0,
        )

    @cached_property
    def _topic(self) -> str:
        """A query for what the work is about now: the goal, the last checkpoint and the next todo."""
        due = todos.not_deferred(self._ctx, self._todos)
        started, pending = (
            listing.first(self._ctx, due._replace(statuses=(name,))) for name in ("in_progress", "pending")
        )
        texts = [record.opening(_TOPIC_LENGTH) for record in (self._session, self._last_known) if record]
        texts.append(self._work.topic[:_TOPIC_LENGTH])
        if todo := started or pending:
            texts.append(todo.title[:_TOPIC_LENGTH])
        return " ".join(texts).replace('"', " ").strip()  # quotes would demand a phrase

    def _automatic_checkpoint(self) -> Record | None:
        """Return this worktree's last automatic checkpoint, which is how format 1 kept a conversation.

        Another worktree's is returned only where there would be no checkpoint at all.
        """
        since = self._checkpoint.at if self._checkpoint else None
        automatic = self._events._replace(types=("checkpoint",), automatic=True, since=since)
        recent = events.latest(self._ctx, automatic, _MAX_AUTOMATIC_CHECKPOINTS)
        here = self._ctx.checkout.worktree_id
        own = [event for event in recent if event.details.get("worktree", here) == here]
        return next(iter(own if own or self._checkpoint or self._is_outside else recent), None)


def _item_limit(budget: int, characters: int) -> int:
    """Return a limit of one item for each `characters` of the budget, and at least three.

    It is for items that soon stop being worth their room, even when there is room.
    """
    return max(budget // characters, 3)
