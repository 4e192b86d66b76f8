"""journal log, session, remember, learn, outcome and save"""

import argparse

from journal import limits
from journal.cli import AddCommand, inputs, layout, output, render
from journal.cli.commands import common, lists
from journal.cli.layout import Span
from journal.errors import InvalidArgument, short_repr, suggestion
from journal.operations import reading
from journal.records.events import MEANINGFUL_TYPES
from journal.records.model import STATUSES
from journal.text.display import counted
from journal.util import times
from journal.util.jsonio import Json


def register(add: AddCommand) -> None:
    examples = (
        'journal log --type decision "Sign with RS256"\n'
        "journal log -t decision --replaces e-4k9x Sign with EdDSA: smaller keys\n"
        "pytest 2>&1 | tail -20 | journal log --type failure\njournal log -n 20 --type decision"
    )
    command = add("log", "Record a decision, failure, checkpoint or note", _log, examples)
    inputs.add_text(command, "WORD", "what happened")
    command.add_argument("-t", "--type", help=f"{', '.join(MEANINGFUL_TYPES)} (the default), or your own")
    inputs.add_session(command, "the session, created if new (default: the current one)")
    _add_context(command, "event")
    command.add_argument("--author", metavar="NAME", help="who said or did it")
    command.add_argument(
        "--at", type=times.local_date, metavar="TIME", help="when it happened, in ISO 8601 (default: now)"
    )
    command.add_argument(
        "-n", "--limit", type=int, metavar="N", help="list the latest N events; so does a bare `log` on a terminal"
    )
    inputs.add_period(command)

    examples = 'journal session auth --goal "Move to signed tokens"\njournal session auth --status completed'
    command = add("session", "Start, switch to or close a session, or list them", _session, examples)
    command.add_argument("name", nargs="?", metavar="NAME", help="the session; with none, they are listed")
    command.add_argument("--goal", metavar="TEXT", help="what it is for")
    command.add_argument("--status", help=", ".join(STATUSES["session"]))
    command = add("session list", "List the sessions", _sessions, "journal session list --status active")
    lists.add_options(command, ", ".join(STATUSES["session"]))

    examples = 'journal remember test-command "pytest -q"\njournal remember editor vim --scope global'
    command = add("remember", "Keep a small fact under a key", _remember, examples)
    command.add_argument("key", metavar="KEY", help="the same key overwrites")
    inputs.add_text(command, "WORD", "the value")
    command.add_argument("--scope", help="project (the default), or global to show it in every project")

    examples = (
        'journal learn "Run the migrations first" --when "tests fail on a fresh clone"\n'
        'journal learn "Run make seed first" --replaces l-4k9x'
    )
    command = add("learn", "Keep advice worth reusing, or correct it", _learn, examples)
    inputs.add_text(command, "WORD", "the advice")
    command.add_argument("-w", "--when", metavar="TEXT", help="when it applies (default: as the lesson it replaces)")
    command.add_argument("--scope", help="project or global (default: project if it names files or code)")
    _add_context(command, "lesson")

    examples = "journal outcome success\njournal outcome failure l-4k9x"
    command = add("outcome", "Say how a task went, so lessons earn or lose trust", _outcome, examples)
    command.add_argument("result", metavar="RESULT", help="success, failure or neutral")
    command.add_argument("refs", nargs="*", metavar="REF", help="lessons (default: those shown since the last outcome)")

    examples = 'make 2>&1 | journal save build-log\njournal save spec docs/spec.md --title "Token format"'
    command = add("save", "Keep a long text, searchable, under a name", _save, examples)
    command.add_argument("name", metavar="NAME", help="the same name overwrites")
    command.add_argument("file", nargs="?", metavar="FILE", help="the file to save (default: read stdin)")
    command.add_argument("--title", metavar="TEXT", help="what it is")
    inputs.add_tags(command)


def _add_context(command: argparse.ArgumentParser, kind: str) -> None:
    inputs.add_tags(command)
    command.add_argument("--file", dest="files", action="append", metavar="PATH", help="a file it concerns; repeat")
    command.add_argument("--replaces", metavar="REF", help=f"the {kind} that this one supersedes")


def _log(options: argparse.Namespace) -> int:
    writes = options.words or options.files or options.replaces or options.author or options.at
    reads = [option for option in ("limit", "since", "until") if getattr(options, option) is not None]
    if writes and reads:
        option = "-n" if "limit" in reads else f"--{reads[0]}"
        raise InvalidArgument(f"{option} lists events, so it goes with nothing to log")
    if not writes and (reads or not inputs.stdin_is_piped()):
        return lists.show_list(options, "event", "No events")
    text = inputs.text(options.words, "the text to log", otherwise=". To see the latest events: journal log -n 20")
    result = common.call_once("journal_log", options, text=text)
    if options.type and options.type.lower() not in MEANINGFUL_TYPES:
        _warn_if_mistyped(options.type)
    common.confirm(options, result, "Logged", f" in session {result['session']}")
    for other in () if options.json else result.get("similar", ()):
        relation = "May contradict" if other["relation"] == "contradiction" else "Similar"
        output.warn(f"{relation}: {other['ref']} {layout.one_line(other['excerpt'])}")
    return 0


def _warn_if_mistyped(own_type: str) -> None:
    """Warn of a type that looks like `decision` or `failure`, since it would miss its section of the digest."""
    if hint := suggestion(own_type, MEANINGFUL_TYPES):
        output.warn(f"Logged with {short_repr(own_type)} as a type of your own.{hint}")


def _session(options: argparse.Namespace) -> int:
    if options.name is None:
        if options.goal is not None:
            raise InvalidArgument("--goal needs the session's name: journal session NAME --goal TEXT")
        return _sessions(options)
    with common.opened(options) as ctx:
        is_new = reading.lacks_session(ctx, options.name)
        result = common.call(ctx, "journal_session", options)
    if is_new and result["status"] != "active" and options.goal is None:
        output.warn(
            f"There was no session {short_repr(result['name'])}, so this is a new one; 'journal session' lists them."
        )
    return common.confirm(
        options, result, "New session" if is_new else "Session", f" {result['name']} is {result['status']}"
    )


def _sessions(options: argparse.Namespace) -> int:
    return lists.show_list(options, "session", "No sessions")


def _remember(options: argparse.Namespace) -> int:
    result = common.call_once("journal_remember", options, text=inputs.text(options.words, "the value"))
    return common.confirm(options, result, "Remembered", f" as {options.key}")


def _learn(options: argparse.Namespace) -> int:
    if not options.when and not options.replaces:
        raise InvalidArgument("say when the advice applies, with --when TEXT")
    text = inputs.text(options.words, "the advice")
    with common.opened(options) as ctx:
        when = options.when or reading.get(ctx, options.replaces, "lesson").title
        result = common.call(ctx, "journal_learn", options, text=text, when=when)
    reach = " for every project" if result["scope"] == "global" else " for this project"
    common.confirm(options, result, "Already known as" if result.get("existing") else "Learned", reach)
    for other in () if options.json else result["similar"]:
        output.warn(f"Similar: {other['ref']} {layout.one_line(render.advice(other))}")
    return 0


def _outcome(options: argparse.Namespace) -> int:
    def show(result: Json) -> None:
        layout.table(
            [
                [Span(lesson["ref"], "yellow"), render.labelled(lesson["label"]), Span(f"{lesson['score']:.2f}")]
                for lesson in result["lessons"]
            ]
        )
        if not result["lessons"]:
            output.warn("No lesson was shown since the last outcome, so none was judged. Name them by their refs.")
        if "cut" in result:
            output.warn(result["cut"])

    return common.answer(options, common.call_once("journal_outcome", options), show)


def _save(options: argparse.Namespace) -> int:
    if options.file not in (None, "-"):
        result = common.call_once("journal_save", options, path=options.file)
    else:
        text = inputs.read_stdin(limits.DOCUMENT) if options.file or inputs.stdin_is_piped() else ""
        if not text.strip():
            raise InvalidArgument("there is nothing to save: name a file, or pipe text in")
        result = common.call_once("journal_save", options, text=text)
    return common.confirm(options, result, "Saved", f" as {options.name}: {counted(result['size'], 'character')}")
