"""Takes in transcripts through the recorder, a turn at a time and in the order in which the conversations began.

A transcript's bookmark is stored with each turn. It has the file's "size" and "modified" time once all is in, the
line that is "done", the "start" of the turn before, the recorder's "exchange" and the "version" of the readers.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from operator import itemgetter

from journal import workers
from journal.backfill import strays, transcript_files, turns
from journal.backfill.coverage import Gaps
from journal.backfill.places import Placed, Places
from journal.backfill.transcript_files import READ_ERRORS, Transcript
from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.context import Context, Progress
from journal.conversations import capturing, model
from journal.errors import InvalidArgument, short_repr
from journal.hosts import events
from journal.hosts.readers.base import StoreReader
from journal.records import batches, bookmarks, projects
from journal.storage import erasing
from journal.text.display import first_few
from journal.util import jsonio, unpacking

# A transcript's bookmark belongs to no project, since the file's own is not known until it is opened.
_ANY_PROJECT = 0
# Reading is two thirds of the work, so two processes keep up with the one that stores. Less is not worth their start.
_READERS, _WORTH_SHARING = 2, 10_000_000


class Intake:
    """One run over transcripts. Its counters are by the project's name."""

    def __init__(self, ctx: Context, progress: Progress | None = None) -> None:
        self.places = Places(ctx)
        self.transcripts: Counter[str] = Counter()  # those that had anything new
        self.exchanges: Counter[str] = Counter()
        self.events = 0  # records of all types
        self.unchanged = 0
        self.unreadable: list[str] = []  # paths
        self.recognised: set[str] = set()  # paths, also of the copies that give way to fuller ones
        self.warnings: list[str] = []
        self.errors: list[str] = []
        self._ctx, self._progress = ctx, progress
        self._total_bytes = self._bytes_read = 0
        self._gaps = Gaps()

    def recognise(self, paths: Iterable[str], *, all_wanted: bool = True) -> list[Transcript]:
        """Return the transcripts among the files, and note those that can't be read.

        Unless `all_wanted`, that is only a warning: such a file does not tell whose it is.
        """
        found, packed = [], []
        problems = self.errors if all_wanted else self.warnings
        for path in paths:
            try:
                found += transcript_files.recognise(path)
            except READ_ERRORS as error:
                self.unreadable.append(path)
                if unpacking.reason(error) == unpacking.NO_ZSTD:
                    packed.append(path)
                else:
                    problems.append(transcript_files.problem(path, error))
        if packed:
            problems.append(jsonio.encodable(f"cannot read {first_few(packed, 1)}: {unpacking.NO_ZSTD}"))
        self.recognised.update(transcript.path for transcript in found)
        return transcript_files.fullest(found)

    def place_own(self, transcripts: list[Transcript], *, quickly: bool = False) -> list[Placed]:
        """Return those of people's transcripts that belong to the context's project and folder."""
        ctx, places, own = self._ctx, self.places, self._own_project()
        found = self._with_folders(transcripts)
        places.trace(found, quickly=quickly)
        placed, left_out, unplaced = [], [], []
        with ctx.db.read():
            for transcript, folder in filter(itemgetter(1), found):
                source = Placed(transcript, folder, ctx.project_name)
                is_here = places.home(transcript, folder).main == ctx.checkout.main
                is_own = is_here and (ctx.given_project or not transcript.head.url)
                if is_own or (project := places.project(transcript, folder)) == own:
                    placed.append(source)
                elif is_here and not self._is_taken(transcript):
                    left_out.append(source)
                elif places.is_stray(transcript) and project == projects.UNKNOWN and not self._is_taken(transcript):
                    unplaced.append((transcript, folder))
        self.warnings += strays.left_out(left_out) + strays.unplaced(places, unplaced)
        return placed

    def place_from(self, transcripts: list[Transcript], folder: str) -> list[Placed]:
        """Return as the context's project's those that ran in or below a folder that is gone, and are no other's."""
        ctx, places, own = self._ctx, self.places, self._own_project()
        found = self._with_folders(transcripts)
        places.trace(found)
        tops = tuple(os.path.join(form, "") for form in (folder, os.path.abspath(folder), os.path.realpath(folder)))
        with ctx.db.read():
            placed = [
                Placed(transcript, ran_in, ctx.project_name)
                for transcript, ran_in in found
                if ran_in and os.path.join(places.checkout(ran_in).root, "").startswith(tops)
                if places.is_stray(transcript) or places.project(transcript, ran_in) == own
            ]
        if not placed:
            raise InvalidArgument(f"no transcript that lacks a project ran in or below {short_repr(folder)}")
        return placed

    def place_each(self, transcripts: list[Transcript], *, are_chosen: bool = False) -> list[Placed]:
        """Return people's transcripts with their projects, which it creates, though none for a mere worktree.

        Those that the user has chosen all get one: their folder's, or the context's if they tell no folder.
        """
        ctx, places = self._ctx, self.places
        found = self._with_folders(transcripts)
        if found and (ctx.given_project or (are_chosen and not all(folder for _, folder in found))):
            self._own_project()
        if not ctx.given_project:
            places.trace(found)
        with ctx.db.read():
            known = {project.name for project in projects.every(ctx.db)}
        placed, unplaced = [], []
        for transcript, folder in found:
            with ctx.db.read():
                is_doubtful = folder and not are_chosen and places.may_be_worktree(transcript, folder)
                if is_doubtful and places.project(transcript, folder) == projects.UNKNOWN:
                    unplaced += [] if self._is_taken(transcript) else [(transcript, folder)]
                    continue
            with ctx.db.write():
                if ctx.given_project or (are_chosen and not folder):
                    placed.append(Placed(transcript, folder, ctx.project_name))
                elif folder:
                    name = projects.name_of(ctx.db, places.project(transcript, folder))
                    placed.append(Placed(transcript, folder, str(name)))
                elif not self._is_taken(transcript):
                    self.warnings.append(
                        f"{jsonio.encodable(transcript.path)} does not tell its folder; "
                        "`journal import PATH --project NAME` takes it"
                    )
        self.warnings += strays.unplaced(places, unplaced)
        with ctx.db.read():
            self.warnings += strays.numbered(ctx, places, [one for one in placed if one.project not in known])
        return placed

    def _with_folders(self, transcripts: list[Transcript]) -> list[tuple[Transcript, str]]:
        # A subagent's conclusion is in its parent's transcript, and its "user" is no person.
        return self.places.folders([transcript for transcript in transcripts if not transcript.head.is_subagent])

    def _own_project(self) -> int:
        with self._ctx.db.write():
            return self._ctx.project

    def _is_taken(self, transcript: Transcript) -> bool:
        return bookmarks.get(self._ctx, _ANY_PROJECT, _key(transcript)).get("size") == transcript.size

    def take(self, placed: list[Placed]) -> None:
        """Store what is new in the transcripts of the projects that have capture on."""
        ctx = self._ctx
        with ctx.db.read():
            names = sorted({source.project for source in placed})
            off = [name for name in names if capturing.mode(ctx.for_project(name)) != "on"]
        self.warnings += map(self.off_warning, off)
        due = [source for source in placed if source.project not in off and self._was_on(source)]
        self._total_bytes += sum(source.transcript.size for source in due)
        # A fork repeats its parent's turns, so those that were kept out must be known as such first.
        opted_out = {source for source in due if self._opt_outs(source).was_ever_off}
        tasks = list(self._tasks(sorted(due, key=lambda source: (source not in opted_out, *_start(source)))))
        conversations = defaultdict(list)
        for task in tasks:
            conversations[task.source.conversation].append(task)
        is_large = sum(task.state["size"] - task.known.get("size", 0) for task in tasks) > _WORTH_SHARING
        with workers.results(ctx, turns.read, list(conversations.values()), _READERS * is_large) as parts:
            batches.write_each(
                ctx,
                parts,
                lambda part: self._store(tasks[part.task].source, part),
                size_of=lambda part: part.characters,
            )
        self.warnings += self._gaps.warnings()
        if due and not ctx.db.in_transaction:
            erasing.scrub(ctx.db)  # of a credential that was stored before it was known as one

    def _was_on(self, source: Placed) -> bool:
        """False, with a warning, if a turn that has no time may have taken place while capture was off."""
        head, ctx = source.transcript.head, self._ctx.for_project(source.project)
        if not isinstance(head, StoreReader) or head.is_dated:
            return True
        with ctx.db.read():
            is_on = capturing.was_on_throughout(ctx, head.began, head.modified)
        if not is_on or self._opt_outs(source).was_ever_off:
            self.warnings.append(
                f"left out {source.conversation}: its turns have no times, and capture may have been off for some"
            )
            return False
        return True

    @staticmethod
    def off_warning(project: str) -> str:
        return f"capture is off in {project}, so nothing was taken in there; `journal on` turns it on"

    def _tasks(self, placed: list[Placed]) -> Iterator[turns.Task]:
        """Yield the transcripts that have changed since they were last read, or whose last turn had not ended."""
        ctx, numbers = self._ctx, count()
        with ctx.db.read():
            marks = [bookmarks.get(ctx, _ANY_PROJECT, _key(source.transcript)) for source in placed]
        for source, mark in zip(placed, marks, strict=True):
            transcript, known = source.transcript, mark if mark.get("version") == model.READER_VERSION else {}
            try:
                state = transcript.state()
            except READ_ERRORS as error:
                self.errors.append(transcript_files.problem(transcript.path, error))
                continue
            if state.items() <= known.items() and known["has_ended"]:
                self.unchanged += 1
                self._advance(state["size"])
                continue
            self.transcripts[source.project] += not state.items() <= known.items()
            is_anew = transcript.is_document or state["size"] < known.get("size", 0)
            home, last_read = (
                self.places.home(transcript, source.folder or ctx.folder),
                known.get("modified", 0) // 1000,
            )
            yield turns.Task(next(numbers), source, home, {} if is_anew else known, state, last_read)

    def _opt_outs(self, source: Placed) -> OptOuts:
        return OptOuts(self._ctx, source.conversation)

    def _store(self, placed: Placed, part: turns.Part) -> None:
        ctx, key = self._ctx.for_project(placed.project), _key(placed.transcript)
        known, events_before = bookmarks.get(ctx, _ANY_PROJECT, key), ctx.counters["event"]
        exchange = None if part.is_start else known.get("exchange")
        if part.happened:
            opt_outs = self._opt_outs(placed)
            opt_outs.has_new_secrets = part.has_new_secrets
            cleaning.mask_stored(ctx, placed.conversation, opt_outs)
            sources = {
                place: Source(placed.conversation, place.checkout, opt_outs, *place[1:], folder=placed.folder)
                for place in {place for _, _, place in part.happened}
            }
            recorder = Recorder(ctx, sources[part.happened[0][2]], exchange, is_live=False)
            for event, at, place in part.happened:
                recorder.source = sources[place]
                if isinstance(event, events.Prompt):
                    recorder.match_unprompted(event, at, part.until)
                if _is_new(ctx, event):
                    recorder.record(event, at)
            recorder.flush()
            exchange = recorder.exchange
            self.exchanges[placed.project] += recorder.added
        self.events += ctx.counters["event"] - events_before
        bookmarks.put(ctx, _ANY_PROJECT, key, part.bookmark | {"exchange": exchange, "version": model.READER_VERSION})
        self.errors += part.errors
        self._gaps.add(placed.transcript.host.name, placed.transcript.path, part.gaps)
        self._advance(part.size)

    def _advance(self, size: int) -> None:
        self._bytes_read += size
        if self._progress:
            self._progress(self._bytes_read, self._total_bytes)


def _start(source: Placed) -> tuple[int, str]:
    return source.transcript.head.at or 0, source.transcript.path


def _is_new(ctx: Context, event: cleaning.Clean) -> bool:
    """False for a report or a summary that a fork repeats."""
    if isinstance(event, events.Report | events.Summary):
        if capturing.exchange_of_message(ctx, message := f"{type(event).__name__} {event.text}") is not None:
            return False
        capturing.match_message(ctx, message, "")
    return True


def _key(transcript: Transcript) -> str:
    head, path = transcript.head, jsonio.encodable(os.path.realpath(transcript.path))
    return f"{path}#{head.conversation}" if isinstance(head, StoreReader) else path
