"""journal review"""

import argparse
from itertools import groupby

from journal.cli import AddCommand, layout, output
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.operations import attention, reflecting, review
from journal.operations.public_records import Record
from journal.operations.reading import View
from journal.operations.review import ReviewItem
from journal.text.words import shorten
from journal.util.jsonio import Json

_USUAL_LIMIT = 10
_TEXT = 300
_INDENT = "    "


def register(add: AddCommand) -> None:
    examples = "journal review\njournal review --all\njournal review keep l-4k9x"
    command = add("review", "List what needs your eye, with the commands that settle it", _review, examples)
    command.add_argument("--all", action="store_true", help=f"show more than {_USUAL_LIMIT} of each sort")
    examples = "journal review keep l-4k9x\njournal review keep e-4k9x e-7mq2"
    command = add("review keep", "Confirm that records still hold as they are", _keep, examples)
    command.add_argument(
        "refs", nargs="+", metavar="REF", help="a ref or its start; several also agree with each other"
    )
    examples = "journal review dismiss e-4k9x\njournal review dismiss e-4k9x --check 'make lint'"
    command = add("review dismiss", "Wave aside what an exchange left open", _dismiss, examples)
    command.add_argument("ref", metavar="REF", help="the exchange's ref or its start")
    command.add_argument("--check", metavar="COMMAND", help="only this failing check")
    command.add_argument("--keep-checks", action="store_true", help="only its question or its lack of an answer")
    command.add_argument("--undo", action="store_true", help="bring it back")


def _review(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx, ctx.db.read():
        suggestion = reflecting.suggestion(ctx)
        items, project = review.review(ctx, View(options=common.place_options(options))), ctx.project_name
    result = {"project": project, "items": list(map(_as_json, items))}
    result |= {"suggestion": suggestion} if suggestion else {}
    limit = None if options.all else _USUAL_LIMIT
    return common.answer(options, result, lambda _: _show(items, project, limit, suggestion))


def _as_json(item: ReviewItem) -> Json:
    return {
        "concern": item.concern,
        "records": [
            {"ref": record.ref, "kind": record.kind, "at": record.at, "excerpt": _excerpt(record)}
            for record in item.records
        ],
        **({"lines": item.lines} if item.lines else {}),
        **({"proposal": item.proposal} if item.proposal else {}),
        "reason": item.reason,
        "remedies": item.remedies,
    }


def _excerpt(record: Record) -> str:
    if record.kind == "rule":
        return record.text  # nobody should accept words that they were not shown
    if record.kind == "lesson":
        return f"{shorten(record.text, _TEXT)} (when: {shorten(record.title, _TEXT)})"
    if record.kind == "todo":
        return shorten(record.title, _TEXT)
    return shorten(": ".join(filter(None, (record.name, record.title, record.text))), _TEXT)


def _show(items: list[ReviewItem], project: str, limit: int | None, suggestion: str) -> None:
    if not (items or suggestion):
        output.warn(f"Nothing needs a look in project {project}.")
    lines: list[list[Span]] = []
    for concern, same in groupby(items, lambda item: item.concern):
        group = list(same)
        lines += [[], [Span(f"{review.HEADINGS[concern]} ({len(group):,})", "bold")]]
        for item in group[:limit]:
            lines += [[], *_lines(item)]
        if left := len(group) - len(group[:limit]):
            lines += [[], [Span(f"… and {left:,} more, which --all shows", "dim")]]
    lines += [[], [Span(suggestion)]] if suggestion else []
    layout.lines(lines[1:])


def _lines(item: ReviewItem) -> list[list[Span]]:
    # A remark after a command would be taken for arguments by a shell that allows no comments, as zsh at a prompt.
    width = max(len(remedy.purpose) for remedy in item.remedies) + 1
    first, *more = [layout.one_line(shorten(line, _TEXT)) for line in item.lines[:_USUAL_LIMIT]] or [""]
    return [
        *([Span(one.ref, "yellow"), Span(f"  {first or layout.one_line(_excerpt(one))}")] for one in item.records),
        *([Span(_INDENT + line)] for line in more),
        *(
            [
                Span(f'{_INDENT}{one.label}: "{layout.one_line(one.text)}"'),
                Span(f"  {one.at:%Y-%m-%d} {one.ref}", "dim"),
            ]
            for one in (item.proposal.quotes if item.proposal else ())
        ),
        [Span(_INDENT + layout.one_line(item.reason))],
        *(
            [Span(f"{_INDENT}{remedy.purpose + ':':<{width}}  ", "dim"), Span(remedy.command, "cyan")]
            for remedy in item.remedies
        ),
    ]


def _keep(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        kept, changed = review.keep(ctx, options.refs)
    refs = [record.ref for record in kept]
    return common.confirm_each(options, common.with_changes({"refs": refs}, changed), refs, "Kept")


def _dismiss(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        ref = attention.dismiss(ctx, options.ref, options.check, keep_checks=options.keep_checks, undo=options.undo).ref
    return common.confirm(options, {"ref": ref}, "Reopened" if options.undo else "Dismissed")
