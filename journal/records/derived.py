"""Tables that only repeat what the records say: whether they still agree, and writing them anew."""

import math

from journal.records import evidence, lookup
from journal.records.model import Record
from journal.records.workspace import Workspace

# What each table should hold.
_CONTENTS = {
    "tallies": "SELECT home, kind, coalesce(type, ''), coalesce(status, ''), count(*) FROM records "
    "WHERE NOT forgotten GROUP BY 1, 2, 3, 4",
    "tags": "SELECT DISTINCT tag.value, records.id FROM records, json_each(tags) AS tag",
    "blockers": "SELECT DISTINCT records.id, ref.value FROM records, json_each(details, '$.after') AS ref",
}
TABLES = (*_CONTENTS, "evidence")
# The least that each counter may be, so that no id is given twice.
_COUNTERS = {
    "record": "SELECT max(id) FROM records",
    "event": "SELECT max(number) FROM records WHERE kind = 'event'",
    "todo": "SELECT max(number) FROM records WHERE kind = 'todo'",
}


def disagreements(ws: Workspace) -> list[str]:
    found = [
        f"the table '{table}' disagrees with the records"
        for table, truth in _CONTENTS.items()
        if ws.db.value(f"{truth} EXCEPT SELECT * FROM {table} LIMIT 1") is not None
        or ws.db.value(f"SELECT * FROM {table} EXCEPT {truth} LIMIT 1") is not None
    ]
    found += [f"the counter '{name}' is behind" for name, least in _least_counts(ws) if ws.counters[name] < least]
    return found + [
        f"the trust of {lesson.ref} disagrees with its outcomes"
        for lesson in _lessons(ws)
        if not _is_scored(ws, lesson)
    ]


def rewrite(ws: Workspace) -> None:
    with ws.db.write():
        for table, truth in _CONTENTS.items():
            ws.db.execute(f"DELETE FROM {table}")
            ws.db.execute(f"INSERT INTO {table} {truth}")
        for name, least in _least_counts(ws):
            ws.counters[name] = max(ws.counters[name], least)
        for lesson in _lessons(ws):
            score = evidence.recount(ws.db, lesson).score
            ws.db.execute("UPDATE records SET score = ? WHERE id = ?", (score, lesson.id))


def _least_counts(ws: Workspace) -> list[tuple[str, int]]:
    return [(name, ws.db.value(query) or 0) for name, query in _COUNTERS.items()]


def _lessons(ws: Workspace) -> list[Record]:
    return lookup.select(ws, "WHERE kind = 'lesson'")


def _is_scored(ws: Workspace, lesson: Record) -> bool:
    stored = evidence.of(ws.db, lesson)
    return list(stored[:3]) == evidence.counted(ws.db, lesson) and math.isclose(lesson.score or 0, stored.score)
