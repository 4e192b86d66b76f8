"""Reads transcripts into cleaned turns that are ready to store. It writes no record, so any process may do it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal import git
from journal.backfill import transcript_files
from journal.backfill.numbering import Numbering
from journal.backfill.places import Placed, Places
from journal.backfill.transcript_files import READ_ERRORS, Stream
from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.hosts import events
from journal.hosts.transcript import TranscriptReader
from journal.util.jsonio import Json

# A longer turn is stored in parts.
_MAX_EVENTS, _MAX_CHARACTERS = 100, 500_000


class Task(NamedTuple):
    """A transcript that has something new."""

    number: int
    source: Placed
    home: git.Checkout  # in which its conversation started
    known: Json  # its bookmark, or {} to read it from the start
    state: Json  # its size and time now
    last_read: int


class Place(NamedTuple):
    """Where a conversation stands."""

    checkout: git.Checkout
    branch: str
    is_one_shot: events.OneShot


class Part(NamedTuple):
    """A turn, or a part of a long one."""

    task: int
    is_start: bool  # of its transcript, so that it goes on with no earlier turn
    happened: list[tuple[cleaning.Clean, int, Place]]  # each with its time
    until: int  # when what follows it happened
    has_new_secrets: bool
    bookmark: Json
    characters: int
    size: int  # in the file
    errors: list[str]
    gaps: dict[str, Counter[str]]  # in what the reader made of the file; only its last part has them


def read(ctx: Context, tasks: Sequence[Task]) -> Iterator[Part]:
    """Yield the new turns in the transcripts of one conversation, which share what must stay out of it."""
    places, opt_outs = Places(ctx), OptOuts(ctx, tasks[0].source.conversation)
    for task in tasks:
        yield from _parts(ctx, task, places, opt_outs)


def _parts(ctx: Context, task: Task, places: Places, opt_outs: OptOuts) -> Iterator[Part]:
    now, start, transcript = ctx.clock.now(), task.known.get("start", 0), task.source.transcript
    errors: list[str] = []
    stream = Stream(transcript, start, task.known.get("done", 0), errors.append)
    happened: list[tuple[events.Event, int, Place]] = []
    turn_start, last_line, characters, position, is_start = start, 0, 0, 0, not task.known

    def part(bookmark: Json, until: int, end: int) -> Part:
        opt_outs.has_new_secrets = False
        cleaning.learn(opt_outs, (event for event, _, _ in happened))
        kept = [(cleaning.cleaned(opt_outs, event), at, place) for event, at, place in happened]
        found = errors.copy()
        errors.clear()
        sizes = characters, end - position
        return Part(task.number, is_start, kept, until, opt_outs.has_new_secrets, bookmark, *sizes, found, {})

    try:
        for event in stream.events(now, Numbering(ctx, opt_outs, task.last_read)):
            is_prompt = isinstance(event, events.Prompt)
            at = min(stream.reader.at or task.state["modified"] // 1000, now)
            is_full = stream.line > last_line and (len(happened) >= _MAX_EVENTS or characters >= _MAX_CHARACTERS)
            if happened and (is_prompt or is_full):
                yield part({"start": start, "done": stream.line - 1}, at, stream.bytes_read)
                happened, characters, position, is_start = [], 0, stream.bytes_read, False
            if is_prompt:
                start, turn_start = turn_start, stream.line
            happened.append((event, at, _place(stream.reader, task.home, places)))
            last_line, characters = stream.line, characters + sum(len(v) for v in event if isinstance(v, str))
    except READ_ERRORS as error:  # what came before the damage is still good
        errors.append(transcript_files.problem(transcript.path, error))
    bookmark = {"start": start, "done": stream.line, "has_ended": stream.has_ended, **task.state}
    yield part(bookmark, now, task.state["size"])._replace(gaps=stream.coverage.gaps(is_whole=not task.known))


def _place(reader: TranscriptReader, home: git.Checkout, places: Places) -> Place:
    """Return where the conversation stands. As with hooks, only another worktree of its project moves it."""
    now = places.checkout(reader.folder) if reader.folder and "\0" not in reader.folder else home
    return Place(
        now if now.main == home.main else home, "" if reader.branch == "HEAD" else reader.branch, reader.is_one_shot
    )
