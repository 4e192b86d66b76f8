"""journal doctor"""

import argparse
from contextlib import closing

from journal.backfill import formats
from journal.cli import AddCommand, notices, output
from journal.cli.commands import common
from journal.context import Context
from journal.conversations import capturing
from journal.doctor import Check, Diagnosis, diagnose
from journal.hooks import error_log
from journal.hosts.setup.check import registrations
from journal.team.shared import TeamContext

_MAX_DETAILS = 20


def register(add: AddCommand) -> None:
    command = add(
        "doctor",
        "Check the file, the index, hooks and secrets; exit 1 on damage",
        _doctor,
        "journal doctor\njournal doctor --repair",
    )
    command.add_argument("--repair", action="store_true", help="rebuild the index and all else that is derived")


def _doctor(options: argparse.Namespace) -> int:
    # Not through `open_context`, whose upkeep could write to a damaged file.
    ctx = TeamContext(options.db, project=options.project, read_only=options.read_only)
    with closing(ctx), output.progress("Checking") as progress:
        found = diagnose(ctx, repair=options.repair, progress=progress)
        off = _turned_off(ctx) if found.ok else None
    checks = [*found.checks, _hooks(found.database, off), registrations(), _formats(ctx.clock.now())]
    if options.json:
        output.print_json(common.as_json(found) | {"checks": common.as_json(checks)})
    else:
        output.say(found.database)
        for check in checks:
            _show(check)
        output.say(_verdict(found))
    return 0 if found.ok else 1


def _turned_off(ctx: Context) -> str | None:
    """Say what the hooks leave undone here, if the user has turned any of it off."""
    with ctx.db.read():
        if (mode := capturing.mode(ctx)) != "on":
            return f"in project {ctx.project_name} they {notices.MODES[mode]}; `journal on` ends that"
    return None if ctx.settings.capture else "with JOURNAL_CAPTURE set as it is here, they keep nothing"


def _hooks(path: str, off: str | None) -> Check:
    errors = tuple(error_log.recent(path))
    if problems := [*filter(None, [off]), *["recent errors"] * bool(errors)]:
        return Check("hooks", "warning", "; ".join(problems), errors)
    return Check("hooks", "ok", "no recent errors")


def _formats(now: int) -> Check:
    if problems := formats.check(now):
        return Check("formats", "warning", "some of the hosts' latest transcripts are not understood", tuple(problems))
    return Check("formats", "ok", "no host's latest transcripts look unfamiliar")


def _show(check: Check) -> None:
    output.say(f"  {check.status:<8} {check.name:<8} {check.message}")
    for detail in check.details[:_MAX_DETAILS]:
        output.say(f"{'':<20}{detail}")
    if len(check.details) > _MAX_DETAILS:
        output.say(f"{'':<20}and {len(check.details) - _MAX_DETAILS:,} more; --json lists them all")


def _verdict(found: Diagnosis) -> str:
    if found.ok:
        return "Rebuilt the index. No damage found." if found.repaired else "No damage found."
    if found.is_repairable:
        return "The records are whole. `journal doctor --repair` rebuilds the rest from them."
    return (
        "The file was left as it is. Keep a copy of it, then restore a backup or import an export into a new journal."
    )
