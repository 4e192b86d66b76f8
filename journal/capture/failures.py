"""Failed commands: one automatic event for each error, which learns its fix when the command next passes.

Details: "command", "error", "count"; "trying" while the error is open, with what has been done since; and "fix",
which is what "trying" held when the command passed.
"""

from typing import Any, NamedTuple

from journal.capture import shell_errors
from journal.context import Context
from journal.hosts.events import Run
from journal.records import captured, listing, lookup, store, supersede
from journal.records.captured import Place
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.util import times
from journal.util.refs import fingerprint

_LONGEST_COMMAND = 200
_OUTPUT_END = 16_000
# After this long, what is done says little about what fixed an error.
_OPEN_FOR = 6 * times.HOUR
_MAX_OPEN = 5
_STEPS_KEPT = {"files": 6, "commands": 3}
_NOTES_KEPT = 2


class Failure(NamedTuple):
    command: str
    error: str
    status: int | None

    @property
    def name(self) -> str:
        return "error:" + fingerprint(shell_errors.signature(self.command, self.error))


def brief(ctx: Context, command: str) -> str:
    return " ".join(captured.cleaned(ctx, command, _LONGEST_COMMAND).split())


def of_run(ctx: Context, run: Run) -> Failure | None:
    """Return the command's failure, or None if it did not fail."""
    is_uncertain = run.status is None or (run.status == 0 and shell_errors.hides_status(run.command))
    if not (run.status or (is_uncertain and shell_errors.states_an_error(run.output[-_OUTPUT_END:]))):
        return None
    output = captured.cleaned_ends(ctx, run.output, _OUTPUT_END)
    return Failure(brief(ctx, run.command), shell_errors.diagnostic(output), run.status)


def note_run(ctx: Context, run: Run, place: Place) -> None:
    """Store a command's failure, or what its passing says about the open errors."""
    if failure := of_run(ctx, run):
        _log(ctx, failure, place)
    elif errors := _still_open(ctx, place):
        _note_success(ctx, errors, brief(ctx, run.command))


def note_edits(ctx: Context, files: list[str], place: Place) -> None:
    for error in _still_open(ctx, place):
        _note_steps(ctx, error, "files", files)


def _log(ctx: Context, failure: Failure, place: Place) -> None:
    known = captured.find(ctx, failure.name)
    details = dict(known.details) if known else {}
    trying = details["trying"] if known and _is_open(known, place) else {"worktree": place.worktree, "since": place.at}
    details.update(failure._asdict(), count=details.get("count", 0) + 1, trying=trying, conversation=place.conversation)
    captured.put(ctx, "error", failure.name, _text(details), details, place.at)


def _still_open(ctx: Context, place: Place) -> list[Record]:
    """Return the worktree's latest errors whose command has not passed since."""
    recent = captured.newest(ctx, "error", 4 * _MAX_OPEN, place.at - _OPEN_FOR)
    return [error for error in recent if _is_open(error, place)][:_MAX_OPEN]


def _note_success(ctx: Context, errors: list[Record], command: str) -> None:
    passed = shell_errors.normalize_command(command)
    for error in errors:
        failed = shell_errors.normalize_command(error.details["command"])
        if passed == failed or passed.endswith(f" && {failed}"):
            _close(ctx, error, run_first=passed.removesuffix(failed).removesuffix(" && "))
        else:
            _note_steps(ctx, error, "commands", [command])


def notes_on_fix(ctx: Context, error: Record) -> list[Record]:
    """What the agent wrote down while it fixed the error, as far as that still stands."""
    noted = filter(None, (lookup.by_ref(ctx, ref) for ref in error.details.get("fix", {}).get("notes", ())))
    return list(filter(None, (supersede.latest(ctx, record) for record in noted)))


def fix_of(details: Any) -> str:
    """A sentence, or nothing while no fix is known."""
    if "fix" not in details:
        return ""
    fix = details["fix"]
    steps = [f"editing {', '.join(fix['files'])}"] if fix.get("files") else []
    steps += [f"running `{command}`" for command in fix.get("commands", ())]
    passed = f"It passed after {'; '.join(steps)}." if steps else "It passed on a later run, with no change seen."
    return f"{passed} Written meanwhile: {', '.join(fix['notes'])}." if fix.get("notes") else passed


def _is_open(error: Record, place: Place) -> bool:
    is_here = error.details.get("trying", {}).get("worktree") == place.worktree
    return bool(is_here) and 0 <= place.at - error.at <= _OPEN_FOR


def _note_steps(ctx: Context, error: Record, kind: str, steps: list[str]) -> None:
    trying = error.details["trying"]
    latest = [*(step for step in trying.get(kind, ()) if step not in steps), *steps][-_STEPS_KEPT[kind] :]
    store.revise(ctx, error, details={**error.details, "trying": {**trying, kind: latest}})


def _close(ctx: Context, error: Record, run_first: str) -> None:
    details = dict(error.details)
    trying = details.pop("trying")
    meanwhile = Filter(homes(ctx), since=trying["since"], automatic=False, statuses=("active",))
    noted = listing.page(ctx, meanwhile._replace(kinds=("lesson",), project=ctx.project), _NOTES_KEPT)
    noted += listing.page(ctx, meanwhile._replace(kinds=("event",), without_types=("checkpoint",)), _NOTES_KEPT)
    fix = {
        "files": trying.get("files"),
        "commands": [*trying.get("commands", ()), *filter(None, [run_first])],
        "notes": [record.ref for record in noted[:_NOTES_KEPT]],
    }
    fix = {kind: steps for kind, steps in fix.items() if steps}
    # A pass with nothing done says less than an earlier fix does.
    details["fix"] = fix or details.get("fix", {})
    store.revise(ctx, error, text=_text(details), details=details)


def _text(details: dict[str, Any]) -> str:
    status = f" with status {details['status']}" if details.get("status") else ""
    repeats = f", {details['count']} times" if details["count"] > 1 else ""
    heading = f"`{details['command']}` failed{status}{repeats}"
    return "\n".join(
        filter(None, (heading + (":" if details.get("error") else "."), details.get("error"), fix_of(details)))
    )
