"""Long runs of writes, in transactions so short that other writers hardly notice."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from journal.records.workspace import Workspace
from journal.transfer.report import Progress

Item = TypeVar("Item")

_SECONDS = 0.2
_MOST_ITEMS = 1000


def write_each(
    ws: Workspace, items: Iterable[Item], write: Callable[[Item], None], progress: Progress | None = None
) -> None:
    """Calls `write` on each item, in a transaction; inside the caller's own, it joins that.

    Items are drawn between transactions, so a slow pipe or a large text to unpack keeps nobody waiting.
    """
    upcoming, waiting, done = iter(items), deque[Item](), 0
    while True:
        # The deadline also bounds memory: large items take long to draw.
        deadline = time.monotonic() + _SECONDS
        for item in upcoming:
            waiting.append(item)
            if len(waiting) >= _MOST_ITEMS or time.monotonic() > deadline:
                break
        if not waiting:
            return
        while waiting:
            with ws.db.write():
                deadline = time.monotonic() + _SECONDS
                while waiting:
                    write(waiting.popleft())
                    done += 1
                    if time.monotonic() > deadline:
                        break
            if progress:
                progress(done, 0)
