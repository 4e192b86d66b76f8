"""Times each screen of `journal ui` in journals of several sizes, and a conversation of 2,000 turns.

Run it in the folder of the journals' project. Each figure is the median of nine requests, which alternate between the
journals. A search is also timed as the command `journal search`.
"""

import html
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from common import argument_parser

from journal import Journal
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.hosts.events import Answer, Prompt, Run
from journal.operations.opening import open_context

COMMAND = [sys.executable, "-m", "journal"]
QUERIES = ["why did the lint check fail", "checkpoint condensation", "the test"]
ROUNDS = 9


@contextmanager
def served(db):
    with subprocess.Popen([*COMMAND, "ui", "--no-open", "--db", db], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def fetch(address):
    with urlopen(address) as response:
        return response.read().decode()


def requests(db, address):
    """Return what to time, by name."""
    with Journal(db, read_only=True) as j:
        every = j.conversations(limit=None)
        old = next(one for one in every[len(every) // 2 :] if any(turn.files for turn in one.exchanges))
    why = html.unescape(re.search(r'href="\./(why[^"]*)', fetch(f"{address}conversations?ref={old.ref}"))[1])
    paths = {
        "What needs me": "",
        "Conversations": "conversations",
        "An old conversation": f"conversations?ref={old.ref}",
        "Decisions": "knowledge?sort=decision",
        "Lessons": "knowledge?sort=lesson",
        "Rules": "knowledge?sort=rule",
        "Todos": "todos",
        "Digest": "told",
        "Why": why,
        **{f"Search: {query}": f"search?{urlencode({'q': query})}" for query in QUERIES},
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    searches = {f"journal search {query}": partial(run, [*COMMAND, "search", query, "--db", db]) for query in QUERIES}
    return {name: partial(fetch, address + path) for name, path in paths.items()} | searches


def compare(name, actions):
    spent = [[] for _ in actions]
    for _ in range(ROUNDS):
        for action, times in zip(actions, spent, strict=True):
            start = time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - start))
    medians = list(map(statistics.median, spent))
    print(f"{name:45}", *(f"{one:7.0f} ms" for one in medians), f"{medians[-1] / medians[0]:6.1f}x", flush=True)


def long_conversation():
    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(folder) / "journal.db")
        with closing(open_context(db)) as ctx, ctx.db.write():
            for turns in (20, 2000):
                name = f"claude:{turns}"
                recorder = Recorder(ctx, Source(name, ctx.checkout, OptOuts(ctx, name), "main"), None, is_live=True)
                for number in range(turns):
                    for event in (Prompt(f"Port module {number}"), Run("make", "", 0), Answer("It is ported. " * 50)):
                        recorder.record(event, ctx.clock.now())
                recorder.flush()
        with served(db) as address:
            pages = [partial(fetch, f"{address}conversations?ref=claude:{turns}") for turns in (20, 2000)]
            compare("A conversation of 20 and of 2,000 turns", pages)
            print("Their characters:", *(len(page()) for page in pages))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("journals", nargs="+", help="from the smallest")
    with ExitStack() as stack:
        every = [requests(db, stack.enter_context(served(db))) for db in parser.parse_args().journals]
        for name in every[0]:
            compare(name, [one[name] for one in every])
    long_conversation()


if __name__ == "__main__":
    main()
