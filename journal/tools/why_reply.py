"""The result of `journal why` and `Journal.why`."""

from typing import cast

from journal.context import Context
from journal.conversations.model import Exchange
from journal.operations.why import why
from journal.records.model import Record
from journal.text.words import shorten
from journal.tools import replies
from journal.tools.results import WhyCommit, WhyExchange, WhyRecord, WhyResult
from journal.util import jsonio, times

_TEXT = 600


def why_reply(ctx: Context, target: str, limit: int) -> WhyResult:
    """Return up to `limit` each of the records, exchanges and commits behind a path, a line or a commit."""
    found = why(ctx, target, limit)
    with ctx.db.read():
        records = [cast(WhyRecord, {**replies.card(ctx, one), "excerpt": one.opening(_TEXT)}) for one in found.records]
    commits = [
        WhyCommit(
            commit=commit.hash,
            at=times.iso(min(commit.second * times.SECOND, ctx.clock.now())),
            author=jsonio.encodable(commit.author),
            message=_message(jsonio.encodable(commit.message)),
        )
        for commit in found.commits
    ]
    path, exchanges = found.path and jsonio.encodable(found.path), list(map(_exchange, found.exchanges))
    return {
        "path": path,
        "line": found.line,
        "records": records,
        "exchanges": exchanges,
        "commits": commits,
        "warnings": list(map(jsonio.encodable, found.warnings)),
    }


def _message(message: str) -> str:
    """Return a commit's subject, and the start of its body after an empty line."""
    subject, _, body = message.partition("\n")
    return f"{shorten(subject, _TEXT)}\n\n{shorten(body, _TEXT)}".rstrip()


def _exchange(record: Record) -> WhyExchange:
    exchange = Exchange(record)
    return {
        "ref": record.ref,
        "at": times.iso(record.at),
        "conversation": exchange.conversation,
        "request": shorten(exchange.request, _TEXT),
        "answer": shorten(exchange.answer, _TEXT),
    }
