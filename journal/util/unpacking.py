"""Reads gzip from outside, and refuses a file that swells as no real one does."""

import errno
import gzip
import io
import zlib
from typing import Any

from journal import limits

# What a file, or gzip around one, can raise.
READ_ERRORS = (OSError, EOFError, zlib.error)


def reason(error: Exception) -> str:
    """Return one of the READ_ERRORS in words."""
    return getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"


def is_gzip(stream: io.BufferedReader) -> bool:
    return stream.peek(2).startswith(b"\x1f\x8b")


def gunzipped(stream: io.BufferedReader) -> io.BufferedReader:
    """Return the unpacked stream. Reading it raises OSError as soon as it passes a limit."""
    return io.BufferedReader(_Unpacked(stream), 1 << 16)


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
    def __init__(self, stream: io.BufferedReader) -> None:
        self._packed = _Counted(stream)
        self._gzip = gzip.GzipFile(fileobj=self._packed, mode="rb")
        self._bytes = self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._gzip.read1(len(buffer))
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if self._bytes > max(limits.REQUEST_BYTES, limits.UNPACKED_RATIO * self._packed.count):
            raise _too_large(f"{limits.REQUEST_BYTES >> 20} MiB and {limits.UNPACKED_RATIO} times its size")
        if self._lines > max(limits.UNPACKED_LINES, limits.UNPACKED_LINES_A_BYTE * self._packed.count):
            raise _too_large(f"{limits.UNPACKED_LINES:,} lines and {limits.UNPACKED_LINES_A_BYTE} for each byte of it")
        buffer[: len(data)] = data
        return len(data)


def _too_large(limit: str) -> OSError:
    return OSError(errno.EFBIG, f"the gzip data unpacks past the limit of {limit}; if it is sound, unpack it first")
