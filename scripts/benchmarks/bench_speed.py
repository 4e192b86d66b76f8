"""Speed and size, as ratios against baselines measured in the same run.

    python scripts/benchmarks/bench_speed.py DIR [--sizes 10000,100000,1000000] [--only search,writes] [--keep FOLDER]

DIR holds work-items.jsonl.gz. "Plain" is one FTS5 table with the porter tokenizer, at the same durability, in
process. Run it on an idle machine. The journals take minutes to build; --keep reuses them, so empty it
after a change to the schema or the index.
"""

import compileall
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from unittest.mock import patch

import speed_data
import speed_processes
from common import ROOT, Plain, argument_parser, print_header, print_row
from speed_data import PROJECT, SMALL_PROJECT

from journal import Journal
from journal.search import candidates

ROUNDS = 100


def seconds(action, *arguments, **named):
    start = perf_counter()
    action(*arguments, **named)
    return perf_counter() - start


def p95(times):
    return sorted(times)[int(len(times) * 0.95)]


def ms(time):
    return f"{time * 1000:.3g}" if time < 0.1 else f"{time * 1000:.0f}"


def ratio(first, second):
    return f"{first / second:.2f}"


def search(corpus, files, _scratch):
    print_header("Search, ms", "plain p50", "p95", "journal p50", "p95", "times faster", "at p95", "top ten kept")
    narrowed = []
    for size, (path, plain_path) in files.items():
        with (
            Journal(path, project=PROJECT) as large,
            Journal(path, project=SMALL_PROJECT) as small,
            closing(Plain(plain_path)) as plain,
        ):
            ways = (
                plain.search,
                large.search,
                partial(large.search, session=speed_data.session_of(size // 2)),
                small.search,
            )
            # A whole pass each, so that no way finds the caches warmed by another's same query.
            theirs, ours, *filtered = ([seconds(way, query) for query in corpus.queries] for way in ways)
            pruned = [top_ten(large, query) for query in corpus.queries]
            with patch.multiple(candidates, BUDGET=sys.maxsize, RESORTED=sys.maxsize):
                whole = [top_ten(large, query) for query in corpus.queries]
        kept = mean(len(some & every) / len(every) for some, every in zip(pruned, whole, strict=True) if every)
        ratios = (ratio(figure(theirs), figure(ours)) for figure in (median, p95))
        print_row(
            f"{size:,}", *(ms(figure(times)) for times in (theirs, ours) for figure in (median, p95)), *ratios, kept
        )
        narrowed.append((f"{size:,}", *(ratio(median(times), median(ours)) for times in filtered)))
    print_header("Filtered search, p50 against unfiltered", "one session", "a small project")
    for row in narrowed:
        print_row(*row)


def top_ten(journal, query):
    return {hit["ref"] for hit in journal.search(query)["results"]}


def writes(corpus, _files, scratch):
    print_header("Writes", "plain", "journal", "ratio")
    for sync in ("full", "normal"):
        with (
            patch.dict(os.environ, JOURNAL_SYNC=sync),
            Journal(scratch / f"{sync}.db", project=PROJECT) as journal,
            closing(Plain(scratch / f"plain-{sync}.db", synchronous=sync)) as plain,
        ):
            theirs, ours, texts = [], [], corpus.texts(3000)
            # In turns of many commits, so that neither side's sync pays for the other's writes.
            while turn := list(islice(texts, 100)):
                theirs += [seconds(plain.add, text) for text in turn]
                ours += [seconds(journal.log, text) for text in turn]
        for name, figure in (("p50", median), ("mean", mean)):
            print_row(
                f"one commit, {sync}, {name} ms",
                ms(figure(theirs)),
                ms(figure(ours)),
                ratio(figure(ours), figure(theirs)),
            )
    texts = list(corpus.texts(100_000))
    calls = [("journal_log", {"text": text, "session": speed_data.session_of(n)}) for n, text in enumerate(texts)]
    theirs, ours = [], []
    for attempt in range(3):
        with closing(Plain(scratch / f"plain-bulk-{attempt}.db")) as plain:
            theirs.append(seconds(plain.add_all, texts))
        ours.append(seconds(speed_data.run, scratch / f"bulk-{attempt}.db", PROJECT, calls))
    print_row(
        "100,000 events in one request, ms", ms(median(theirs)), ms(median(ours)), ratio(median(ours), median(theirs))
    )


def growth(corpus, files, scratch):
    """Time calls on copies of the smallest and the largest journal, in turns."""
    texts = corpus.texts(1000, seed=3)

    def claim(journal):
        start = perf_counter()
        ref = journal.todo(claim=True)["ref"]
        elapsed = perf_counter() - start
        journal.todo(ref=ref, status="pending")
        return elapsed

    work = {
        "log": lambda journal: seconds(journal.log, next(texts)),
        "read": lambda journal: seconds(journal.read, unread[journal].pop()),
        "list events": lambda journal: seconds(journal.list, "event"),
        "list ready todos": lambda journal: seconds(journal.list, "todo", status="ready"),
        "claim": claim,
        "resume": lambda journal: seconds(journal.resume),
    }
    sizes = (min(files), max(files))
    print_header("Growth, p50 ms", *(f"{size:,}" for size in sizes), "ratio")
    copies = [shutil.copy(files[size][0], scratch / f"growth-{n}.db") for n, size in enumerate(sizes)]
    os.sync()
    scattered = list(map(random_refs, copies))
    with Journal(copies[0], project=PROJECT) as small, Journal(copies[1], project=PROJECT) as large:
        unread = dict(zip((small, large), scattered, strict=True))
        for name, action in work.items():
            few, many = map(median, zip(*((action(small), action(large)) for _ in range(ROUNDS)), strict=True))
            print_row(name, ms(few), ms(many), ratio(many, few))


def random_refs(path):
    with closing(sqlite3.connect(path)) as connection:
        return [
            ref
            for (ref,) in connection.execute("SELECT ref FROM records WHERE ref > 'e-' ORDER BY ref LIMIT ?", (ROUNDS,))
        ]


def size(_corpus, files, _scratch):
    print_header("File size, MB", "plain", "journal", "ratio")
    for count, paths in files.items():
        ours, theirs = (path.stat().st_size / 1e6 for path in paths)
        print_row(f"{count:,}", f"{theirs:.1f}", f"{ours:.1f}", ratio(ours, theirs))


def documents(corpus, _files, scratch):
    print_header("Document, characters", "save, s", "s per million", "first page, ms", "last page, ms")
    for characters in (5_000_000, 49_990_000):  # with room for redaction marks
        text = corpus.long_text(characters)
        with Journal(scratch / f"document-{characters}.db", project=PROJECT) as journal:
            saving = seconds(journal.save, "big", text)
            pages = (median(seconds(journal.read, "big", offset=at) for _ in range(50)) for at in (0, len(text) - 8000))
            print_row(f"{len(text):,}", f"{saving:.2f}", saving / len(text) * 1e6, *map(ms, pages))


def processes(corpus, files, scratch):
    path = shutil.copy(files[max(files)][0], scratch / "processes.db")
    os.sync()
    print_header(f"Whole process at {max(files):,}, p50 ms", "baseline", "journal", "ratio")
    for name, theirs, ours in speed_processes.requests(corpus, path):
        print_row(name, ms(theirs), ms(ours), ratio(ours, theirs))
    if find_spec("mcp"):
        for name, theirs, ours in speed_processes.server(path):
            print_row(name, ms(theirs), ms(ours), ratio(ours, theirs))


def memory(corpus, files, scratch):
    print_header(f"Memory at {max(files):,}, without mapped pages", "peak MB", "seconds")
    for name, megabytes, elapsed in speed_processes.memory(corpus, files[max(files)][0], scratch):
        print_row(name, f"{megabytes:.0f}", f"{elapsed:.0f}")


PARTS = {part.__name__: part for part in (search, writes, growth, size, documents, processes, memory)}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", default="10000,100000,1000000")
    parser.add_argument("--only", default=",".join(PARTS), help="of: %(default)s")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    corpus = speed_data.Corpus(options.folder)
    compileall.compile_dir(ROOT / "journal", quiet=1)
    print(f"Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep.resolve() if options.keep else Path(temporary)
        folder.mkdir(exist_ok=True)
        files = {count: speed_data.build(corpus, folder, count) for count in map(int, options.sizes.split(","))}
        for name in options.only.split(","):
            with tempfile.TemporaryDirectory(dir=folder) as scratch, chdir(scratch):
                PARTS[name](corpus, files, Path(scratch))


if __name__ == "__main__":
    main()
