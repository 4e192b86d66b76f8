"""Measures what taking in the past costs, as ratios to a baseline, and whether it adds to what hooks captured.

Transcripts. `journal import` of FOLDER's transcripts, unzipped beforehand, by the clock, beside `json.loads` on each
of the same lines (an older Gemini file counts as one). For a larger size, each copy has other ids and folders.
Each side's quickest run counts, since a shared machine's speed can halve from one second to the next.

Commits. `journal backfill` in a generated repository, with git's own time, beside `git log --name-only`. Each commit
has a subject and a body of 30 words, and changes three of 2,000 files.

Twice. Each project named with --twice is replayed through the hooks (see replay.py), and then backfilled.
"""

import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from common import ROOT, argument_parser, print_header, print_row
from replay import Replay

from journal import Journal

UUID = rb"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)"


def cost(arguments, folder):
    """Return a command's seconds, and the peak memory of its largest process in MB."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    # A small process starts it, since a child's peak memory counts its parent's.
    starter = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], capture_output=True, check=True); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(time.perf_counter() - start, used.ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", starter, *arguments], cwd=folder, env=environment)
    seconds, peak = map(float, printed.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def parsing_time(paths):
    seconds = 0
    for path in paths:
        data = path.read_bytes()
        lines, start = [data] if path.suffix == ".json" else data.splitlines(), time.perf_counter()
        for line in lines:
            with suppress(ValueError):
                json.loads(line)
        seconds += time.perf_counter() - start
    return seconds


def measure_transcripts(folder, copies, runs, scratch):
    paths = []
    for copy in range(copies):
        for source in sorted(folder.glob("*/*.json*.gz")):
            data = gzip.decompress(source.read_bytes())
            if copy:
                data = re.sub(UUID, rb"\g<0>%d" % copy, data).replace(b"/Users/dev", b"/Users/dev%d" % copy)
            paths.append(scratch / "past" / str(copy) / source.stem)
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            paths[-1].write_bytes(data)
    command = [sys.executable, "-m", "journal", "import", scratch / "past", "--db"]
    rounds = [(parsing_time(paths), *cost([*command, scratch / f"{run}.db"], scratch)) for run in range(runs)]
    parsing, seconds, peak = map(min, zip(*rounds, strict=True))
    size = sum(path.stat().st_size for path in paths)
    print_row(f"{size / 2**20:.0f} MB of transcripts", seconds, parsing, f"{seconds / parsing:.1f}", f"{peak:.0f}")


def measure_commits(count, scratch):
    chance = random.Random(1)
    words = sorted(set(re.findall(r"[a-z]{3,}", " ".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md")))))
    script = []
    for number in range(count):
        message = f"{' '.join(chance.choices(words, k=6))}\n\n{' '.join(chance.choices(words, k=30))}"
        script += [f"commit refs/heads/main\ncommitter dev <dev@example.com> {1_600_000_000 + 600 * number} +0000"]
        script += [f"data {len(message)}\n{message}"]
        script += [f"M 644 inline src/p{n % 50}/f{n}.py\ndata 8\n{number:08}" for n in chance.sample(range(2000), 3)]
    (folder := scratch / "repository").mkdir()
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="\n".join(script).encode(), check=True)
    listing, _ = cost(["git", "log", "--name-only"], folder)
    seconds, peak = cost([sys.executable, "-m", "journal", "backfill", "--db", scratch / "j.db"], folder)
    print_row(f"{count:,} commits", seconds, listing, f"{seconds / listing:.1f}", f"{peak:.0f}")


def measure_twice(folder, scratch):
    with Replay(folder, scratch) as replay:
        for _ in replay:
            pass
        with Journal(replay.database) as journal:
            before = {record.ref: record.text for record in journal.iter_records("event", type="exchange")}
            (done,) = journal.backfill().projects
            after = {record.ref: record.text for record in journal.iter_records("event", type="exchange")}
    changed = sum(after[ref] != text for ref, text in before.items())
    print_row(folder.name, done.transcripts, len(before), len(after) - len(before), changed)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), metavar="FOLDER")
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 10], help="the sizes, in copies of FOLDER")
    parser.add_argument("--runs", type=int, default=5, help="of each size of transcripts")
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument("--twice", nargs="*", default=[], metavar="NAME", help="folders of FOLDER")
    options = parser.parse_args()

    print_header("Input", "Seconds", "Baseline", "Ratio", "Peak MB")
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            measure_transcripts(options.folder, copies, options.runs, Path(scratch))
    if options.commits:
        with tempfile.TemporaryDirectory() as scratch:
            measure_commits(options.commits, Path(scratch))
    if options.twice:
        print_header("Project", "Transcripts", "Exchanges from hooks", "Added by a backfill", "Texts changed")
    for name in options.twice:
        with tempfile.TemporaryDirectory() as scratch:
            measure_twice(options.folder / name, Path(scratch))


if __name__ == "__main__":
    main()
