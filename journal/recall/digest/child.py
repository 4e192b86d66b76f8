"""Runs a program against a deadline. Loading `subprocess` would add a tenth to the start hook, so only systems
without posix_spawn use it."""

import os
import select
import sys
import time
from contextlib import suppress

_SIGKILL = 9
_PAUSE_SECONDS = 0.0005


def output_of(command: list[str], environment: dict[str, str], deadline: float) -> bytes | None:
    """None if it fails. Raises TimeoutError past the `time.monotonic` deadline, and OSError if it cannot start."""
    if sys.platform == "win32" or not (hasattr(os, "posix_spawnp") and hasattr(select, "poll")):
        return _by_subprocess(command, environment, deadline)
    source, sink = os.pipe()
    with open(source, "rb", buffering=0):
        actions = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 2)]
        try:
            child = os.posix_spawnp(
                command[0], command, environment, file_actions=[(os.POSIX_SPAWN_DUP2, sink, 1), *actions], setpgroup=0
            )
        finally:
            os.close(sink)
        try:
            output, status = _read_all(source, deadline), _status_of(child, deadline)
        except BaseException:
            with suppress(OSError):
                os.killpg(child, _SIGKILL)
                os.waitpid(child, 0)
            raise
    return None if status else output


def _read_all(source: int, deadline: float) -> bytes:
    waiting, chunks = select.poll(), []
    waiting.register(source, select.POLLIN)
    while True:
        if waiting.poll(_seconds_left(deadline) * 1000):
            chunks.append(os.read(source, 1 << 16))
            if not chunks[-1]:
                return b"".join(chunks)


def _status_of(child: int, deadline: float) -> int:
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        time.sleep(min(_PAUSE_SECONDS, _seconds_left(deadline)))
    return ended[1]


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _by_subprocess(command: list[str], environment: dict[str, str], deadline: float) -> bytes | None:
    from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

    left = _seconds_left(deadline)
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=environment) as process:
        try:
            output = process.communicate(timeout=left)[0]
        except TimeoutExpired:
            process.kill()
            raise TimeoutError from None
    return None if process.returncode else output
