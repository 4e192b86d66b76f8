"""Has many machines sync with one remote at the same moment, and counts what is kept.

The remote is a bare repository in a temporary folder. Times are the CPU seconds of the whole command, with git's.
"""

import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from common import ROOT, argument_parser, print_header, print_row

from journal import Journal

NEW_RECORDS = 10
WORDS = (ROOT / "docs/storage.md").read_text(encoding="utf-8").split()


def write(path, count, random):
    with Journal(path, project="shop") as j, j.transaction():
        for _ in range(count):
            j.log(" ".join(random.choices(WORDS, k=25)), session="work")


def sync(path):
    """Run the command, and return the CPU seconds of all the processes that ended meanwhile."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "journal", "--db", path, "sync"]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "PYTHONPATH": str(ROOT)})
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def set_up(folder, machines):
    """Return the paths of journals that have named a new remote."""
    subprocess.run(["git", "init", "--quiet", "--bare", folder / "remote.git"], check=True)
    paths = [folder / f"machine-{number}.db" for number in range(machines)]
    for path in paths:
        with Journal(path) as j:
            j.sync_init(folder / "remote.git", all_projects=True)
    return paths


def crowd(folder, machines, rounds):
    """Each machine adds records and tags one todo, and then all sync at the same moment."""
    random, paths = Random(2), set_up(folder, machines)
    with Journal(paths[0], project="shop") as j:
        todo = j.todo("Shared")["ref"]
    for path in paths:
        sync(path)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(rounds):
        for number, path in enumerate(paths):
            write(path, NEW_RECORDS, random)
            with Journal(path, project="shop") as j:
                j.todo(ref=todo, tags=sorted({*j.get(todo).tags, f"machine-{number % 20}"}))
        with ThreadPoolExecutor(machines) as pool:
            list(pool.map(sync, paths))
    racing = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / (machines * rounds)
    passes = 0
    while len({Path(export(path)).read_bytes() for path in paths}) > 1:
        passes += 1
        assert passes < 5, "the machines do not converge"
        for path in paths:
            sync(path)
    with Journal(paths[-1], project="shop") as j:
        events, tags = j.list("event")["total"], len(j.get(todo).tags)
    print_header("machines", "rounds", "CPU of a racing sync", "passes until alike", "events kept", "tags kept")
    print_row(
        machines,
        rounds,
        racing,
        passes,
        f"{events} of {machines * rounds * NEW_RECORDS}",
        f"{tags} of {min(machines, 20)}",
    )


def export(path):
    with Journal(path) as j:
        return j.export(path.with_suffix(".jsonl")).path


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--machines", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = name
        os.chdir(name)
        crowd(Path(name) / "crowd", options.machines, options.rounds)
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
