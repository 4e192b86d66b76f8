"""journal doctor"""

import argparse
import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from journal.cli import AddCommand, terminal

if TYPE_CHECKING:
    from journal.doctor import Check

_MAX_DETAILS = 20
_REPAIRABLE = ("index", "tables")


def register(add: AddCommand) -> None:
    command = add(
        "doctor",
        "Check the file, the index, hooks and secrets; exit 1 on damage",
        _doctor,
        "journal doctor\njournal doctor --repair",
    )
    command.add_argument("--repair", action="store_true", help="rebuild the index and all else that is derived")


def _doctor(options: argparse.Namespace) -> int:
    from journal import doctor
    from journal.context import Context

    with closing(Context(options.db, read_only=options.read_only)) as ctx, terminal.progress("Checking") as progress:
        path, exists = ctx.db.path, ctx.db.exists
        if exists:
            checks = doctor.examine(ctx, repair=options.repair, progress=progress)
        else:
            checks = [doctor.Check("file", "ok", "there is none yet; the first write creates it")]
    checks += [*_privacy(path), _sqlite(), _hooks(path)]
    damaged = [check.name for check in checks if check.status == "damaged"]
    repaired = options.repair and exists and not damaged
    if options.json:
        described = [check._asdict() for check in checks]
        terminal.print_json({"database": path, "ok": not damaged, "repaired": repaired, "checks": described})
    else:
        terminal.say(path)
        for check in checks:
            _show(check)
        terminal.say(_verdict(damaged, repaired))
    return 1 if damaged else 0


def _privacy(path: str) -> "list[Check]":
    from journal.doctor import Check

    if sys.platform != "win32" and os.path.isfile(path) and os.stat(path).st_mode & 0o044:
        return [Check("privacy", "warning", "other users may read the file; `chmod 600` stops that")]
    return []


def _sqlite() -> "Check":
    import sqlite3

    from journal.doctor import Check
    from journal.storage import maintenance

    race = "; the journal's own lock guards against its WAL-reset race" if maintenance.has_wal_race() else ""
    return Check("sqlite", "ok", f"SQLite {sqlite3.sqlite_version}{race}")


def _hooks(path: str) -> "Check":
    from journal.doctor import Check
    from journal.hooks import error_log

    if errors := error_log.recent(path):
        return Check("hooks", "warning", "recent errors", tuple(errors))
    return Check("hooks", "ok", "no recent errors")


def _show(check: "Check") -> None:
    terminal.say(f"  {check.status:<8} {check.name:<8} {check.message}")
    for detail in check.details[:_MAX_DETAILS]:
        terminal.say(f"{'':<20}{detail}")
    if len(check.details) > _MAX_DETAILS:
        terminal.say(f"{'':<20}and {len(check.details) - _MAX_DETAILS:,} more; --json lists them all")


def _verdict(damaged: list[str], repaired: bool) -> str:
    if not damaged:
        return "Rebuilt the index. No damage found." if repaired else "No damage found."
    if set(damaged) <= set(_REPAIRABLE):
        return "The records are whole. `journal doctor --repair` rebuilds the rest from them."
    return (
        "The file was left as it is. Keep a copy of it, then restore a backup or import an export into a new journal."
    )
