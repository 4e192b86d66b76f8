"""Long texts, compressed in chunks of a fixed number of characters so that a page unpacks only its own."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from journal.errors import Damaged, MissingExtra, TooLarge
from journal.storage.database import Database

CHUNK = 65_536
_BROTLI_QUALITY = 5  # the highest settings take a hundred times as long to save a few percent


class Packed(NamedTuple):
    body: str
    chunks: list[tuple[str, bytes]]  # codec and data
    byte_size: int


class Packer:
    """Packs a text that arrives in pieces of any length, holding only the compressed form."""

    def __init__(self, *, compress: bool = True) -> None:
        from hashlib import sha256

        self.size = 0
        self._compress = compress
        self._brotli = _brotli()
        self._digest = sha256(b"%d" % compress)
        self._chunks: list[tuple[str, bytes]] = []
        self._byte_size = 0
        self._rest = ""

    def add(self, piece: str) -> None:
        self.size += len(piece)
        text = self._rest + piece
        whole = len(text) - len(text) % CHUNK
        for start in range(0, whole, CHUNK):
            self._add_chunk(text[start : start + CHUNK])
        self._rest = text[whole:]

    def finish(self) -> Packed:
        if self._rest:
            self._add_chunk(self._rest)
        return Packed(self._digest.hexdigest()[:32], self._chunks, self._byte_size)

    def _add_chunk(self, text: str) -> None:
        data = text.encode()
        self._digest.update(data)
        self._byte_size += len(data)
        if not self._compress:
            self._chunks.append(("none", data))
        elif self._brotli:
            self._chunks.append(("brotli", self._brotli.compress(data, quality=_BROTLI_QUALITY)))
        else:
            self._chunks.append(("zlib", zlib.compress(data)))


def pack(text: str, *, compress: bool = True) -> Packed:
    """Return the text as chunks that are ready to store."""
    packer = Packer(compress=compress)
    packer.add(text)
    return packer.finish()


def save(db: Database, record: int, packed: Packed) -> None:
    """Store a text's chunks for a record."""
    db.execute_many(
        "INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?)",
        ((record, packed.body, position, *chunk) for position, chunk in enumerate(packed.chunks)),
    )


def has(db: Database, record: int, body: str, size: int) -> bool:
    """True if the record has every chunk of a text of this size."""
    count: int = db.value("SELECT count(*) FROM chunks WHERE record = ? AND body = ?", (record, body))
    return count == -(-size // CHUNK)


def stored_size(db: Database, record: int, body: str) -> int:
    """Return the bytes that a text's chunks take in the file."""
    return db.value("SELECT sum(length(data)) FROM chunks WHERE record = ? AND body = ?", (record, body)) or 0


def pieces(db: Database, record: int, body: str, start: int, end: int) -> Iterator[str]:
    """Yield the characters from `start` to `end`, a chunk at a time."""
    for position in range(start // CHUNK, -(-end // CHUNK) if end > start else 0):
        rows = db.rows(
            "SELECT codec, data FROM chunks WHERE record = ? AND body = ? AND position = ?", (record, body, position)
        )
        if not rows:
            raise Damaged(f"{db.path} is damaged: chunk {position} of a document is missing")
        try:
            text = _unpack(*rows[0]).decode()
        except (ValueError, zlib.error, TooLarge) as error:
            raise Damaged(f"{db.path} is damaged: chunk {position} of a document is unreadable") from error
        yield text[max(start - position * CHUNK, 0) : end - position * CHUNK]


def unpack_brotli(data: bytes, max_bytes: int) -> bytes:
    """Return the unpacked data.

    Raises ValueError for data that isn't whole brotli, and TooLarge as soon as it passes the bound.
    """
    brotli = _brotli()
    if brotli is None:
        raise MissingExtra("brotli", "reading text that was compressed with brotli")
    decompressor, unpacked = brotli.Decompressor(), bytearray()
    try:
        while block := decompressor.process(data, output_buffer_limit=1 << 20):
            unpacked += block
            data = b""
            if len(unpacked) > max_bytes:
                raise TooLarge(f"the compressed text unpacks to more than the limit of {max_bytes:,} bytes")
            if decompressor.is_finished():
                break
    except brotli.error as error:
        raise ValueError("the data is not valid brotli") from error
    if not decompressor.is_finished():
        raise ValueError("the brotli data is cut short")
    return bytes(unpacked)


def _unpack(codec: str, data: bytes) -> bytes:
    if codec == "brotli":
        return unpack_brotli(data, 4 * CHUNK)
    return zlib.decompress(data) if codec == "zlib" else data


def _brotli() -> Any:
    try:
        import brotli
    except ImportError:
        return None
    return brotli
