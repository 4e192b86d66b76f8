"""The one full-text index, over passages of every kind of record.

A passage keeps the terms that it was indexed under. Ranking reads them without cutting the text again, and any
version of the journal can take a passage out exactly, whichever tokenizer put it in.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import inf, log2

from journal.storage.database import Counters, Database
from journal.storage.packing import pack_terms
from journal.text import words

# A passage's id ends in a class of its length, so that a bare list of matches can be ranked.
LENGTH_BITS = 5
_CLASSES_PER_DOUBLING = 3
CLASS_LENGTHS = [2 ** (step / _CLASSES_PER_DOUBLING) for step in range(1 << LENGTH_BITS)]
_COMPRESS_ABOVE = 1500
_BATCH = 5000
_SAMPLE = 400


def facet(letter: str, value: str) -> str:
    """Return a term that no text can produce, by which a filter narrows the matches inside the index."""
    return f"@{letter}{zlib.crc32(value.encode()) & 0xFFFFFF:x}"


def fts_phrase(terms: str) -> str:
    """Return terms in a row, as an FTS5 expression. Terms hold no quotes."""
    return f'"{terms}"'


def any_of(terms: Iterable[str]) -> str:
    """Return an FTS5 expression that matches any of the terms."""
    return " OR ".join(map(fts_phrase, terms))


@lru_cache(maxsize=1024)
def _length_class(length: int) -> int:
    return min(round(log2(length) * _CLASSES_PER_DOUBLING), len(CLASS_LENGTHS) - 1)


class _Pending:
    """The indexing that a transaction has put off."""

    def __init__(self) -> None:
        # Each passage's terms, record, start and size, and the size of the whole text if it has several.
        self.passages: list[tuple[str, int, int, int, int]] = []
        self.before_reading: Callable[[], None] | None = None


class Index:
    """Adds, removes and finds passages. What it has queued belongs to the transaction."""

    def __init__(self, db: Database, counters: Counters) -> None:
        self._db = db
        self._counters = counters

    @property
    def passage_count(self) -> int:
        self._make_current()
        return self._counters["passages"]

    @property
    def mean_length(self) -> float:
        self._make_current()
        return max(self._counters["terms"] / max(self._counters["passages"], 1), 1.0)

    def add(self, record: int, whole: int, passages: Iterable[tuple[int, int, str]]) -> None:
        """Queue a record's passages, given the size of its whole text and each passage's start, size and terms.

        They are written in batches, which FTS5 needs to be quick.
        """
        waiting = self._db.state(_Pending).passages
        self._db.before_commit(self.flush)
        for start, size, terms in passages:
            waiting.append((terms, record, start, size, 0 if size == whole else whole))
            if len(waiting) >= (_BATCH if size == whole else _BATCH // 10):
                self.flush()

    def flush(self) -> None:
        """Write the queued passages."""
        waiting = self._db.state(_Pending).passages
        if not waiting:
            return
        counters, db = self._counters, self._db
        first = counters["last passage"] + 1
        rows, postings, term_count = [], [], 0
        for serial, (terms, record, start, size, whole) in enumerate(waiting, first):
            length = terms.count(" ") + 1
            passage = serial << LENGTH_BITS | _length_class(length)
            stored = pack_terms(terms, long=size > _COMPRESS_ABOVE)
            rows.append((passage, record, start, size, whole, stored))
            postings.append((passage, terms))
            term_count += length
        waiting.clear()
        db.execute_many("INSERT INTO passages VALUES (?, ?, ?, ?, nullif(?, 0), ?)", rows)
        db.execute_many("INSERT INTO postings (rowid, terms) VALUES (?, ?)", postings)
        counters["last passage"] += len(rows)
        counters["passages"] += len(rows)
        counters["terms"] += term_count
        if first == 1 and not counters["tokenizer"]:
            counters["tokenizer"] = words.TOKENIZER_VERSION
        if counters["tokenizer"] != words.TOKENIZER_VERSION:
            # Not the index's own tokenizer: the newer of the two versions will index these again.
            db.execute_many("INSERT OR IGNORE INTO unindexed VALUES (?)", [(row[1],) for row in rows])

    def before_reading(self, finish: Callable[[], None]) -> None:
        """Run `finish`, which does indexing that was put off, if this same transaction reads the index."""
        self._db.state(_Pending).before_reading = finish

    def _make_current(self) -> None:
        pending = self._db.state(_Pending)
        if finish := pending.before_reading:
            pending.before_reading = None
            finish()
        self.flush()

    def remove(self, records: list[int], max_terms: float = inf) -> bool:
        """Take out the records' passages. False if it stopped early, on reaching `max_terms`."""
        waiting, gone = self._db.state(_Pending).passages, set(records)
        waiting[:] = [passage for passage in waiting if passage[1] not in gone]
        query = "SELECT id FROM passages WHERE record IN (SELECT value FROM json_each(?)) ORDER BY id"
        term_count = 0
        for passage in self._db.column(query, (json.dumps(records),)):
            if term_count >= max_terms:
                return False
            terms = self._db.value("SELECT unpack_terms(terms) FROM passages WHERE id = ?", (passage,))
            self._db.execute("INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?, ?)", (passage, terms))
            self._db.execute("DELETE FROM passages WHERE id = ?", (passage,))
            length = terms.count(" ") + 1
            self._counters["passages"] -= 1
            self._counters["terms"] -= length
            term_count += length
        return True

    def clear(self) -> None:
        self._db.state(_Pending).passages.clear()
        self._db.execute("INSERT INTO postings (postings) VALUES ('delete-all')")
        self._db.execute("DELETE FROM passages")
        self._db.execute("DELETE FROM unfinished")
        for name in ("last passage", "passages", "terms"):
            self._counters[name] = 0

    def matches(self, expression: str, limit: int = -1, between: tuple[int, int] | None = None) -> list[int]:
        """Return the passages that match an FTS5 expression, of all or of a range of ids; past `limit`, the newest."""
        self._make_current()
        more = "AND rowid BETWEEN ? AND ? " * bool(between) + "ORDER BY rowid DESC" * (limit >= 0)
        found = self._db.value(
            f"SELECT group_concat(rowid) FROM (SELECT rowid FROM postings WHERE postings MATCH ? {more} LIMIT ?)",
            (expression, *(between or ()), limit),
        )
        passages: list[int] = json.loads(f"[{found or ''}]")
        return passages

    def frequency(self, expression: str) -> int:
        """Return how many passages match: exact when few do, else estimated from both ends of the journal."""
        total = self.passage_count
        sample = "SELECT count(*), min(rowid), max(rowid) FROM (SELECT rowid FROM postings WHERE postings MATCH ?"
        count, first, early_end = self._db.rows(f"{sample} LIMIT {_SAMPLE})", (expression,))[0]
        if count < _SAMPLE:
            return int(count)
        count, late_start, last = self._db.rows(
            f"{sample} AND rowid > ? ORDER BY rowid DESC LIMIT {_SAMPLE})", (expression, early_end)
        )[0]
        if count < _SAMPLE:
            return int(_SAMPLE + count)
        density = 2 * _SAMPLE / (early_end - first + last - late_start)
        return min(round(density * (last - first)), total)

    def term_from(self, start: str) -> str | None:
        """Return the first indexed term that is not before `start`."""
        self._make_current()
        term: str | None = self._db.value("SELECT term FROM vocabulary WHERE term >= ? LIMIT 1", (start,))
        return term
