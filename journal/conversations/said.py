"""What the user has typed in a project: each message with how much it tells, and what recurs across conversations."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import combinations
from typing import NamedTuple

from journal.conversations import pastes
from journal.conversations.model import Exchange, Part
from journal.text import filler, statements, words
from journal.util.refs import fingerprint

# A longer message with headings is a plan or a report, which an agent mostly wrote.
_DOCUMENT = 800
_MAX_READ = 12_000
# In a longer one, a phrase or an objection is more often quoted than meant.
_REMARK = 400
# A line that a program printed: after a tag, a prompt or a label, or a verdict alone.
_PRINTED = (
    r"(?m)^(?:\[[\w:. -]+\] |[❯$✗✓] |(?i:error|fatal|panic|warning|remote)\b[\w\[\]]*: |exit status |FAIL\b).*\n?"
)
_CLAUSE_END = r"[,;:!?()]+(?:\s|$)|[，；：]| (?:and|but|then|[-–—]) "
# Two conversations may share a word by chance, so their clauses must have this much in common.
_FEW, _ALIKE = 2, 0.6
_OPENING = 3  # sentences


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
    def breaks_in(self) -> bool:
        """True if it rejects a step, or follows a turn that the user cut short."""
        return self.part.role == "correction" or bool(
            self.part.role == "user" and self.before and not self.before.answer
        )

    @property
    def corrects(self) -> bool:
        """True if it rejects a step, or objects to what the agent is doing or has just done."""
        if self.part.role == "correction":
            return True
        follows_work = bool(self.before) or self.part.role == "queued"
        return self.is_remark and follows_work and (self.breaks_in or statements.objects(self.text))

    @property
    def was_offered(self) -> bool:
        """True if it takes up what the agent's last answer ended by asking."""
        ending = words.sentences(self.before.answer[-_REMARK:])[-2:] if self.before and self.part.role == "user" else []
        asked = statements.telling(" ".join(one for one in ending if one.rstrip().endswith(("?", "？"))))
        named = set(self.terms) - (filler.EVERY_REQUEST - filler.ROUTINE)
        return bool(named) and named <= asked

    @property
    def weight(self) -> int:
        """How likely it is to hold something that lasts. From 2 on, it is singled out."""
        if not self.is_typed:
            return -2 if self.turn.is_one_shot else -1
        force = statements.force(self.text[:_DOCUMENT])
        return (force if self.is_remark else min(force, 1)) + self.corrects + (self.corrects and self.breaks_in)


class Mention(NamedTuple):
    """A clause of a message."""

    message: Message
    sentence: str
    terms: dict[str, str]  # those that can name a subject, each with the word as it was typed


class Repeat(NamedTuple):
    """What several conversations have: a subject, or a sentence of their documents."""

    phrase: str
    mentions: list[Mention]
    companions: tuple[tuple[str, int], ...] = ()  # the words that recur with it, and in how many conversations

    @property
    def conversations(self) -> int:
        return len({one.message.turn.conversation for one in self.mentions})


def messages(turns: Sequence[Exchange]) -> Iterator[Message]:
    """Yield what the user said in the turns, which come oldest first. Go-aheads are left out."""
    last: dict[str, Exchange] = {}
    for turn in turns:
        for part in (part for part in turn.parts if part.is_users):
            text = re.sub(_PRINTED, "", pastes.typed(part.text[:_MAX_READ])).strip()
            terms = statements.telling_in_order(text[:_DOCUMENT])
            if (
                part.role == "correction"
                or (terms and statements.objects(text[:_REMARK]))
                or not filler.is_go_ahead(text[:_REMARK])
            ):
                yield Message(turn, part, last.get(turn.conversation), text, terms)
        last[turn.conversation] = turn


def repeats(said: Sequence[Message]) -> list[Repeat]:
    """Return the subjects that the user came back to in several conversations, the most insistent first.

    A subject is a word, however the request around it was put. Each clause goes to one subject, and a word counts by
    how much of its clauses it makes up, so "lint" gathers "fix the linting" and "lint is failing".
    """
    mentions = [one for message in said if message.is_typed for one in _clauses(message)]
    holding: dict[str, set[int]] = defaultdict(set)
    for place, mention in enumerate(mentions):
        for term in mention.terms:
            holding[term].add(place)

    def insistence(term: str) -> float:
        shares: dict[str, float] = defaultdict(float)
        for one in (mentions[place] for place in sorted(holding[term])):
            conversation = one.message.turn.conversation
            shares[conversation] = max(shares[conversation], 1 / len(one.terms))
        return sum(shares.values()) - max(shares.values(), default=0)

    found = []
    queue = [(-insistence(term), term) for term in holding]
    heapify(queue)
    while queue and (best := heappop(queue))[0]:
        if (now := (-insistence(term := best[1]), term)) != best:  # an earlier subject took some of its clauses
            heappush(queue, now)
            continue
        company = _company(term, [mentions[place] for place in sorted(holding[term])])
        # In a longer clause the word is often there by chance, unless it has the same company elsewhere.
        places = [
            place
            for place in sorted(holding[term])
            if len(mentions[place].terms) <= _FEW + (term in filler.ROUTINE)
            or not company.keys().isdisjoint(mentions[place].terms)
        ]
        own = [mentions[place] for place in places]
        phrase = min((one.terms[term] for one in own), key=len, default="")
        repeat = Repeat(phrase, own, tuple(sorted(company.values(), key=lambda one: -one[1])))
        if repeat.conversations > _FEW or _are_alike(own):
            found.append(repeat)
            for place in places:
                for other in mentions[place].terms:
                    holding[other].discard(place)
    return found


def in_documents(said: Sequence[Message]) -> list[Repeat]:
    """Return the commands and the orders that stand in the long messages of several conversations."""
    found: dict[object, Repeat] = {}
    for message in (one for one in said if len(one.text) > _DOCUMENT and not one.turn.is_one_shot):
        for sentence in map(str.strip, words.sentences(message.text)):
            keys: list[object] = re.findall(r"`([a-z][\w./-]* [\w./: -]{2,40})`", sentence)
            orders = (statements.telling(one) for one in re.split(r': |"', sentence) if statements.force(one) > 1)
            for key in keys or [terms for terms in orders if len(terms) > 2]:
                found.setdefault(key, Repeat(sentence, [])).mentions.append(Mention(message, sentence, {}))
    return sorted((one for one in found.values() if one.conversations > 1), key=lambda one: -one.conversations)


def _company(term: str, mentions: list[Mention]) -> dict[str, tuple[str, int]]:
    """Return the terms that stand near this one in several conversations, each as typed and with that number."""
    seen: dict[str, set[str]] = defaultdict(set)
    typed: dict[str, str] = {}
    for one in mentions:
        order = list(one.terms)
        place = order.index(term)
        for other in order[max(place - _FEW, 0) : place] + order[place + 1 : place + 1 + _FEW]:
            seen[other].add(one.message.turn.conversation)
            typed.setdefault(other, one.terms[other])
    return {other: (typed[other], len(where)) for other, where in seen.items() if len(where) > 1}


def _clauses(message: Message) -> Iterator[Mention]:
    """Yield the clauses of a message. A long one is mostly pasted, so only its opening is read."""
    for sentence in words.sentences(message.text[:_DOCUMENT])[: None if message.is_remark else _OPENING]:
        for clause in re.split(_CLAUSE_END, re.sub(r"\w+://\S+", "", sentence)):
            terms = {term: piece.strip("\"'`*.@") for piece in clause.split() for term in _terms_of(piece)}
            if terms and sentence[0] != "#":
                yield Mention(message, sentence.strip(), terms)


def _are_alike(mentions: list[Mention]) -> bool:
    """True if two conversations have much the same clause, and it is no stray word of a longer message."""
    return any(
        one.message.turn.conversation != other.message.turn.conversation
        and (shared := len(one.terms.keys() & other.terms)) >= _ALIKE * len(one.terms | other.terms)
        and (shared > 1 or max(len(one.message.terms), len(other.message.terms)) <= _FEW)
        for one, other in combinations(mentions[:50], 2)
    )


def _terms_of(piece: str) -> list[str]:
    """Return those of a word's terms that can name a subject. A path or a file counts as its own name."""
    name = re.sub(r"\.\w{1,4}$", "", piece.rstrip("./").rpartition("/")[2])
    terms = statements.telling_in_order(name)[: 1 if name.isascii() else None]
    return [
        term
        for term in terms
        if term in filler.ROUTINE or (term not in filler.EVERY_REQUEST and len(term) > 1 and not term.isdigit())
    ]
