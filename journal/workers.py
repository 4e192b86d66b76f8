"""Runs work that only reads the journal in other processes, so that a long job can use more than one core.

They are plain subprocesses: `multiprocessing` would either fork a program that has threads, or import its main module.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, cycle
from queue import Queue
from threading import Thread
from typing import IO, Any, TypeVar

from journal.context import Context
from journal.errors import Fault

Item = TypeVar("Item")
Result = TypeVar("Result")

_START = "import sys; sys.path[:] = sys.argv[1:]; from journal.workers import serve; serve()"
# How many results a worker may be ahead of their use.
_AHEAD = 100


@contextmanager
def results(
    ctx: Context, job: Callable[[Context, Item], Iterable[Result]], items: Sequence[Item], processes: int
) -> Iterator[Iterator[Result]]:
    """Give all that `job` yields for each item, in order. It and its values must be fit to pickle.

    This process does the work itself if `processes` is 0, or if no other could help or would see the same journal.
    """
    if not processes or (os.cpu_count() or 1) < 2 or ctx.db.in_transaction or not os.path.isfile(ctx.db.path):
        yield chain.from_iterable(job(ctx, item) for item in items)
        return
    opening = (ctx.db.path, ctx.given_project, ctx.folder, ctx.db.read_only, ctx.settings)
    with ExitStack() as stack:
        outputs = []
        for number in range(processes):
            command = [sys.executable, "-I", "-c", _START, *sys.path]
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(worker)
            stack.callback(worker.kill)
            assert worker.stdin and worker.stdout
            with worker.stdin:
                pickle.dump((opening, job, items[number::processes]), worker.stdin)
            outputs.append(worker.stdout)
        yield chain.from_iterable(_received(output) for _, output in zip(items, cycle(outputs), strict=False))


def _received(output: IO[bytes]) -> Iterator[Any]:
    """Yield a worker's results for its next item."""
    while True:
        try:
            kind, value = pickle.load(output)
        except (EOFError, pickle.UnpicklingError):
            raise Fault("a helper process was ended, so the work stopped; run it again to go on") from None
        if kind == "error":
            raise value
        if kind == "end":
            return
        yield value


def serve() -> None:
    """Do the job that comes on stdin. A thread writes the results, so that a full pipe does not stop the work."""
    (path, project, folder, read_only, settings), job, items = pickle.load(sys.stdin.buffer)
    ready: Queue[bytes] = Queue(_AHEAD)

    def send() -> None:
        try:
            for message in iter(ready.get, b""):
                sys.stdout.buffer.write(message)
                sys.stdout.buffer.flush()
        finally:
            os._exit(0)  # also when the reader is gone

    Thread(target=send).start()
    try:
        ctx = Context(path, project=project, folder=folder, read_only=read_only)
        ctx.settings = settings
        for item in items:
            for result in job(ctx, item):
                ready.put(pickle.dumps(("result", result)))
            ready.put(pickle.dumps(("end", None)))
    except Exception as error:
        ready.put(pickle.dumps(("error", error)))
    finally:
        ready.put(b"")
