"""Checks a journal and its surroundings, and repairs what is derived."""

import os
import sqlite3
import sys
from typing import NamedTuple

from journal import doctor
from journal.context import Context, Progress
from journal.doctor import Check
from journal.errors import InvalidArgument
from journal.storage import maintenance


class Diagnosis(NamedTuple):
    """What the checks found. `ok` is false if any found damage; a warning is not damage."""

    database: str
    ok: bool
    repaired: bool
    checks: list[Check]


def diagnose(ctx: Context, *, repair: bool = False, progress: Progress | None = None) -> Diagnosis:
    """Run every check. `repair` first rebuilds the index and all else that is derived from the records."""
    if ctx.db.writing:
        raise InvalidArgument("the checks cannot be part of a transaction")
    exists = ctx.db.exists
    if exists:
        checks = doctor.examine(ctx, repair=repair, progress=progress)
    else:
        checks = [Check("file", "ok", "there is none yet; the first write creates it")]
    checks += [*_privacy(ctx.db.path), _sqlite()]
    ok = all(check.status != "damaged" for check in checks)
    return Diagnosis(ctx.db.path, ok, repair and exists and ok, checks)


def _privacy(path: str) -> list[Check]:
    if sys.platform != "win32" and os.path.isfile(path) and os.stat(path).st_mode & 0o044:
        return [Check("privacy", "warning", "other users may read the file; `chmod 600` stops that")]
    return []


def _sqlite() -> Check:
    race = "; the journal's own lock guards against its WAL-reset race" if maintenance.has_wal_race() else ""
    return Check("sqlite", "ok", f"SQLite {sqlite3.sqlite_version}{race}")
