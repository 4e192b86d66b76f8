"""What following a .journal folder costs a command, in CPU time. Method and figures: docs/measurements.md.

python scripts/benchmarks/bench_share.py [--files 100 1000]
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from common import argument_parser, print_header, print_row

from journal import Journal

REPEATS = 15


def milliseconds(action):
    start = time.process_time()
    action()
    return 1000 * (time.process_time() - start)


def measure(count, scratch):
    """Return the cost of the first call, of a later one, and of one after a file was edited."""
    folder = scratch / "shop/.journal/decisions"
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.md").write_text(f"Service {number} keeps its own queue, because a shared one stalled.")
    time.sleep(0.1)  # files that were written just now are always read again
    with Journal(scratch / "journal.db", folder=scratch / "shop") as journal:

        def call():
            journal.list("todo")

        first = milliseconds(call)
        unchanged = median(milliseconds(call) for _ in range(REPEATS))
        edited = []
        for number in range(REPEATS):
            (folder / "0.md").write_text(f"Edit {number}")
            edited.append(milliseconds(call))
        assert journal.list("event")["total"] == max(count, 1)
    return first, unchanged, median(edited)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[100, 1000])
    print_header("Files", "First call, ms", "Nothing changed, ms", "One file edited, ms")
    for count in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as scratch:
            print_row(count, *(f"{cost:.1f}" for cost in measure(count, Path(scratch))))


if __name__ == "__main__":
    main()
