"""journal why"""

import argparse
import textwrap

from journal.cli import AddCommand, layout, output, render
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.operations.why import has_backfill
from journal.tools.why_reply import why_reply
from journal.util.jsonio import Json

_INDENT = "    "
_SAID = 300


def register(add: AddCommand) -> None:
    examples = "journal why src/auth.py\njournal why src/auth.py:42\njournal why HEAD~2"
    command = add("why", "Show what lies behind a file, a line or a commit", _why, examples)
    command.add_argument("path", metavar="PATH[:LINE]|COMMIT", help="a file or folder, a line of a file, or a commit")
    command.add_argument("-n", "--limit", type=int, default=5, metavar="N", help="how many of each sort (default: 5)")


def _why(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        reply: Json = dict(why_reply(ctx, options.path, options.limit))
        advice = "" if has_backfill(ctx) else " 'journal backfill' takes in the project's past conversations."
    return common.answer(options, reply, lambda _: _show(reply, advice))


def _show(reply: Json, advice: str) -> None:
    for warning in reply["warnings"]:
        output.warn(f"warning: {warning}")
    if reply["line"] and not reply["commits"]:
        output.warn("That line is not committed yet.")
    sections = {
        "Written down": [_record(record) for record in reply["records"]],
        "Exchanges": [_exchange(exchange) for exchange in reply["exchanges"]],
        "Commits": [_commit(commit) for commit in reply["commits"]],
    }
    # Where one commit was asked about, it says what the rest explains.
    order = sections if reply["path"] and not reply["line"] else ("Commits", "Written down", "Exchanges")
    lines: list[list[Span]] = []
    for heading in filter(sections.get, order):
        lines += [[], [Span(heading, "bold")], *(line for entry in sections[heading] for line in entry)]
    layout.lines(lines[1:])
    if not (reply["records"] or reply["exchanges"]):
        found = "No conversation or written record adds to that." if lines else "The journal has nothing on it."
        output.warn(found + advice)


def _record(record: Json) -> list[list[Span]]:
    text = render.advice(record) if record["kind"] == "lesson" else record["excerpt"]
    return _entry(record["ref"], [record.get("type") or record["kind"], *render.remarks(record)], record["at"], text)


def _exchange(exchange: Json) -> list[list[Span]]:
    parts = (("User", exchange["request"]), ("Agent", exchange["answer"]))
    said = (f"{who}: {layout.clipped(layout.one_line(text), _SAID)}" for who, text in parts if text)
    return _entry(exchange["ref"], [exchange["conversation"].partition(":")[0]], exchange["at"], *said)


def _commit(commit: Json) -> list[list[Span]]:
    subject, _, body = commit["message"].partition("\n")
    said = (subject, layout.clipped(layout.one_line(body), _SAID))
    return _entry(commit["commit"][:12], [commit["author"]], commit["at"], *said)


def _entry(name: str, about: list[str], at: str, *paragraphs: str) -> list[list[Span]]:
    """Return a heading line and the paragraphs below it, which only a terminal gets wrapped."""
    lines = [line for text in paragraphs if (line := layout.one_line(text))]
    if layout.on_terminal():
        lines = [part for line in lines for part in textwrap.wrap(line, max(layout.columns() - len(_INDENT), 20))]
    heading = [Span(name, "yellow"), Span(f"  {layout.one_line(' · '.join([layout.when(at), *about]))}", "dim")]
    return [heading, *([Span(_INDENT + line)] for line in lines)]
