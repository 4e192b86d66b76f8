"""Lists of records: fetching as many as were asked for, and the columns of each kind."""

import argparse

from journal.cli import calling, inputs, layout, terminal
from journal.cli.layout import Span
from journal.context import Context
from journal.util.jsonio import Json

_USUAL_LIMIT = 50
_LARGEST_PAGE = 200
_WORDS_BY_STYLE = {
    "blue": ("decision",),
    "red": ("failure", "error", "blocked", "low"),
    "magenta": ("checkpoint",),
    "green": ("milestone", "active", "high", "lesson"),
    "cyan": ("in_progress", "todo"),
    "dim": ("completed", "abandoned", "unproven"),
}


def add_options(command: argparse.ArgumentParser, statuses: str) -> None:
    command.add_argument("--status", help=statuses)
    inputs.add_session(command, "only those of this session")
    inputs.add_tags(command, "only those with this tag")
    command.add_argument("-n", "--limit", type=int, metavar="N", help=f"how many to show (default: {_USUAL_LIMIT})")
    command.add_argument("--all", action="store_true", help="show all of them, however many")
    command.add_argument("--cursor", help="go on from where an earlier --json result stopped")


def show_list(options: argparse.Namespace, kind: str, nothing: str, **arguments: object) -> int:
    with calling.opened(options) as ctx, ctx.db.read():
        reply = _fetch(ctx, options, kind=kind, **arguments)
        project = ctx.project_name
        calling.explain_empty(ctx, options, reply)

    def show(reply: Json) -> None:
        found = reply["results"]
        if found:
            layout.table([row(item) for item in found], remarks=True)
        elif layout.on_terminal():
            terminal.warn(f"{nothing} in project {project}.")
        if reply["cursor"]:
            total = f"{reply['total']:,}{' or more' if reply.get('total_is_at_least') else ''}"
            way = "add -n N or --all" if "all" in options else f"use 'journal list {kind}s --all'"
            terminal.warn(f"Showing {len(found):,} of {total}; for more, {way}.")

    return calling.answer(options, reply, show)


def row(item: Json) -> list[Span]:
    """The ref and the time, the kind's own columns, the text, and remarks."""
    kind, text = item["kind"], item.get("excerpt", "")
    name = Span(item.get("key") or item.get("name") or "", "bold")
    if kind == "event":
        own = [labelled(item.get("type") or ""), Span(item.get("session") or "", "dim")]
    elif kind == "todo":
        state = "blocked" if item.get("blocked_by") else item.get("status", "")
        own, text = [labelled(state), Span(f"p{item.get('priority', '')}", "dim")], item.get("title", "")
    elif kind == "lesson":
        own, text = [labelled(item.get("label", "")), Span(f"{item.get('score', 0):.2f}")], advice(item)
    elif kind == "session":
        own = [labelled(item.get("status", "")), name]
    elif kind == "document":
        own, text = [name, Span(f"{item.get('size', 0):,}", "dim")], item.get("title") or text
    elif kind == "note":
        own = [Span(item.get("namespace", ""), "dim"), Span(item.get("title", ""), "bold")]
    else:
        own = [name]
    at = Span(layout.when(item["at"]) if "at" in item else "", "dim")
    faded = "dim" if item.get("status") == "superseded" else ""
    return [Span(item["ref"], "yellow"), at, *own, Span(text, faded), Span(", ".join(remarks(item)), "dim")]


def labelled(word: str) -> Span:
    return Span(word, next((style for style, words in _WORDS_BY_STYLE.items() if word in words), ""))


def advice(lesson: Json) -> str:
    return f"{lesson.get('excerpt', '')} (when: {lesson.get('when', '')})"


def remarks(item: Json) -> list[str]:
    """What a reader should know before relying on the record."""
    said = {
        f"replaced by {item.get('replaced_by')}": item.get("replaced_by"),
        f"after {' '.join(item.get('blocked_by', ()))}": item.get("blocked_by"),
        f"claimed by {item.get('claimed_by')}": item.get("claimed_by"),
        "claim lapsed": item.get("claim_lapsed"),
        f"changed since: {' '.join(item.get('stale', ()))}": item.get("stale"),
        "archived": item.get("status") == "archived",
        "automatic": item.get("automatic"),
        "forgotten": item.get("forgotten"),
        "global": item.get("scope") == "global",
    }
    return [remark for remark, applies in said.items() if applies]


def _fetch(ctx: Context, options: argparse.Namespace, **arguments: object) -> Json:
    """One reply made of as many of journal_list's as it takes."""
    limit, everything = vars(options).get("limit"), vars(options).get("all")
    if options.json and limit is None and not everything:
        return calling.call(ctx, "journal_list", options, **arguments)
    wanted = float("inf") if everything else _USUAL_LIMIT if limit is None else limit
    results: list[Json] = []
    while True:
        reply = calling.call(ctx, "journal_list", options, **arguments, limit=min(wanted - len(results), _LARGEST_PAGE))
        results += reply["results"]
        if not reply["cursor"] or len(results) >= wanted:
            return reply | {"results": results}
        arguments["cursor"] = reply["cursor"]
