"""What must stay out of one conversation: text that was private or a credential, and the times when capture was off.

It is kept in a small file beside the journal, because a hook needs it while the journal is locked, and a backup or an
export must not have it. The file holds no text, only times and the checksums of runs of up to three words.
"""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from journal import settings
from journal.context import Context
from journal.records import captured
from journal.text.display import plain
from journal.util import files, refs

_MASKS = {"secret": "[REDACTED]", "private": captured.PRIVATE}
# An escape, as in `\nhunter2` or `p%40ss`, stands between words. Each character of a script without spaces is a word.
_WORD = r"\\[nrt]|%[0-9A-F]{2}|([\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+)"
_RUN = 3
# A shorter credential would also be found in ordinary words and numbers, and so would a password such as "postgres".
_SHORTEST, _SHORTEST_WORD = 6, 12
_SHORTEST_PRIVATE_WORD = 3
# A name within a longer one, as in `getQuimbyRows` or `quimby2024`. A shorter piece would be found in hashes.
_PIECE = r"[A-Z]?[a-z]{5,}|[A-Z][a-z]{4}|[A-Z]{5,}(?![a-z])|[0-9]{6,}"


class OptOuts:
    """One conversation's opt-outs. What it learns is on disk at once."""

    def __init__(self, ctx: Context, conversation: str) -> None:
        self._ctx = ctx
        folder = files.beside(ctx.db.path, files.OPT_OUTS)
        self._path = None if ctx.db.path == settings.MEMORY else os.path.join(folder, refs.fingerprint(conversation))
        self._kinds: dict[int, str] = {}  # by checksum
        self._switches: list[tuple[int, bool]] = []  # when capture went off or on, and whether off
        self.has_new_secrets = False
        if self._path:
            with suppress(FileNotFoundError, NotADirectoryError), open(self._path, encoding="latin-1") as file:
                for kind, number in re.findall(r"(?m)^(\w+) (\d+)$", file.read()):
                    self._note(kind, int(number))

    @property
    def was_ever_off(self) -> bool:
        return bool(self._switches)

    def is_off(self, at: int | None = None) -> bool:
        """Whether the conversation ran with JOURNAL_CAPTURE=0 at a time, or did so last."""
        return next((is_off for since, is_off in reversed(self._switches) if at is None or since <= at), False)

    def switch(self, *, is_off: bool, since: int) -> None:
        self._save([("off" if is_off else "on", since)])

    def learn(self, text: str, limit: int, *, is_users: bool = False) -> None:
        """Remember the credentials in as much of a text as is kept, and what the user put in <private> blocks."""
        public, blocks = captured.split_private(text)
        if is_users and blocks:
            said = set(_words(public))
            self._remember("private", [run for block in blocks for run in _private_runs(_words(block[:limit]), said)])
        if self._ctx.settings.redact:
            from journal.redact import found_in

            ends = public if len(public) <= limit else f"{public[: limit // 2]}\n{public[-limit // 2 :]}"
            runs = [run for value in found_in(plain(ends)) for run in _secret_runs(value)]
            self.has_new_secrets |= self._remember("secret", runs)

    def cleaned(self, text: str, limit: int) -> str:
        """Return the text fit to store. Past `limit` it keeps its start and its end."""
        return self.masked(captured.cleaned_ends(self._ctx, text, limit))

    def masked(self, text: str, *, only_secrets: bool = False) -> str:
        """Return the text with a mark in place of all that was learned, in any case and with any signs between."""
        if not self._kinds:
            return text
        found = [match for match in re.finditer(_WORD, text) if match[1]]
        words, position = [match[1].casefold() for match in found], 0
        kept: list[str] = []
        for place, match in enumerate(found):
            start = match.start()
            # The value of an option may follow its letter, as in `-phunter2`.
            for skipped in (0, 1) if text[start - 1 : start] == "-" and len(words[place]) > 1 else (0,):
                run = words[place][skipped:]
                for last in range(place, min(place + _RUN, len(words))):
                    run += f" {words[last]}" * (last > place)
                    kind = self._kinds.get(_checksum(run)) or (self._kind_within(match[1]) if last == place else None)
                    if kind and (kind == "secret" or not only_secrets):
                        if not kept or any(map(str.isalnum, text[position:start])):
                            kept += [text[position : start + skipped], _MASKS[kind]]
                        position = max(position, found[last].end())
        return "".join(kept) + text[position:]

    def _kind_within(self, word: str) -> str | None:
        pieces = (piece.casefold() for piece in re.findall(_PIECE, word) if piece != word)
        return next(filter(None, map(self._kinds.get, map(_checksum, pieces))), None)

    def _remember(self, kind: str, runs: list[str]) -> bool:
        new = [(kind, checksum) for checksum in dict.fromkeys(map(_checksum, runs)) if checksum not in self._kinds]
        self._save(new)
        return bool(new)

    def _note(self, kind: str, number: int) -> None:
        if kind in _MASKS:
            self._kinds[number] = kind
        else:
            self._switches.append((number, kind == "off"))

    def _save(self, lines: list[tuple[str, int]]) -> None:
        for line in lines:
            self._note(*line)
        if lines and self._path and not self._ctx.db.read_only:
            files.make_private_folder(os.path.dirname(self._path))
            with open(self._path, "ab", buffering=0, opener=files.private_opener) as file:
                file.write("".join(f"{kind} {number}\n" for kind, number in lines).encode())


def _words(text: str) -> list[str]:
    return [word.casefold() for word in re.findall(_WORD, text) if word]


def _checksum(run: str) -> int:
    return zlib.crc32(run.encode(errors="replace"))


def _runs(words: list[str]) -> Iterator[list[str]]:
    return (words[start : start + _RUN] for start in range(max(len(words) - _RUN, 0) + 1) if words)


def _secret_runs(value: str) -> list[str]:
    """Return what identifies a credential: its runs of words, and each part that is too random to mean anything."""
    words = _words(value)
    if len("".join(words)) < (_SHORTEST_WORD if value.isalpha() and value.islower() else _SHORTEST):
        return []
    parts = [word for word in words if len(word) >= _SHORTEST_WORD and not word.isalpha()]
    return [*map(" ".join, _runs(words)), *parts]


def _private_runs(words: list[str], said: set[str]) -> list[str]:
    """Return what identifies a private text. An agent may repeat only a name in it, so each telling word counts.

    A word tells nothing if it is an everyday one, or the user has `said` it outside the block.
    """
    from journal.text import english, stemmer, synonyms

    meaningful = set(words) - english.STOP_WORDS - said - {"private", "redacted"}
    telling = [
        word
        for word in meaningful
        if len(word) >= _SHORTEST_PRIVATE_WORD and (len(words) <= _RUN or not synonyms.of(stemmer.stem(word)))
    ]
    joined = ["".join(pair) for pair in pairwise(words) if meaningful.issuperset(pair) and "".join(pair).isascii()]
    runs = (" ".join(run) for run in _runs(words) if not meaningful.isdisjoint(run))
    return [*runs, *telling, *(word for word in joined if len(word) >= _SHORTEST_WORD)]
