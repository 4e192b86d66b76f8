"""Reads gzip and Zstandard from outside, and refuses a file that swells as no real one does."""

import errno
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from journal import limits
from journal.util.files import find_program

# What a file, or gzip around one, can raise.
READ_ERRORS = (OSError, EOFError, zlib.error)
NO_ZSTD = "unpacking .zst files takes the program zstd, which is not on PATH"
_BUFFER = 1 << 16


def reason(error: Exception) -> str:
    """Return one of the READ_ERRORS in words."""
    return getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"


def is_gzip(stream: io.BufferedReader) -> bool:
    return stream.peek(2).startswith(b"\x1f\x8b")


def gunzipped(stream: io.BufferedReader) -> io.BufferedReader:
    """Return the unpacked stream. Reading it raises OSError as soon as it passes a limit."""
    packed = _Counted(stream)
    unpacked = gzip.GzipFile(fileobj=packed, mode="rb")
    return io.BufferedReader(_Unpacked("gzip", unpacked.read1, lambda: packed.count), _BUFFER)


@contextmanager
def through_zstd(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """Yield a file that nothing has been read from, unpacked by the zstd program, under the limits for gzip."""
    from subprocess import DEVNULL, PIPE, Popen

    try:
        command = [find_program("zstd"), "--decompress", "--stdout"]
    except FileNotFoundError:
        raise OSError(errno.ENOENT, NO_ZSTD) from None
    with Popen(command, bufsize=0, stdin=file, stdout=PIPE, stderr=DEVNULL) as process:

        def read(size: int) -> bytes:
            data: bytes = process.stdout.read(size) if process.stdout else b""
            if not data and process.wait():
                raise OSError(0, "the Zstandard data is damaged; `zstd --test` says how")
            return data

        packed = os.fstat(file.fileno()).st_size
        try:
            yield io.BufferedReader(_Unpacked("Zstandard", read, lambda: packed), _BUFFER)
        finally:
            process.kill()


class _Counted(io.RawIOBase):
    """Counts the bytes that are read, since a pipe cannot tell."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto1(buffer)
        self.count += size
        return size


class _Unpacked(io.RawIOBase):
    def __init__(self, format_: str, read: Callable[[int], bytes], packed: Callable[[], int]) -> None:
        self._format, self._read, self._packed = format_, read, packed
        self._bytes = self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if self._bytes > max(limits.REQUEST_BYTES, limits.UNPACKED_RATIO * self._packed()):
            raise self._too_large(f"{limits.REQUEST_BYTES >> 20} MiB and {limits.UNPACKED_RATIO} times its size")
        if self._lines > max(limits.UNPACKED_LINES, limits.UNPACKED_LINES_A_BYTE * self._packed()):
            raise self._too_large(
                f"{limits.UNPACKED_LINES:,} lines and {limits.UNPACKED_LINES_A_BYTE} for each byte of it"
            )
        buffer[: len(data)] = data
        return len(data)

    def _too_large(self, limit: str) -> OSError:
        reason = f"the {self._format} data unpacks past the limit of {limit}; if it is sound, unpack it first"
        return OSError(errno.EFBIG, reason)
