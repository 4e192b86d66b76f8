"""A lesson's outcomes, counted, and the thresholds that turn its score into a label.

An outcome judges one wording, so rewritten advice starts afresh.
"""

import zlib
from collections.abc import Iterable, Sequence

from journal.errors import InvalidArgument
from journal.records.filters import Filter
from journal.records.model import Record, given
from journal.records.trust import RESULTS, Evidence, Thresholds
from journal.storage.database import Database


def advice_digest(text: str) -> int:
    """Return a checksum that is the same for wordings that differ only in case, spacing or a final full stop."""
    return zlib.crc32(wording(given(text)).encode())


def wording(text: str) -> str:
    """Return the text in lower case, with single spaces and no final full stop."""
    return " ".join(text.lower().split()).rstrip(".!")


def of(db: Database, lesson: Record) -> Evidence:
    """Return the lesson's stored counts of outcomes, with any score that was set directly."""
    rows = db.rows("SELECT successes, failures, neutrals FROM evidence WHERE lesson = ?", (lesson.id,))
    return _evidence(lesson, rows[0] if rows else (0, 0, 0))


def label(db: Database, lesson: Record) -> str:
    """Return the lesson's trust label under its project's thresholds."""
    return of(db, lesson).label(thresholds(db, lesson.project))


def judged(lessons: Filter) -> Filter:
    """Narrow a filter to the lessons whose label can be other than "unproven"."""
    was_set = "coalesce(json_extract(details, '$.set_score'), json_extract(details, '$.set_label')) NOTNULL"
    return lessons.where(f"records.id IN (SELECT lesson FROM evidence) OR {was_set}")


def thresholds(db: Database, project: int) -> Thresholds:
    """Return the scores at which the project's lessons count as high and as low."""
    rows = db.rows("SELECT high, low FROM projects WHERE id = ? AND tuned IS NOT NULL", (project,))
    return Thresholds(*rows[0]) if rows else Thresholds()


def set_thresholds(db: Database, project: int, tuned: Thresholds, now: int) -> None:
    if tuned.low >= tuned.high:
        raise InvalidArgument(f"the low threshold ({tuned.low:g}) must be below the high one ({tuned.high:g})")
    db.execute(
        "UPDATE projects SET high = ?, low = ?, tuned = max(?, coalesce(tuned + 1, 0)) WHERE id = ?",
        (*tuned, now, project),
    )


def put_thresholds(db: Database, project: int, tuned: int, high: float | None, low: float | None) -> None:
    """Set thresholds and their time as they are, for a merge that has settled both."""
    db.execute("UPDATE projects SET tuned = ?, high = ?, low = ? WHERE id = ?", (tuned, high, low, project))


def add(db: Database, lesson: Record, uid: str, result: str, at: int, advice: int | None = None) -> bool:
    """Store an outcome, unless the lesson has it already. `advice` defaults to the present wording."""
    present = advice_digest(lesson.text)
    advice = present if advice is None else advice
    if not db.execute(
        "INSERT OR IGNORE INTO outcomes VALUES (?, ?, ?, ?, ?)", (lesson.id, uid, at, result, advice)
    ).rowcount:
        return False
    if advice == present:
        before = of(db, lesson)
        counts = [count + (name == result) for name, count in zip(RESULTS, before[:3], strict=True)]
        db.execute("UPDATE records SET score = ? WHERE id = ?", (_save(db, lesson, counts).score, lesson.id))
    return True


def keep_earlier(db: Database, lesson: Record, uid: str, result: str, at: int, advice: int) -> bool:
    """Put an outcome in the place of a later one with its id. True if it did, and `recount` is then due."""
    replaced = db.execute(
        "UPDATE outcomes SET (at, result, advice) = (?, ?, ?) "
        "WHERE lesson = ? AND uid = ? AND (at, result, advice) > (?, ?, ?)",
        (at, result, advice, lesson.id, uid, at, result, advice),
    )
    return replaced.rowcount > 0


def outcomes_of(db: Database, lesson: Record) -> Iterable[tuple[str, int, str, int]]:
    """Return each outcome's id, time, result and digest of the advice, oldest first."""
    return db.execute("SELECT uid, at, result, advice FROM outcomes WHERE lesson = ? ORDER BY at, uid", (lesson.id,))


def recount(db: Database, lesson: Record) -> Evidence:
    """Count the lesson's outcomes again, and store and return the result."""
    return _save(db, lesson, counted(db, lesson))


def counted(db: Database, lesson: Record) -> list[int]:
    """Return the successes, failures and neutrals of its present wording, from the outcomes themselves."""
    counts: dict[str, int] = dict(
        db.rows(
            "SELECT result, count(*) FROM outcomes WHERE lesson = ? AND advice = ? GROUP BY result",
            (lesson.id, advice_digest(lesson.text)),
        )
    )
    return [counts.get(result, 0) for result in RESULTS]


def _save(db: Database, lesson: Record, counts: list[int]) -> Evidence:
    db.execute("REPLACE INTO evidence VALUES (?, ?, ?, ?)", (lesson.id, *counts))
    return _evidence(lesson, counts)


def _evidence(lesson: Record, counts: Sequence[int]) -> Evidence:
    details = lesson.lesson_details
    return Evidence._make((*counts, details.get("set_score"), details.get("set_label")))
