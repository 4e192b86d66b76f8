"""Explains why transcripts did not go to the project that their folder's name suggests, and how to put them there."""

import os
import shlex
from collections import Counter

from journal.backfill.places import Placed, Places
from journal.backfill.transcript_files import Transcript
from journal.context import Context
from journal.records import projects
from journal.text.display import counted, first_few
from journal.util import jsonio

_NAMED = 8


def left_out(sources: list[Placed]) -> list[str]:
    """Return a warning for each other remote under which transcripts ran in the project's folder."""
    counts = Counter((Places.remote(one.transcript, one.folder), one.project) for one in sources)
    return [
        f"left out {counted(count, 'transcript')} of this folder, which then had the remote {url} and a commit that "
        f"this repository lacks; if that was this project, run `journal backfill {shlex.quote(f'--project={name}')}`"
        for (url, name), count in counts.items()
    ]


def unplaced(places: Places, found: list[tuple[Transcript, str]]) -> list[str]:
    """Return a warning if there are transcripts that no project got. Worktrees side by side are named together."""
    worktrees = {folder for transcript, folder in found if places.may_be_worktree(transcript, folder)}
    beside = Counter(map(os.path.dirname, worktrees))
    parents = {folder: parent for folder in worktrees if beside[parent := os.path.dirname(folder)] > 2}
    counts = Counter(parents.get(folder, folder) for _, folder in found)
    where = first_few([f"{count:,} in {jsonio.encodable(folder)}" for folder, count in counts.most_common()], _NAMED)
    warning = (
        f"{counted(len(found), 'transcript')} of folders that are gone could not be placed in a project: {where}; "
        "`journal backfill --from FOLDER` gives a folder's to the project in which you run it"
    )
    return [warning] if found else []


def numbered(ctx: Context, places: Places, sources: list[Placed]) -> list[str]:
    """Return a warning for each of these transcripts' new projects that got a number after its name."""
    warnings = []
    for name, source in {one.project: one for one in reversed(sources) if one.folder}.items():
        checkout = places.home(source.transcript, source.folder)
        wanted, url = places.name(source.transcript, source.folder), places.remote(source.transcript, source.folder)
        if name != wanted:
            here = projects.name_of(ctx.db, ctx.for_client(folder=checkout.main).project)
            other = here if here and here != name else wanted
            where = jsonio.encodable(checkout.main) + f" under the remote {url}" * bool(url)
            warnings.append(
                f"{name} is a new project for the transcripts of {where}, since nothing shows that they belong to "
                f"{other}; if they do, run `journal projects merge {shlex.join([name, other])}`"
            )
    return warnings[::-1]
