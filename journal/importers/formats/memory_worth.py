"""Reads memory-worth's memory.db."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from journal.errors import InvalidArgument, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, Outcome, each, record
from journal.importers.reader import DatabaseReader, Job
from journal.importers.sqlite_source import Tables
from journal.records import trust
from journal.sync.report import Report
from journal.util import refs

NAME = "memory-worth"


class MemoryWorthReader(DatabaseReader):
    name = label = NAME
    keeps_text = True
    patterns = ("memory.db",)

    def recognises(self, tables: Tables) -> bool:
        return tables.has("memories", "id", "content", "applies_when")

    def take(self, tables: Tables, job: Job) -> None:
        ingest.store_drafts(_drafts(tables, job.report), job)


def _drafts(tables: Tables, report: Report) -> Iterator[Draft]:
    yield from each(tables.rows("sessions"), _session, report)
    reasons, outcomes = _reasons(tables), _outcomes(tables, report)
    yield from each(tables.rows("memories"), partial(_lesson, reasons, outcomes), report)
    for memory, orphans in outcomes.items():
        report.warnings.append(
            f"outcomes left out because their memory {short_repr(memory)} is not there: {len(orphans)}"
        )


def _session(row: Fields) -> Draft:
    """Return a completed session, as it is a past conversation. Waking one resets its start, so that is no id."""
    name, project, metadata = row.required("id"), row.text("project"), row.text("metadata")
    session = record(
        "session",
        name=name,
        status="completed",
        created=row.time("started_at"),
        updated=row.time("last_active_at"),
        details={"metadata": None if metadata == "{}" else metadata},
    )
    return Draft(row, (NAME, project, name), session, project)


def _reasons(tables: Tables) -> dict[str, str]:
    """Return by id why each memory was invalidated, which only its successor's evidence says, or ""."""
    ids, reasons = [], {}
    for row in tables.rows("memories"):
        ids.append(row.text("id"))
        for entry in row.texts("evidence_refs"):
            if entry.startswith("invalidated:"):
                memory, _, reason = entry.removeprefix("invalidated:").partition(":")
                reasons[memory] = reason
    return {memory: reasons.get(memory, "") for memory in ids}


def _outcomes(tables: Tables, report: Report) -> dict[str, list[Outcome]]:
    outcomes = defaultdict(list)
    for row in tables.rows("trust_calibration"):
        with report.attempt(row.where):
            memory, result, at = row.required("memory_id"), row.text("outcome"), row.time("recorded_at")
            if result not in trust.RESULTS:
                raise InvalidArgument(f"{short_repr(result)} is not an outcome")
            outcomes[memory].append(Outcome(refs.derived_id(NAME, memory, row.text("id"), at), result, at))
    return dict(outcomes)


def _lesson(reasons: Mapping[str, str], outcomes: dict[str, list[Outcome]], row: Fields) -> Draft:
    source_id, successor = row.required("id"), row.text("superseded_by")
    lesson = record(
        "lesson",
        text=row.text("content"),
        title=row.text("applies_when"),
        status=row.text("status"),
        tags=row.texts("tags"),
        session=row.text("session_id") or None,
        created=row.time("created_at"),
        updated=row.time("updated_at"),
        details={
            **_trust(row),
            "evidence": list(row.texts("evidence_refs")),
            "reason": reasons.get(source_id) if successor else None,
            # The id stays on record where it cannot be a link.
            "source_successor": successor if successor == source_id or successor not in reasons else None,
        },
    )
    return Draft(
        row,
        (NAME, source_id, lesson.created),
        lesson,
        project=row.text("project"),
        scope=row.text("scope"),
        source_id=source_id,
        successor=successor,
        outcomes=tuple(outcomes.pop(source_id, ())),
    )


def _trust(row: Fields) -> dict[str, object]:
    stored, label = row.number("trust_score"), row.text("trust_label")
    score = None if stored in (None, trust.NEUTRAL_SCORE) else max(0.0, min(1.0, stored or 0.0))
    if score is not None:
        clamped = "" if score == stored else f" became {score:g}, and"
        row.adjustments.append(f"the score {stored:.4g}{clamped} counts as set directly")
    # The original's tuning changes labels and leaves scores alone.
    is_detached = label in trust.LABELS and label != trust.Evidence(set_score=score).label(trust.Thresholds())
    return {"set_score": score, "set_label": label if is_detached else None}
