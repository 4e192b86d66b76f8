"""Someone else's config file: read as it was saved, and written back the same way, whole or not at all."""

import codecs
import os
import stat
from contextlib import suppress

from journal.util.files import open_binary

_MAX_BYTES = 64 * 1024 * 1024
_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))


class Unsafe(Exception):
    """Why a file has to be left alone."""


class ConfigFile:
    def __init__(self, path: str) -> None:
        self._path = path
        # A link stays a link: the file that it points to is the one that changes.
        self._real_path = os.path.realpath(path)
        self._data = self._read()
        data = self._data or b""
        self._mark, self._encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
        try:
            self.text = data.removeprefix(self._mark).decode(self._encoding)
        except UnicodeDecodeError:
            raise Unsafe("it is not UTF-8 or UTF-16 text") from None

    @property
    def is_link(self) -> bool:
        return os.path.islink(self._path)

    def write(self, text: str, *, private: bool) -> None:
        """Replace the file's text. `private` is for a new file: one that exists keeps its permissions and owner."""
        os.makedirs(os.path.dirname(self._real_path), exist_ok=True)
        before = None if self._data is None else os.stat(self._real_path)
        partial = f"{self._real_path}.{os.urandom(4).hex()}.partial"
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private or before else 0o666)
        try:
            with open(descriptor, "wb") as file:
                file.write(self._mark + text.encode(self._encoding))
                file.flush()
                os.fsync(descriptor)
            if before:
                if hasattr(os, "chown"):
                    with suppress(PermissionError):
                        os.chown(partial, before.st_uid, before.st_gid)
                os.chmod(partial, stat.S_IMODE(before.st_mode))
            self._check_still_free()
            os.replace(partial, self._real_path)
        except BaseException:
            os.remove(partial)
            raise

    def delete(self) -> None:
        self._check_still_free()
        os.remove(self._real_path)

    def _check_still_free(self) -> None:
        if self._read() != self._data:
            raise Unsafe("another program changed it just now")
        if self._data is None:
            return
        # Replacing a file needs no right to write to it, so that has to be asked.
        if not (os.stat(self._real_path).st_mode & 0o222 and os.access(self._real_path, os.W_OK)):
            raise Unsafe("it is read-only")

    def _read(self) -> bytes | None:
        try:
            found = os.stat(self._real_path)
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(found.st_mode):
            raise Unsafe("it is not a file")
        if found.st_size > _MAX_BYTES:
            raise Unsafe(f"it is larger than {_MAX_BYTES >> 20} MiB")
        with open_binary(self._real_path) as file:
            return file.read()


def line_ending(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
