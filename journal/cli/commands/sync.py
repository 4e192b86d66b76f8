"""journal sync and its actions"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing

from journal import settings
from journal.cli import AddCommand, layout, output
from journal.cli.commands import common
from journal.operations import syncing
from journal.sync import status
from journal.sync.status import Behind
from journal.team.shared import TeamContext
from journal.text.display import counted, first_few
from journal.util.jsonio import Json

_MAX_NAMED = 20


def register(add: AddCommand) -> None:
    examples = "journal sync init git@example.com:me/journal.git\njournal sync\njournal sync status"
    command = add("sync", "Keep one journal on all your machines, through a git remote", _sync, examples)
    command.add_argument(
        "--allow", action="append", metavar="REF", help="send this record, though it seems to hold a credential"
    )
    command.add_argument("--background", type=float, metavar="SECONDS", help="wait, then sync as hooks do, in silence")
    command.add_argument("--folder", help=argparse.SUPPRESS)  # where that hook ran

    summary = "Name the remote, and say what the first sync will send"
    command = add("sync init", summary, _init, "journal sync init git@example.com:me/journal.git --conversations")
    command.add_argument("remote", metavar="REMOTE", help="the URL or folder of a private git repository")
    command.add_argument("--conversations", action="store_true", help="send what was captured too, such as prompts")
    command.add_argument("--all-projects", action="store_true", help="send later projects too, without naming them")

    add("sync status", "Show the last success and failure, and what waits", _status, "journal sync status --json")
    add("sync off", "Stop syncing; the records stay, here and in the remote", _off, "journal sync off")


def _init(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx, output.progress("Counting") as progress:
        plan = syncing.init(
            ctx,
            options.remote,
            conversations=options.conversations,
            all_projects=options.all_projects,
            interactive=_is_attended(),
            progress=progress,
        )

    def show(_: Json) -> None:
        _show_plan(plan, "The first sync will send to")
        if plan.current:
            output.say(f"What you write here, in {plan.current}, will go too.")
        if options.all_projects:
            output.say("So will every later project, unless it is off.")
        else:
            output.say("Any other project stays here until you run `journal sync` in it.")
        _show_held(plan.outgoing.held)
        _show_behind(plan.behind)
        if not options.conversations:
            output.say("Conversations stay here, so your other machines will lack what was only said in chat.")
            output.say("To send them too, run this again with --conversations.")
        output.say("Nothing has been sent. `journal sync` does that, and so do hooks from now on.")

    result = {"remote": plan.remote, **plan.outgoing._asdict(), "warnings": plan.warnings, "behind": plan.behind}
    return common.answer(options, result, show)


def _sync(options: argparse.Namespace) -> int:
    if options.background is not None:
        later = TeamContext(options.db, project=options.project, folder=options.folder, read_only=options.read_only)
        with closing(later):
            syncing.sync_later(later, options.background)
        return 0
    with common.opened(options) as ctx, output.progress("Syncing") as progress, common.cleanup_on_termination():
        result = syncing.sync(
            ctx,
            allow=options.allow or (),
            interactive=_is_attended(),
            before_first_push=None if options.json else lambda plan: _show_plan(plan, "Sending to"),
            progress=progress,
        )

    def show(_: Json) -> None:
        added = counted(sum(result.added.values()), "new record")
        output.say(f"Took in {added} and {counted(result.updated, 'change')}, and sent {result.sent:,}.")
        if result.joined:
            output.say(f"The project {result.joined} is synced from now on.")
        if result.snapshot:
            output.say("Replaced the remote's history with one snapshot, which holds nothing that was purged.")
        _show_held(result.held)
        _show_behind(result.behind)
        for warning in result.warnings:
            output.warn(f"warning: {warning}")
        for error in result.errors:
            output.warn(f"warning: could not take all of {error}")

    return common.answer(options, result, show)


def _status(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        found = status.status(ctx)
    return common.answer(options, found, _show_status)


def _off(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        syncing.stop(ctx)
    if settings.remote():
        output.warn("warning: JOURNAL_REMOTE is set, and syncing goes on until you unset it")
    return common.answer(options, {"remote": None}, lambda _: output.say("This journal has no remote now."))


def _is_attended() -> bool:
    return output.is_terminal(sys.stdin) and output.is_terminal(sys.stderr)


def _show_plan(plan: syncing.SyncPlan, verb: str) -> None:
    going = plan.outgoing
    for warning in plan.warnings:
        output.warn(f"warning: {warning}")
    counts = {**going.written, "captured record": going.captured, "purge": going.purges}
    listed = ", ".join(counted(count, what) for what, count in counts.items() if count)
    output.say(f"{verb} {plan.remote}: {f'{listed}, with their history' if listed else 'nothing so far'}.")
    if going.projects:
        names = first_few(going.projects, _MAX_NAMED)
        output.say(f"They are from {counted(len(going.projects), 'project')}: {names}.")
    output.say("A git server may keep what is sent, even after a purge.")


def _show_held(held: list[str]) -> None:
    if held:
        output.warn(
            f"Held back {counted(len(held), 'record')} that may hold a credential: {first_few(held, _MAX_NAMED)}. "
            "`journal forget --purge REF` erases one, and `journal sync --allow REF` sends it."
        )


def _show_behind(behind: Sequence[Behind]) -> None:
    for one in behind[:_MAX_NAMED]:
        output.say(f"Stays here: {_described(one)}.")
    if behind[_MAX_NAMED:]:
        output.say("`journal sync status` lists the other projects that stay here.")


def _described(behind: Behind) -> str:
    why = "it is off" if behind.is_off else "run `journal sync` in it to send it"
    return f"{behind.project}, with {counted(behind.records, 'unsent record')}; {why}"


def _show_status(found: Json) -> None:
    if found["remote"] is None:
        output.say("Syncing is not set up. `journal sync init REMOTE` does that.")
        return
    rows = [
        ("remote", found["remote"]),
        ("sends", "written and captured records" if found["conversations"] else "written records"),
        ("projects", found["all_projects"] and "all that are not off"),
        ("machine", found["machine"]),
        ("last success", layout.when(found["last_success"]) if found["last_success"] else "never"),
        ("last failure", f"{layout.when(found['last_failure'])}: {found['failure']}" if found["failure"] else "never"),
        ("unsent", found["machine"] and counted(found["unsent"], "record")),
        ("held back", first_few(found["held"], _MAX_NAMED)),
        *(("stays here", _described(Behind(**one))) for one in found["behind"]),
        *(("namesakes", hint) for hint in found["namesakes"]),
        *(("bad file", problem) for problem in found["bad_files"]),
        *(("warning", warning) for warning in found["warnings"]),
    ]
    for name, value in rows:
        if value:
            output.say(f"{name:<14}{layout.one_line(value)}")
