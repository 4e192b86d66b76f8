"""Imports a file, a folder or standard input, for real or as a dry run."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from journal import settings
from journal.backfill import transcript_files
from journal.backfill.transcripts import Intake
from journal.context import Context, Progress
from journal.errors import Fault, InvalidArgument, JournalError, NotFound, short_repr
from journal.importers import sources
from journal.importers.reader import Job
from journal.redact import redact
from journal.sync.report import Report
from journal.team.shared import TeamContext
from journal.text.display import counted
from journal.util import files, jsonio


def import_path(ctx: Context, path: str | None, *, dry_run: bool = False, progress: Progress | None = None) -> Report:
    """Import a file, a folder or with None stdin, in short transactions or the caller's. Raises if it is no store."""
    return _run(ctx, [sources.STDIN] if path is None else _resolve(path), dry_run, progress)


def import_store(ctx: Context, path: str) -> Report:
    """Import a path that a model chose. It takes no format whose reader has a `tool_refusal`, and no pipe or
    device, which would keep the server waiting."""
    paths = _resolve(path)
    if any(os.path.exists(each) and not (os.path.isfile(each) or os.path.isdir(each)) for each in paths):
        raise InvalidArgument(f"cannot import {path}: it is neither a file nor a folder")
    return _run(ctx, paths, for_tool=True)


def _resolve(path: str) -> list[str]:
    return sources.resolve(settings.absolute_path(path, "the path to import"))


def _run(
    ctx: Context, paths: list[str], dry_run: bool = False, progress: Progress | None = None, for_tool: bool = False
) -> Report:
    for path in paths:
        if path != sources.STDIN and not os.path.exists(path):
            raise NotFound(f"there is nothing to import at {path}")
    report = Report(dry_run=dry_run)
    try:
        with ExitStack() as stack:
            into = stack.enter_context(dry_run_copy(ctx)) if dry_run else ctx
            run = _Import(into, report, progress, for_tool)
            for path in paths:
                run.take(path)
            for step in run.afterwards:
                step()
    except OSError as error:
        raise Fault(f"the import stopped at {error.filename or paths[0]}: {error.strerror}") from None
    if ctx.settings.redact:  # they quote the source
        for messages in (report.warnings, report.errors):
            messages[:] = [redact(message)[0] for message in messages]
    return report


@contextmanager
def dry_run_copy(ctx: Context) -> Iterator[Context]:
    """Yield a private copy of the journal. Importing into it gives true counts, and locks nothing in the real one."""
    if ctx.db.writing:
        raise InvalidArgument("a dry run cannot be part of a transaction that writes")
    with tempfile.TemporaryDirectory(prefix="journal-dry-run-") as folder:
        copy = os.path.join(folder, "journal.db")
        if ctx.db.exists:
            ctx.db.copy_to(copy)
        with suppress(FileNotFoundError):
            shutil.copytree(files.beside(ctx.db.path, files.OPT_OUTS), copy + files.OPT_OUTS)
        with closing(TeamContext(copy, project=ctx.given_project, folder=ctx.folder)) as dry_run:
            dry_run.is_dry_run = True
            yield dry_run


class _Import:
    """Imports any number of paths into one report."""

    def __init__(self, ctx: Context, report: Report, progress: Progress | None, for_tool: bool) -> None:
        self._ctx = ctx
        self._report = report
        self._progress = progress
        self._for_tool = for_tool
        self._formats: dict[str, None] = {}
        self.afterwards: list[Callable[[], None]] = []

    def take(self, path: str) -> None:
        """Import a folder, a transcript, a store's main file with its companions, or one file."""
        if path != sources.STDIN and os.path.isdir(path):
            self._take_folder(path)
        elif path != sources.STDIN and os.path.isfile(path) and self._take_transcripts([path]):
            return
        elif companions := sources.companions(path):
            self._take_files(os.path.dirname(path), [path, *companions], expected=True)
        elif refusal := self._take_file(path):
            raise refusal

    def _current_project(self) -> str:
        with self._ctx.db.read():
            return self._ctx.project_name

    def _take_folder(self, folder: str) -> None:
        """Import the store that the folder holds, or else its transcripts and any other file of a known format."""
        if store := sources.store_files(folder):
            self._take_files(folder, store, expected=True)
            return
        possible = sources.possible_files(folder)
        taken = self._take_transcripts([*transcript_files.under(folder), *possible])
        others = [file for file in possible if file not in taken]
        if others or not taken:
            self._take_files(folder, others, expected=False, is_all=not taken)

    def _take_transcripts(self, paths: list[str]) -> set[str]:
        """Import the hosts' transcripts among the files, and return the files that need no other reader."""
        intake, report = Intake(self._ctx, self._progress), self._report
        found = [] if self._for_tool else intake.recognise(dict.fromkeys(paths))
        # With no transcript beside it, a file that can't be read is the other readers' to refuse.
        if not (found or any(map(transcript_files.is_surely_one, intake.unreadable))):
            return set()
        intake.take(intake.place_each(found, are_chosen=True))
        report.added["event"] += intake.events
        report.skipped += intake.unchanged
        report.warnings += intake.warnings
        report.errors += intake.errors
        current = self._current_project()
        report.warnings += [
            f"{counted(count, 'exchange')} took place in the project {short_repr(name)}, and not in this one"
            for name, count in intake.exchanges.items()
            if count and name != current
        ]
        self._formats |= dict.fromkeys(sorted({transcript.host.name for transcript in found}) or ["transcripts"])
        report.format = ", ".join(self._formats)
        return {*intake.unreadable, *(transcript.path for transcript in found)}

    def _take_files(self, folder: str, files: list[str], *, expected: bool, is_all: bool = True) -> None:
        """Import each file. One that cannot be read keeps no other out, and is an error if it was `expected`.

        If these are all that the folder has, and none can be read, that is raised.
        """
        report, refusals = self._report, []
        for path in files:
            marks = len(report.warnings), len(report.errors)
            if refusal := self._take_file(path):
                refusals.append(refusal)
            name = f"{jsonio.encodable(os.path.relpath(path, folder))}, " if len(files) > 1 else ""
            for messages, mark in zip((report.warnings, report.errors), marks, strict=True):
                messages[mark:] = [name + message for message in messages[mark:]]
        if len(refusals) < len(files) or not is_all:
            (report.errors if expected else report.warnings).extend(map(str, refusals))
        elif expected:
            raise refusals[0]
        else:
            raise NotFound(f"{folder} holds no store; the journal imports {sources.known_formats()}")

    def _take_file(self, path: str) -> JournalError | None:
        """Import one file, or return the reason why it is of no use. A fault of the journal itself is raised."""
        ctx, report = self._ctx, self._report
        project = self._current_project()
        with ExitStack() as stack:
            try:
                source = stack.enter_context(sources.open_source(path, report))
            except JournalError as refusal:
                return refusal
            if self._for_tool and (reason := source.reader.tool_refusal):
                return InvalidArgument(f"{path} {reason}; only the command `journal import` takes it")
            now = ctx.clock.now()
            modified = source.modified if source.modified and 0 < source.modified < now else now
            masks = ctx.settings.redact and not source.reader.keeps_text
            source.take(Job(ctx, path, modified, project, report, self._progress, self.afterwards, masks))
        self._formats[source.reader.name] = None
        report.format = ", ".join(self._formats)
        return None
