"""Gathers what was asked, done, decided and left in a period, on a branch or in a session."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby

from journal.context import Context
from journal.conversations import messages, open_ends
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.errors import InvalidArgument
from journal.git.history import Git
from journal.operations import attention, reading
from journal.records import commits, filters, listing, sessions, supersede, todos
from journal.records.filters import Filter
from journal.records.model import Record
from journal.text import english, markdown
from journal.text.display import counted
from journal.text.words import both_ends, shorten
from journal.util import times

_GIT_SECONDS = 10
_MAX_COMMITS = 2000
_GIST = 200
_ASKED = 140
_WRITTEN = 600
# Fewer characters than this after a commit's hash are not its subject.
_MIN_SUBJECT = 12
_MAX_LINES = 10
_MAX_DAYS = 14
_MAX_POINTS = 5
# The sections that are never cut.
_WHOLE = ("Goals", "Decisions", "Dead ends", "Still failing", "Where it stands")


@dataclass(frozen=True, kw_only=True)
class RecapEntry:
    """A line of a recap, and the lines under it. `ref` is None for a commit that only git has."""

    ref: str | None
    text: str
    points: tuple[str, ...] = ()
    at: datetime | None = None  # under "Done"


@dataclass(frozen=True, kw_only=True)
class Recap:
    """What happened, as plain text under each heading that has any."""

    title: str
    since: datetime | None
    until: datetime | None
    sections: dict[str, tuple[RecapEntry, ...]]
    note: str = ""  # says which conversations a brief one leaves out

    def markdown(self, *, all: bool = False) -> str:
        """Return it as Markdown. Without `all`, long lists are cut, and say by how much."""
        lines = [f"## {markdown.inline(self.title)}", *["", self.note] * bool(self.note)]
        for heading, entries in self.sections.items():
            lines += ["", f"### {heading}", ""]
            days = [list(same) for _, same in groupby(entries, _day_of)]
            shown = 0
            for day in days if all else days[-_MAX_DAYS:]:
                lines += ["", f"#### {_day_of(day[0])}", ""][not shown :] if len(days) > 1 else []
                for entry in day if all or heading in _WHOLE else day[:_MAX_LINES]:
                    points, shown = entry.points if all else entry.points[:_MAX_POINTS], shown + 1
                    lines += [f"- {markdown.inline(entry.text)}", *(f"  - {markdown.inline(one)}" for one in points)]
                    lines += [f"  - … and {left:,} more"] if (left := len(entry.points) - len(points)) else []
            lines += [f"- … and {left:,} more"] if (left := len(entries) - shown) else []
        return "\n".join(lines if self.sections else [*lines, "", "Nothing was recorded."]) + "\n"


def recap(
    ctx: Context,
    since: str | None,
    until: str | None,
    branch: str | None = None,
    session: str | None = None,
    *,
    brief: bool = False,
) -> Recap:
    """Return the recap. With nothing to choose by, it starts on the last day before today that had any work.

    A `brief` one of a whole project reads only the conversations of the days that its Markdown has room for.
    """
    if any(given is not None and (not given.strip() or "\0" in given) for given in (since, until, branch, session)):
        raise InvalidArgument("a period, branch or session cannot be empty")
    with ctx.db.read():
        reading.check_choice(ctx, session, since, until)
        start, end = reading.period(ctx, since, until)
        if not (since or until or branch or session):
            start = last_working_day(ctx)
        recent = _start_of_last_days(ctx, start, end) if brief and not (branch or session) else None
        work = _Sections(ctx, start, end, branch, sessions.name_for(ctx, session), recent)
        sections = {
            "Goals": work.goals(),
            "Done": work.done(),
            "Committed": work.commits(),
            "Decisions": work.written("decision"),
            "Dead ends": work.written("failure"),
            "Learned": work.lessons(),
            "Notes": work.notes(),
            "Still failing": work.failing(),
            "Where it stands": work.checkpoints(),
            "Left to do": work.left(),
        }
        about = [ctx.project_name, branch and f"branch {branch}", session and f"session {work.period.session}"]
    return Recap(
        title=", ".join(filter(None, [*about, _days(start, end)])),
        since=None if start is None else times.to_datetime(start),
        until=None if end is None else times.to_datetime(end),
        sections={heading: tuple(entries) for heading, entries in sections.items() if entries},
        note=f"This leaves out the conversations before {_named(recent)}." if recent else "",
    )


class _Sections:
    """The records that a recap is about, each section oldest first. Conversations start at `recent`, if given."""

    def __init__(
        self,
        ctx: Context,
        since: int | None,
        until: int | None,
        branch: str | None,
        session: str | None,
        recent: int | None,
    ):
        self._ctx, self._branch = ctx, branch
        self._open = attention.left_open(ctx, recent or since, until, session, branch)
        self.period = Filter((ctx.project,), ("event",), ("active",), session=session, since=since, until=until)
        self._sessions = sessions.of_branch(ctx, branch) if branch else []
        self._threads: dict[str, list[Exchange]] = {}
        turns = self.period.exchanges()._replace(since=recent or since)
        turns = conversations.overlapping(ctx, turns)
        for one in map(Exchange, self._every(listing.not_on_other_branch(turns, branch) if branch else turns)):
            # Only the gists are kept, so that a long period takes little memory.
            one.record, one.commands = one.record._replace(text="", details={}), {}
            one.parts = [
                part._replace(text=_gist(open_ends.title_of(part.text) if part.is_users else part.text, one.commits))
                for part in one.parts
            ]
            self._threads.setdefault(one.conversation, []).append(one)

    def goals(self) -> list[RecapEntry]:
        """Return the goal of each session that was worked in."""
        names = [one.record.session for thread in self._threads.values() for one in thread]
        names += [event.session for event in self._every(self.period)]
        found = filter(None, (sessions.find(self._ctx, name) for name in dict.fromkeys(names) if name))
        return [_entry(one, f"{one.name}: {shorten(one.text, _WRITTEN)}") for one in found if one.text]

    def done(self) -> list[RecapEntry]:
        """Return the milestones, the completed todos and what each conversation did on each day, in order."""
        completed = self._every(self.period._replace(kinds=("todo",), statuses=("completed",), session=None))
        dated = [(one.at, _entry(one, shorten(one.title, _GIST))) for one in completed if self._is_about(one)]
        milestones = self._every(self.period._replace(types=("milestone",)))
        dated += [(one.at, self._event(one)) for one in milestones]
        for thread in self._threads.values():
            for _, same_day in groupby(thread, lambda one: times.start_of_day(one.ended)):
                turns = list(same_day)
                dated += [(turns[0].ended, entry)] if (entry := self._conversation(turns)) else []
        return [replace(entry, at=times.to_datetime(at)) for at, entry in sorted(dated, key=lambda pair: pair[0])]

    def _conversation(self, turns: list[Exchange]) -> RecapEntry | None:
        """Return what was asked, with the answers that came with edits, or else the one that the work was left with."""
        opening = open_ends.opening(turns)
        # Another go at the very same files is the same piece of work, and the last go says how it ended.
        edits = {frozenset(one.files): one for one in turns if one.answer and one.files}.values()
        told = sorted(edits, key=lambda one: -len(one.files)) or open_ends.how_it_was_left(turns)[:1]
        told[:_MAX_POINTS] = sorted(told[:_MAX_POINTS], key=lambda one: one.record.at)
        notes = [] if self._branch else [*map(markdown.code, dict.fromkeys(one.branch for one in turns if one.branch))]
        notes += [counted(len(_files(turns)), "file")] if _files(turns) else []
        said = [gist for one in told if not markdown.is_filler(gist := _first(one.answer))]
        # A go-ahead says nothing of the work, so the answer leads.
        if messages.names_a_task(opening.request) or (_files(turns) and opening.request and not said):
            said.insert(0, f"Asked: {shorten(_first(opening.request), _ASKED)}")
        if not (said or _files(turns)):
            return None
        text, *points = said or ["A conversation"]
        return RecapEntry(
            ref=opening.record.ref, text=text + f" ({', '.join(notes)})" * bool(notes), points=tuple(points)
        )

    def commits(self) -> list[RecapEntry]:
        """Return the commits that the conversations made, and the user's others of the period or the branch."""
        ctx, turns = self._ctx, [one for thread in self._threads.values() for one in thread]
        made = {name[:7]: (name, one) for one in turns for name in one.commits if re.fullmatch("[0-9a-f]{7,64}", name)}
        every = self.period._replace(types=("commit",), session=None, automatic=True, bulk=True)
        known = {str(one.details.get("commit"))[:7]: one for one in listing.every(ctx, every)}
        chosen = set() if self._branch or self.period.session else {name for name in known if self._is_own(known[name])}
        abandoned: set[str] = set()
        with suppress(OSError, LookupError):  # no git, no repository, or no such branch here
            git = Git(ctx.checkout.root, _GIT_SECONDS)
            # A project that was chosen by name may have nothing to do with this folder.
            if ctx.checkout.git_dir and ctx.given_project is None and not self.period.session:
                for commit in git.work_on(self._branch, (self.period.since or 0) // times.SECOND, _MAX_COMMITS):
                    draft = commits.draft(ctx, commit)._replace(ref="")
                    if self._is_within(draft.created) and (self._branch or self._is_own(draft)):
                        known.setdefault(commit.hash[:7], draft)
                        chosen.add(commit.hash[:7])
            found = git.named([name for name, _ in made.values()][-_MAX_COMMITS:])
            known = {commit.hash[:7]: commits.draft(ctx, commit)._replace(ref="") for commit in found} | known
            abandoned = {name[:7] for name in git.abandoned([commit.hash for commit in found])} if found else set()
        dated, order = [], {name: place for place, name in enumerate(made)}
        for name in {*made, *chosen} - abandoned:
            if record := known.get(name):
                at, ref, subject = record.created, record.ref, record.text.partition("\n")[0]
            else:
                turn = made[name][1]
                at, ref, subject = turn.record.at, turn.record.ref, _said_of(name, turn.answer)
            dated.append((at, order.get(name, 0), name, ref, shorten(subject, _GIST)))
        # Where only an answer tells of them, several commits can have the same words.
        return [
            RecapEntry(ref=ref or None, text=f"{', '.join(f'`{one[2]}`' for one in same)} {subject}".strip())
            for (ref, subject), same in groupby(sorted(dated), lambda one: one[3:])
        ]

    def written(self, event_type: str) -> list[RecapEntry]:
        return list(map(self._event, self._every(self.period._replace(types=(event_type,)))))

    def _event(self, event: Record) -> RecapEntry:
        replaced = (f"In place of: {one.opening(_GIST)}" for one in supersede.predecessors(self._ctx, event))
        return RecapEntry(ref=event.ref, text=event.opening(_WRITTEN), points=tuple(replaced))

    def notes(self) -> list[RecapEntry]:
        """Return the written events that have no section of their own."""
        others = self.period._replace(without_types=("milestone", "decision", "failure", "checkpoint"))
        return [_entry(one, one.opening(_GIST)) for one in self._every(others) if not one.automatic]

    def lessons(self) -> list[RecapEntry]:
        learned = self.period._replace(homes=filters.homes(self._ctx), kinds=("lesson",), project=self._ctx.project)
        return [
            _entry(one, f"{one.opening(_GIST)} (when: {shorten(one.title, _GIST)})")
            for one in self._every(learned)
            if self._is_within(one.created)
        ]

    def failing(self) -> list[RecapEntry]:
        entries, here = [], self._branch or self._ctx.checkout.branch()
        for one in self._open.failing[::-1]:
            notes = [f"on {markdown.code(one.run.branch)}"] * (one.run.branch not in ("", here))
            notes += [one.doubt] * bool(one.doubt)
            command = markdown.code(shorten(one.run.command, _GIST // 2)) + one.where[: _GIST // 2]
            first_line = (shorten(line, _GIST) for line in one.error.splitlines()[:1])
            entries.append(_entry(one.turn, ": ".join([command, *first_line]) + f" ({', '.join(notes)})" * bool(notes)))
        return entries

    def checkpoints(self) -> list[RecapEntry]:
        """Return each session's last checkpoint. A long one loses its middle, since what is next comes last."""
        found = self._every(self.period._replace(types=("checkpoint",)))
        return [
            _entry(one, f"{name}: " * bool(name) + str(both_ends(one.text, 2 * _WRITTEN)))
            for name, one in {one.session: one for one in found if not one.automatic}.items()
        ]

    def left(self) -> list[RecapEntry]:
        """Return the todos in progress, what the conversations left open, and then the other open todos.

        Todos that nobody holds or changed in the period come last, so that a backlog pushes out none of this work.
        """
        ctx, entries = self._ctx, []
        for ends in self._open.ends[::-1]:
            entries += [_entry(ends.plan or ends.last.record, step.text) for step in ends.left_to_do]
            if ends.is_unanswered:
                entries.append(_entry(ends.last.record, f"Not answered: {_gist(ends.last.request, [])}"))
            if ends.question:
                entries.append(_entry(ends.last.record, f"Waits for your answer: {shorten(ends.question, _WRITTEN)}"))
        started, waiting, backlog = [], [], []
        for todo in listing.every(ctx, todos.not_deferred(ctx, Filter((ctx.project,), ("todo",), todos.OPEN))):
            if self._is_about(todo) and (self.period.until is None or todo.created <= self.period.until):
                if todo.updated < (self.period.since or 0) and not todos.is_held(ctx, todo):
                    backlog.append(todo)
                elif todo.status == "in_progress":
                    started.append(todo)
                else:
                    waiting.append(todo)
        backlog.sort(key=lambda todo: todo.status != "in_progress")
        return [*map(self._open_todo, started), *entries, *map(self._open_todo, waiting + backlog)]

    def _open_todo(self, todo: Record) -> RecapEntry:
        title = shorten(todo.title, _GIST)
        if todo.status == "in_progress":
            return _entry(todo, f"{title} (in progress)")
        blockers = todos.open_blockers(self._ctx, todo)
        return _entry(todo, f"{title} (after: {shorten(blockers[0].title, _GIST)})" if blockers else title)

    def _every(self, filter_: Filter) -> Iterator[Record]:
        return filter(self._is_on_branch, listing.every(self._ctx, filter_, oldest_first=True))

    def _is_on_branch(self, record: Record) -> bool:
        """True if it was made on the branch. One that does not say belongs to the branches of its session."""
        if self._branch is None:
            return True
        if record.branch is not None:
            return record.branch == self._branch
        return (record.claimant or record.session) in self._sessions

    def _is_about(self, todo: Record) -> bool:
        return self._is_on_branch(todo) and (
            not self.period.session or self.period.session in (todo.session, todo.claimant)
        )

    def _is_own(self, commit: Record) -> bool:
        return self._ctx.user_name in (None, commit.author) or commit.author in self._own_names

    @cached_property
    def _own_names(self) -> set[str]:
        with suppress(OSError):
            return Git(self._ctx.checkout.root, _GIT_SECONDS).own_names()
        return set()

    def _is_within(self, at: int) -> bool:
        return (self.period.since or 0) <= at <= (self.period.until or at)


def last_working_day(ctx: Context) -> int:
    """Return the start of the last day before today that had any work, or of yesterday if none had."""
    today = times.start_of_day(ctx.clock.now())
    # An event can be dated so early that no calendar has the start of its day.
    before = Filter((ctx.project,), ("event",), since=0, until=today - 1)
    latest = [record.at for source in (before, before.exchanges()) if (record := listing.first(ctx, source))]
    return times.start_of_day(max(latest, default=today - 1))


def _start_of_last_days(ctx: Context, since: int | None, until: int | None) -> int | None:
    """Return when a period's last _MAX_DAYS days with conversations begin, or None if it has no more than those."""
    turns = Filter((ctx.project,), since=since or 0).exchanges()
    starts: list[int] = []
    while last := listing.first(ctx, turns._replace(until=starts[-1] - 1 if starts else until)):
        if len(starts) == _MAX_DAYS:
            return starts[-1]
        starts.append(times.start_of_day(last.at))
    return None


def _days(since: int | None, until: int | None) -> str:
    """Return the period in local days, with the hour where it does not start or end with one."""
    start, end = ("" if at is None else _named(at, is_end) for at, is_end in ((since, False), (until, True)))
    if start and end:
        return start if start == end else f"{start} to {end}"
    return f"since {start}" if start else end and f"until {end}"


def _named(at: int, is_end: bool = False) -> str:
    wall = times.to_wall(at)
    moment = times.to_datetime(wall)
    return f"{moment:%a} {moment.day} {moment:%b %Y}" + (f" {moment:%H:%M}" if (wall + is_end) % times.DAY else "")


def _day_of(entry: RecapEntry) -> str:
    return _named(times.start_of_day(times.from_datetime(entry.at))) if entry.at else ""


def _gist(message: str, hashes: list[str]) -> str:
    """Return a message's gist, and on further lines those of its lines that name one of the commits."""
    naming = (line for line in message.splitlines() if any(name[:7] in line for name in hashes))
    return "\n".join([markdown.gist(message, _GIST), *naming])


def _first(gist: str) -> str:
    return gist.partition("\n")[0]


def _said_of(commit: str, gist: str) -> str:
    """Return what an answer put right after a commit's hash, which is mostly its subject, or else the answer's gist."""
    for line in gist.splitlines()[1:]:
        after = re.search(rf"{commit}\w*\W+(\w+)(.*)", line)
        if after and after[1] not in english.STOP_WORDS and len(after[2]) > _MIN_SUBJECT:
            return (after[1] + after[2]).replace("`", "").strip(" .*|")
    return _first(gist)


def _files(thread: Iterable[Exchange]) -> set[str]:
    return {path for one in thread for path in one.files}


def _entry(record: Record, text: str) -> RecapEntry:
    return RecapEntry(ref=record.ref, text=text)
