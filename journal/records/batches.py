"""Long runs of writes, in transactions so short that other writers hardly notice."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from journal.context import Context, Progress

Item = TypeVar("Item")

_SECONDS = 0.2
_MAX_ITEMS = 1000
_MAX_CHARACTERS = 1_000_000


def write_each(
    ctx: Context,
    items: Iterable[Item],
    write: Callable[[Item], None],
    progress: Progress | None = None,
    size_of: Callable[[Item], int] = lambda _: 0,
) -> None:
    """Call `write` on each item, in short transactions or in the caller's own.

    Items are drawn between transactions, so a slow pipe or a large text to unpack keeps nobody waiting. `size_of` gives
    an item's characters, by which only a few large ones are held at once.
    """
    upcoming, waiting, done = iter(items), deque[Item](), 0
    while True:
        deadline, held = time.monotonic() + _SECONDS, 0
        for item in upcoming:
            waiting.append(item)
            held += size_of(item)
            if len(waiting) >= _MAX_ITEMS or held >= _MAX_CHARACTERS or time.monotonic() > deadline:
                break
        if not waiting:
            return
        while waiting:
            with ctx.db.write():
                deadline = time.monotonic() + _SECONDS
                while waiting:
                    write(waiting.popleft())
                    done += 1
                    if time.monotonic() > deadline:
                        break
            if progress:
                progress(done, 0)
