"""Takes in the past of one project, or of every project that has transcripts."""

import os
from contextlib import closing, nullcontext
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from journal import settings
from journal.context import Context, Progress
from journal.conversations import capturing
from journal.errors import InvalidArgument, ReadOnly
from journal.records import projects

if TYPE_CHECKING:
    from journal.backfill.places import Placed
    from journal.backfill.transcripts import Intake


class Backfilled(NamedTuple):
    """What was new in one project."""

    project: str
    transcripts: int
    exchanges: int
    commits: int
    documents: int  # added or changed


class BackfillResult(NamedTuple):
    """What a backfill did, or in a dry run would do."""

    dry_run: bool
    projects: list[Backfilled]
    warnings: list[str]
    errors: list[str]  # one for each file or line that could not be read


class Available(NamedTuple):
    """What a backfill would find for a folder."""

    transcripts: int
    all_transcripts: int  # in every project
    has_commits: bool
    documents: int


def backfill(
    ctx: Context,
    *,
    every_project: bool = False,
    from_folder: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> BackfillResult:
    """Take in transcripts, commits and files, in short transactions. `progress` counts the transcripts' bytes.

    With `from_folder`, it takes only the transcripts that ran there, as this project's.
    """
    # The API loads this file for its result types.
    from journal.backfill import formats, transcript_files
    from journal.backfill.transcripts import Intake
    from journal.importers.runner import dry_run_copy

    if every_project and ctx.given_project:
        raise InvalidArgument("a backfill of all projects sends each transcript to its own, so name no project")
    if from_folder is not None and (every_project or not from_folder or "\0" in from_folder):
        raise InvalidArgument("to give one project the transcripts of a folder, name that folder, and not all projects")
    if ctx.db.read_only and not dry_run:
        raise ReadOnly("the journal is open read-only, so nothing can be stored")
    with dry_run_copy(ctx) if dry_run else nullcontext(ctx) as into:
        home = _at_home(into)
        intake = Intake(home, progress)
        paths = transcript_files.in_default_places()
        found = intake.recognise(chain(*paths.values()), all_wanted=every_project)
        intake.warnings += formats.unrecognised(paths, intake.recognised.union(intake.unreadable))
        if from_folder:
            placed = intake.place_from(found, from_folder)
        else:
            placed = intake.place_each(found) if every_project else intake.place_own(found)
        intake.take(placed)
        folders = _folders(intake, placed) if every_project else {}
        with home.db.read():
            if not every_project:
                folders[home.project_name] = None if from_folder else home.folder
        done = [_rest(home, intake, name, folder) for name, folder in sorted(folders.items())]
    return BackfillResult(dry_run, done, intake.warnings, intake.errors)


def survey(folder: str) -> Available:
    """Return what there is to take in for a folder's project. It opens no journal."""
    from journal.backfill import documents, transcript_files
    from journal.backfill.transcripts import Intake

    with closing(Context(settings.MEMORY, folder=folder)) as ctx:
        intake = Intake(ctx)
        paths = chain(*transcript_files.in_default_places().values())
        found = [each for each in intake.recognise(paths) if not each.head.is_subagent]
        return Available(
            len(intake.place_own(found, quickly=True)),
            len(found),
            "commit" in ctx.checkout.head(),
            len(documents.find(ctx.checkout)),
        )


def _at_home(ctx: Context) -> Context:
    """Return the context in its project's own folder, if it names a project that is known elsewhere."""
    with ctx.db.read():
        known = projects.locators(ctx.db, ctx.project, "path") if ctx.given_project else []
    if not known or ctx.checkout.main in known:
        return ctx
    return ctx.for_client(project=ctx.given_project, folder=next(filter(os.path.isdir, known), known[0]))


def _folders(intake: "Intake", placed: "list[Placed]") -> dict[str, str | None]:
    """Return each project's folder, or None if it has none on this machine."""
    folders: dict[str, str | None] = {}
    for source in placed:
        main = intake.places.home(source.transcript, source.folder).main
        is_there = os.path.isdir(main) and intake.places.is_current(source.transcript, source.folder)
        folders[source.project] = folders.get(source.project) or (main if is_there else None)
    return folders


def _rest(home: Context, intake: "Intake", name: str, folder: str | None) -> Backfilled:
    """Take in a project's commits and files, and return all that was new in it."""
    from journal.backfill import commits, documents

    ctx, new_commits, new_documents = home.for_client(project=name, folder=folder), 0, 0
    with ctx.db.read():
        is_on = capturing.mode(ctx) == "on"
    if not is_on and (warning := intake.off_warning(name)) not in intake.warnings:
        intake.warnings.append(warning)
    if is_on and folder and os.path.isdir(folder):
        try:
            new_commits, is_cut = commits.take(ctx)
            if is_cut:
                intake.warnings.append(f"only the newest {commits.MAX_COMMITS:,} commits of {name} were read")
        except (OSError, LookupError) as error:
            reason = f"git says: {error}" if isinstance(error, LookupError) else str(error) or "git took too long"
            intake.errors.append(f"cannot read the commits of {name}: {reason}")
        new_documents = documents.take(ctx, intake.errors)
    return Backfilled(name, intake.transcripts[name], intake.exchanges[name], new_commits, new_documents)
