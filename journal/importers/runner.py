"""Imports a file, a folder or standard input, for real or as a rehearsal."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from journal import settings
from journal.compat import legacy_stores
from journal.context import Context, Progress
from journal.errors import Fault, InvalidArgument, JournalError, NotFound
from journal.importers import folders, ingest, json_source, sources
from journal.sync import merge
from journal.sync.report import Report
from journal.util import jsonio


def import_path(ctx: Context, path: str, *, dry_run: bool = False, progress: Progress | None = None) -> Report:
    """Writes in short transactions, or inside the caller's. Raises if there is no store at the path."""
    return _run(ctx, _meant_by(path), dry_run, progress)


def import_store(ctx: Context, path: str) -> Report:
    """For a tool, where a model chooses the path. It takes no journal's export, whose tombstones would purge
    records, and no pipe or device, which would keep the server waiting."""
    paths = _meant_by(path)
    if any(os.path.exists(each) and not (os.path.isfile(each) or os.path.isdir(each)) for each in paths):
        raise InvalidArgument(f"cannot import {jsonio.encodable(path)}: it is neither a file nor a folder")
    return _run(ctx, paths, takes_exports=False)


def import_stdin(ctx: Context, *, dry_run: bool = False, progress: Progress | None = None) -> Report:
    return _run(ctx, [sources.STDIN], dry_run, progress)


def _meant_by(path: str) -> list[str]:
    return legacy_stores.meant_by(settings.absolute_path(path, "the path to import"))


def _run(
    ctx: Context, paths: list[str], dry_run: bool = False, progress: Progress | None = None, takes_exports: bool = True
) -> Report:
    for path in paths:
        if path != sources.STDIN and not os.path.exists(path):
            raise NotFound(f"there is nothing to import at {jsonio.encodable(path)}")
    report = Report(dry_run=dry_run)
    try:
        with ExitStack() as stack:
            into = stack.enter_context(_dry_run_copy(ctx)) if dry_run else ctx
            run = _Import(into, report, progress, takes_exports)
            for path in paths:
                run.take(path)
    except OSError as error:
        raise Fault(jsonio.encodable(f"the import stopped at {error.filename or paths[0]}: {error.strerror}")) from None
    return report


@contextmanager
def _dry_run_copy(ctx: Context) -> Iterator[Context]:
    """A private copy of the journal. Importing into it gives true counts, and needs no lock on the real one."""
    if ctx.db.writing:
        raise InvalidArgument("a dry run cannot be part of a transaction that writes")
    with tempfile.TemporaryDirectory(prefix="journal-dry-run-") as folder:
        copy = os.path.join(folder, "journal.db")
        if ctx.db.exists:
            ctx.db.copy_to(copy)
        with closing(Context(copy, project=ctx.given_project, folder=ctx.checkout.root)) as dry_run:
            yield dry_run


class _Import:
    def __init__(self, ctx: Context, report: Report, progress: Progress | None, takes_exports: bool) -> None:
        self._ctx = ctx
        self._report = report
        self._progress = progress
        self._takes_exports = takes_exports
        self._formats: dict[str, None] = {}

    def take(self, path: str) -> None:
        if path != sources.STDIN and os.path.isdir(path):
            expected = folders.store_files(path)
            self._take_files(path, expected or folders.possible_files(path), expected=bool(expected))
        elif companions := folders.companions(path):
            self._take_files(os.path.dirname(path), [path, *companions], expected=True)
        elif refusal := self._take_file(path):
            raise refusal

    def _take_files(self, folder: str, files: list[str], *, expected: bool) -> None:
        """A file that cannot be read keeps no other out. It is an error if it was expected to be a store."""
        report, refusals = self._report, []
        for path in files:
            marks = len(report.warnings), len(report.errors)
            if refusal := self._take_file(path):
                refusals.append(refusal)
            name = f"{jsonio.encodable(os.path.relpath(path, folder))}, " if len(files) > 1 else ""
            for messages, mark in zip((report.warnings, report.errors), marks, strict=True):
                messages[mark:] = [name + message for message in messages[mark:]]
        if len(refusals) < len(files):
            (report.errors if expected else report.warnings).extend(map(str, refusals))
        elif expected:
            raise refusals[0]
        else:
            raise NotFound(f"{jsonio.encodable(folder)} holds no store; the journal imports {sources.FORMATS}")

    def _take_file(self, path: str) -> JournalError | None:
        """Gives the reason if the file is of no use. A fault of the journal itself is raised."""
        ctx, report = self._ctx, self._report
        with ctx.db.read():
            numbers = {kind: ctx.counters[kind] for kind in ("todo", "event")}
            target = sources.Target(ctx.project_name, numbers)
        with ExitStack() as stack:
            try:
                source = stack.enter_context(sources.opened(path, target, report))
            except JournalError as refusal:
                return refusal
            if isinstance(source.content, json_source.Values):
                if not self._takes_exports:
                    return InvalidArgument(
                        f"{jsonio.encodable(path)} is a journal's export, and merging one can purge records; "
                        "only the command `journal import` takes it"
                    )
                merge.merge_export(ctx, source.content.numbered, report, self._progress)
            else:
                now = ctx.clock.now()
                modified = source.modified if source.modified and 0 < source.modified < now else now
                ingest.take(ctx, source.content, modified, report, self._progress)
        self._formats[source.format] = None
        report.format = ", ".join(self._formats)
        return None
