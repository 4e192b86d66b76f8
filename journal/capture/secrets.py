"""Carries a mask across a turn: a credential that is recognised in one place is masked wherever else it stands.

The values live only in this process's memory. Even a hash of one would let a password be guessed.
"""

import re
from typing import Any

from journal.context import Context
from journal.records import captured, exchanges
from journal.records.exchanges import Exchange
from journal.records.filters import Filter
from journal.records.model import Record
from journal.text.display import plain

# A shorter value would also be found in ordinary words and numbers, and so would a password such as "postgres".
_SHORTEST, _SHORTEST_WORD = 6, 12
_MAX_VALUES = 50
_MAX_RECORDS = 200
# What an error's details keep of commands and their output. The rest are ids and paths.
_QUOTING = ("command", "job", "error", "commands", "folders", "instead", "trying", "fix")


class Secrets:
    """The values that were masked in one turn."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def __len__(self) -> int:
        return len(self._values)

    def clear(self) -> None:
        self._values.clear()

    def cleaned(self, ctx: Context, text: str, limit: int) -> str:
        """Return the text fit to store, with its own credentials masked throughout, and remember those."""
        result = captured.cleaned_ends(ctx, text, limit)
        if not ctx.settings.redact:
            return result
        from journal.redact.masking import MASK

        if MASK not in result:
            return result
        text = captured.without_private(text)
        found = _masked_in(plain(text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"))
        self._values.update(found[: _MAX_VALUES - len(self._values)])
        return _without(found, result)

    def masked(self, text: str) -> str:
        return _without(list(self._values), text)

    def mask_exchange(self, exchange: Exchange) -> None:
        # A part that is read again before its value is known differs from the stored one until it is masked.
        exchange.parts = list(dict.fromkeys(part._replace(text=self.masked(part.text)) for part in exchange.parts))
        exchange.commands = {self.masked(command): passed for command, passed in exchange.commands.items()}
        exchange.starts = list(dict.fromkeys(map(self.masked, exchange.starts)))

    def mask_stored(self, ctx: Context, conversation: str, since: int) -> None:
        """Mask the values in the conversation's plan, and in the errors and reports that it has had since a time."""
        from journal.records import listing

        types = ("error", "subagent", "summary")
        recent = Filter((ctx.project,), ("event",), types=types, since=since, automatic=True, bulk=True)
        records: list[Record | None] = [exchanges.plan(ctx, conversation), *listing.page(ctx, recent, _MAX_RECORDS)]
        for record in records:
            if record and record.details.get("conversation") == conversation:
                exchanges.put(ctx, record, self.masked(record.text), self._masked_details(record.details))

    def _masked_details(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.masked(value)
        if isinstance(value, list):
            return list(map(self._masked_details, value))
        if isinstance(value, dict):
            return {key: self._masked_details(each) if key in _QUOTING else each for key, each in value.items()}
        return value


def _masked_in(text: str) -> list[str]:
    """Return the values that redaction takes out of the text: what lies between the pieces that it keeps."""
    from journal.redact import redact
    from journal.redact.masking import MASK

    first, *pieces = redact(text)[0].split(MASK)
    values, position = [], len(first)
    for number, piece in enumerate(pieces, 1):
        end = len(text) - len(piece) if number == len(pieces) else text.find(piece, position + 1)
        if end < position:
            break
        values.append(text[position:end])
        position = end + len(piece)
    return [value for value in dict.fromkeys(values) if _is_distinctive(value) and value not in MASK][:_MAX_VALUES]


def _is_distinctive(value: str) -> bool:
    return len(value) >= (_SHORTEST_WORD if value.isalpha() and value.islower() else _SHORTEST)


def _without(values: list[str], text: str) -> str:
    for value in sorted(values, key=lambda value: (-len(value), value)):
        if value in text:
            from journal.redact.masking import MASK

            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", MASK, text)
    return text
