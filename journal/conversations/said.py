"""What the user has typed in a project: each message with how much it tells, and what recurs across conversations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from journal.conversations import pastes
from journal.conversations.model import Exchange, Part
from journal.text import statements, words
from journal.text.stemmer import stem
from journal.util.refs import fingerprint

# A longer message with headings is a plan or a report, which an agent mostly wrote.
_DOCUMENT = 800
_MAX_READ = 12_000
_NEARLY_ALL = 0.75
# In a longer one, a phrase or an objection is more often quoted than meant.
_REMARK = 400
# A line that a program printed: after a tag, a prompt or a label, or a verdict alone.
_PRINTED = (
    r"(?m)^(?:\[[\w:. -]+\] |[❯$✗✓] |(?i:error|fatal|panic|warning|remote)\b[\w\[\]]*: |exit status |FAIL\b).*\n?"
)
_ASSENT = frozenset(
    map(
        stem,
        """yes yeah yep yup ok okay sure go ahead continue proceed thanks thank great good nice cool perfect fine lgtm
        sound look let lets now right exit clear try si ja oui vai grazie danke merci gracias да""".split(),
    )
)
# They open any request, so two conversations that share them share nothing.
_EVERY_REQUEST = _ASSENT | frozenset(map(stem, "take think want need like maybe still see help give one well".split()))


class Message(NamedTuple):
    """One thing that the user said, without what they pasted."""

    turn: Exchange
    part: Part
    before: Exchange | None  # the turn before, in the same conversation
    text: str
    terms: list[str]  # the telling ones of its start

    @property
    def key(self) -> str:
        return fingerprint(f"{self.turn.record.ref} {self.part.text[:200]}")[:10]

    @property
    def is_document(self) -> bool:
        return len(self.text) > _DOCUMENT and re.search(r"(?m)^#{1,4} ", self.text) is not None

    @property
    def is_typed(self) -> bool:
        """False for a document, a script's prompt, and the choice of an answer that an agent offered."""
        return not (self.is_document or self.turn.is_one_shot or self.part.role == "choice")

    @property
    def is_remark(self) -> bool:
        return self.is_typed and len(self.text) <= _REMARK

    @property
    def corrects(self) -> bool:
        """True if it rejects a step, breaks into the agent's work, or objects to what the agent has just done."""
        if self.part.role in ("correction", "queued"):
            return True
        return self.is_remark and bool(self.before and (not self.before.answer or statements.objects(self.text)))

    @property
    def weight(self) -> int:
        """How likely it is to hold something that lasts. From 2 on, it is singled out."""
        if not self.is_typed:
            return -2 if self.turn.is_one_shot else -1
        force = statements.force(self.text[:_DOCUMENT])
        return (force if len(self.text) <= _DOCUMENT else min(force, 1)) + 2 * self.corrects


class Repeat(NamedTuple):
    """Messages of several conversations that share a phrase, or sentences of documents that do."""

    phrase: str
    messages: list[Message]

    @property
    def conversations(self) -> int:
        return len({one.turn.conversation for one in self.messages})


def messages(turns: Sequence[Exchange]) -> Iterator[Message]:
    """Yield what the user said in the turns, which come oldest first. Go-aheads are left out."""
    last: dict[str, Exchange] = {}
    for turn in turns:
        for part in (part for part in turn.parts if part.is_users):
            text = re.sub(_PRINTED, "", pastes.typed(part.text[:_MAX_READ])).strip()
            terms = statements.telling_in_order(text[:_DOCUMENT])
            if not _ASSENT.issuperset(terms) or part.role == "correction":
                yield Message(turn, part, last.get(turn.conversation), text, terms)
        last[turn.conversation] = turn


def repeats(said: Sequence[Message]) -> list[Repeat]:
    """Return the phrases that the user typed in several conversations, the most widespread first.

    Messages that say the same share many phrases, so one is left out if an earlier has nearly all of its messages.
    """
    holding: dict[frozenset[str], list[int]] = defaultdict(list)
    phrases: dict[frozenset[str], str] = {}
    for place, message in enumerate(said):
        for terms, phrase in dict(_phrases(message.text) if message.is_remark else ()).items():
            holding[terms].append(place)
            phrases[terms] = min(phrase, phrases.get(terms, phrase), key=len)

    def spread(places: Sequence[int]) -> int:
        return len({said[place].turn.conversation for place in places})

    found: list[Repeat] = []
    taken: dict[int, list[int]] = defaultdict(list)  # the repeats that each message is in
    shared = (terms for terms, places in holding.items() if spread(places) > 1)
    for terms in sorted(shared, key=lambda terms: (-spread(holding[terms]), -len(terms))):
        places = holding[terms]
        overlaps = Counter(number for place in places for number in taken[place])
        if max(overlaps.values(), default=0) <= _NEARLY_ALL * len(places):
            for place in places:
                taken[place].append(len(found))
            found.append(Repeat(phrases[terms], [said[place] for place in places]))
    return found


def in_documents(said: Sequence[Message]) -> list[Repeat]:
    """Return the commands and the sentences that stand in the long messages of several conversations."""
    found: dict[object, Repeat] = {}
    for message in (one for one in said if len(one.text) > _DOCUMENT and not one.turn.is_one_shot):
        for sentence in map(str.strip, words.sentences(message.text)):
            commands = re.findall(r"`([a-z][\w./-]* [\w./: -]{2,40})`", sentence)
            terms = statements.telling(sentence) if not commands and statements.force(sentence) > 1 else ()
            for key in commands or [terms] * (len(terms) > 2):
                found.setdefault(key, Repeat(sentence, [])).messages.append(message)
    return sorted((one for one in found.values() if one.conversations > 1), key=lambda one: -one.conversations)


def _phrases(text: str) -> Iterator[tuple[frozenset[str], str]]:
    """Yield each pair of neighbouring words as terms and as typed, and each word that is a whole request."""
    for sentence in words.sentences(re.sub(r"\w+://\S+", "", text)):
        pieces = re.findall(r"[^\s,;:!?()]+", sentence)
        telling = [
            (place, term)
            for place, piece in enumerate(pieces)
            for term in _terms_of(piece)
            if term not in _EVERY_REQUEST
        ]
        if len(telling) == 1 and len(text) == len(sentence):
            yield frozenset([telling[0][1]]), pieces[telling[0][0]]
        for (first, one), (last, other) in pairwise(telling):
            if one != other:
                yield frozenset((one, other)), " ".join(pieces[first : last + 1]).rstrip(".")


def _terms_of(piece: str) -> list[str]:
    """Return a word's terms. A path or a file counts as its own name."""
    name = re.sub(r"\.\w{1,4}$", "", piece.rstrip("./").rpartition("/")[2])
    return statements.telling_in_order(name)[: 1 if name.isascii() else None]
