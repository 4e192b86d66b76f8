"""Measures where a backfill puts real conversations once their worktrees are gone.

    python scripts/benchmarks/bench_placing.py FOLDER[,FOLDER...]...

Each argument has the gzipped transcripts of one repository. The repository is rebuilt from what they show: their
remotes, branches, commits' subjects and edited files, with a commit of each conversation's edits an hour after it. The
transcripts get the new hashes, and each a worktree of its own that is gone.
"""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from journal import settings
from journal.backfill import evidence, transcript_files
from journal.backfill.evidence import Clues
from journal.backfill.places import Places
from journal.backfill.transcript_files import Transcript
from journal.context import Context
from journal.util import times

Talks = list[tuple[Transcript, Clues]]
LAYOUTS = {"under its repository's name": "workspaces/{name}/w{number}", "with no name": "w{number}/tree"}


def git(folder: Path, *arguments: str, given: str = "") -> str:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=given, check=True, capture_output=True, text=True).stdout


def conversations(folders: list[str]) -> Talks:
    paths = (path for folder in folders for path in transcript_files.under(folder))
    found = [one for path in paths for one in transcript_files.recognise(path) if not one.head.is_subagent]
    talks = [(one, Clues.of(one, one.head.folder, one.head.url)) for one in found]
    for transcript, clues in talks:
        clues.read(transcript)
    return sorted(talks, key=lambda talk: talk[1].began)


def rebuild(folder: Path, talks: Talks) -> dict[str, str]:
    """Make the repository, and return the new hashes by the start of the old ones."""
    script: list[str] = []
    marks: dict[str, int] = {}

    def commit(branch: str, at: int, subject: str, files: list[str]) -> None:
        script.append(
            f"commit refs/heads/{branch}\nmark :{len(script) + 1}\ncommitter a <a@b> {at // times.SECOND} +0000\n"
            f"data <<END\n{subject}\nEND\n" + "".join(f"M 644 inline {one}\ndata <<END\n{at}\nEND\n" for one in files)
        )

    commit("main", times.SECOND, folder.name, [])
    for transcript, clues in talks:
        on_trunk = transcript.head.branch in (*evidence.TRUNKS, "", "HEAD")
        for start, text in (clues.seen | clues.made).items():
            if start[:7] not in marks:
                subject = re.sub(r"^\([^)]*\) ", "", text.strip()) or f"{folder.name} {start}"
                commit("main" if on_trunk else transcript.head.branch, clues.began, subject, [])
                marks[start[:7]] = len(script)
        edited = [path[len(clues.folder) + 1 :] for path in clues.edited if path.startswith(f"{clues.folder}/")]
        commit("main", clues.ended + times.HOUR, "Work", edited)
        if not on_trunk:
            commit(transcript.head.branch, clues.began, folder.name, [])
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    git(folder, "fast-import", "--export-marks=.git/marks", given="".join(script))
    git(folder, "reset", "--hard")
    for url in [clues.url for _, clues in talks if clues.url][-1:]:
        git(folder, "remote", "add", "origin", url)
    hashes = dict(line[1:].split() for line in (folder / ".git/marks").read_text().splitlines())
    return {start: hashes[str(mark)] for start, mark in marks.items()}


def squash(folder: Path) -> None:
    """Leave what a fresh clone has after squash merges: no branch but the main one, and none of their commits."""
    for branch in set(git(folder, "branch", "--format=%(refname:short)").split()) - {"main"}:
        git(folder, "branch", "-D", branch)
    git(folder, "reflog", "expire", "--expire=all", "--all")
    git(folder, "gc", "--prune=now")


def moved(transcript: Transcript, hashes: dict[str, str], worktree: Path, path: Path) -> Transcript:
    text = gzip.decompress(Path(transcript.path).read_bytes()).decode()
    text = re.sub("[0-9a-f]{7,40}", lambda found: hashes.get(found[0][:7], found[0])[: len(found[0])], text)
    path.write_text(text.replace(transcript.head.folder, str(worktree)))
    return transcript_files.recognise(str(path))[0]


def place(transcripts: dict[Transcript, Path], present: list[Path]) -> Counter[str]:
    """Count the outcomes with these repositories on the machine, given each transcript's own."""
    with closing(Context(settings.MEMORY, folder=str(present[0]))) as ctx:
        for folder in present:
            with ctx.db.write():
                assert ctx.for_client(folder=str(folder)).project
        places = Places(ctx)
        places.trace(found := places.folders(list(transcripts)))
        homes = {one: Path(places.home(one, folder).main) for one, folder in found if not places.is_stray(one)}
    return Counter("right" if home == transcripts[one] else "wrong" for one, home in homes.items())


def measure(top: Path, projects: list[Talks], layout: str) -> None:
    transcripts: dict[Transcript, Path] = {}
    repositories = []
    for talks in projects:
        name = re.sub(r"/\.worktrees/.*", "", talks[-1][1].folder).rpartition("/")[2]
        repositories.append(folder := top / "code" / name)
        hashes = rebuild(folder, talks)
        for transcript, _ in talks:
            worktree = top / layout.format(name=name, number=len(transcripts))
            transcripts[moved(transcript, hashes, worktree, top / f"{len(transcripts)}.jsonl")] = folder
    start = time.perf_counter()
    print(f"  of {len(transcripts)}, with every branch: {dict(place(transcripts, repositories))}", end="")
    print(f" in {time.perf_counter() - start:.1f} s")
    absent: Counter[str] = Counter()
    for own in repositories:
        theirs = {one: home for one, home in transcripts.items() if home == own}
        others = [shutil.copytree(one, top / "others" / one.name / own.name) for one in repositories if one != own]
        for other in others:
            absent += place(theirs, [other])
    print(f"  with only another repository, under its name: {absent['wrong']} wrong")
    for folder in repositories:
        squash(folder)
    print(f"  after squash merges: {dict(place(transcripts, repositories))}")


def main() -> None:
    projects = [conversations(argument.split(",")) for argument in sys.argv[1:]]
    for title, layout in LAYOUTS.items():
        print(f"Each worktree {title}")
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HOME"] = folder
            measure(Path(folder).resolve(), projects, layout)


if __name__ == "__main__":
    main()
