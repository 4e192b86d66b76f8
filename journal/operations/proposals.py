"""Proposals: rules that do nothing until the user accepts them, with the user's words that they rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from journal import limits
from journal.context import Context
from journal.conversations import capturing, pastes
from journal.conversations import store as conversations
from journal.conversations.model import Exchange, ref_of
from journal.errors import Conflict, InvalidArgument
from journal.operations import redaction
from journal.operations.guard_past import History, Past
from journal.records import filters, listing, lookup, rules
from journal.records.filters import Filter
from journal.records.model import Record, Scope
from journal.text import filler, statements
from journal.text.display import counted, quote_to_read
from journal.util import times

_QUOTE = 300
MAX_EVIDENCE = 20
_MAX_EXCHANGES = 200
_LATELY = 12 * times.HOUR
# With the same guard or the same evidence, this much of their wording makes two rules one.
_LOOSELY_ALIKE = 0.4


@dataclass(frozen=True, kw_only=True)
class Quote:
    """What a cited exchange holds on a rule. The journal picks the words, so an agent cannot misquote them."""

    ref: str
    conversation: str
    at: datetime
    text: str
    is_error: bool  # a command printed it. Otherwise the user said it
    shares_words: bool  # with the rule

    @property
    def label(self) -> str:
        return ("A command failed" if self.is_error else "You said") + " (no word in common)" * (not self.shares_words)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A rule that waits for the user. `past` is None if it guards nothing."""

    ref: str
    text: str
    scope: Scope
    commands: tuple[str, ...]
    paths: tuple[str, ...]
    requires: tuple[str, ...]
    replaces: str | None
    quotes: tuple[Quote, ...]
    missing: int  # cited exchanges that this journal lacks: they were forgotten, or not synced
    past: Past | None

    @property
    def summary(self) -> str:
        """What it would do once it is accepted, and would have done, in a few sentences."""
        guarded, required = (
            ", ".join(f"`{one}`" for one in part) for part in (self.commands + self.paths, self.requires)
        )
        unless = f", unless {required} has passed since the last edit" * bool(required)
        sentences = {
            f"It guards {guarded}{unless}." if guarded else "It instructs, and guards nothing.": True,
            self.past.in_words() if self.past else "": self.past,
            "It holds in every project.": self.scope == "global",
            f"It replaces {self.replaces}.": self.replaces,
            f"{counted(self.missing, 'cited exchange')} cannot be found in this journal.": self.missing,
            "It cites no words of yours.": not (self.quotes or self.missing),
        }
        return " ".join(filter(sentences.get, sentences))


def pending(ctx: Context) -> list[Record]:
    """Return the proposals that wait, oldest first. One that another machine made of a declined one does not."""
    found = listing.page(ctx, Filter(filters.homes(ctx), ("rule",), ("proposed",)), -1, oldest_first=True)
    refused = [one for one in declined(ctx) if not rules.has_stood(one)] if found else []
    return [one for one in found if not any(is_same(one, other) for other in refused)]


def declined(ctx: Context) -> list[Record]:
    """Return the proposals and rules that were forgotten. A shared rule also seems so where its file is absent."""
    found = listing.page(ctx, Filter(filters.homes(ctx), ("rule",), ("proposed", "active"), forgotten=True), -1)
    return [one for one in found if not one.shared_file]


def described(ctx: Context) -> list[Proposal]:
    """Return the proposals that wait, each with its quotes and what its guard would have done."""
    history = History(ctx)
    with ctx.db.read():
        return [_described(ctx, one, history) for one in pending(ctx)]


def refuse_if_declined(ctx: Context, draft: Record) -> None:
    """Raise for a proposal that was declined, or a dropped rule that the user has not asked for since."""
    for same in (one for one in declined(ctx) if is_same(draft, one)):
        if not rules.has_stood(same):
            why = f"the user has declined that rule as {same.ref}, so it is not proposed again"
        elif not any(one.shares_words and one.at > times.to_datetime(same.updated) for one in quotes_of(ctx, draft)):
            why = f"that rule was dropped as {same.ref}, so it is proposed again only with 'evidence' from after that"
        else:
            continue
        raise Conflict(f"{why}. The user can still set it, with `journal rule add`")


def refuse_if_unfounded(ctx: Context, draft: Record) -> None:
    """Raise unless one of the cited exchanges bears on the rule. The others may say the same in other words."""
    quotes = list(quotes_of(ctx, draft))
    if quotes and not any(one.shares_words for one in quotes):
        raise InvalidArgument(
            f"no exchange in 'evidence' has a word of this rule: in {quotes[0].ref}, the user said "
            f"{quote_to_read(quotes[0].text)}. Cite one where they asked for it, and keep to their words and language"
        )


def is_same(one: Record, other: Record) -> bool:
    """True if one rule only rewords the other. Guards that have nothing in common tell two rules apart."""

    def overlap(*keys: str) -> bool | None:
        first, second = ({item for key in keys for item in rule.details.get(key, ())} for rule in (one, other))
        return bool(first & second) if first and second else None

    likeness, guards = statements.likeness(one.text, other.text), (overlap("commands", "paths"), overlap("requires"))
    if False in guards:
        return likeness == 1
    return statements.are_alike(one.text, other.text) or (
        likeness >= _LOOSELY_ALIKE and bool(all(guards) or overlap("evidence"))
    )


def checked_evidence(ctx: Context, refs: Sequence[str]) -> list[str]:
    """Return the whole refs of the cited exchanges, or raise for one in which the user said nothing."""
    limits.check("'evidence'", len(refs), MAX_EVIDENCE, "refs")
    found = []
    for ref in refs:
        record = None if conversations.is_ref(ref) else conversations.exchange_of(ctx, lookup.resolve(ctx, ref))
        if not (record and record.conversation and record.type == "exchange" and _said(record).strip()):
            raise InvalidArgument(
                f"'evidence' takes exchanges in which the user spoke, and {record.ref if record else ref} is none; "
                "`journal reflect` gives their refs"
            )
        found.append(record.ref)
    return list(dict.fromkeys(found))


def heard(ctx: Context) -> list[Record] | None:
    """Return the exchanges of the conversation that an agent acts in, newest first, or None if no hook keeps them."""
    ids = redaction.conversations_in_hand(ctx)
    if not ids:
        ids = {one.id for one in conversations.latest(ctx, 1, since=ctx.clock.now() - _LATELY)}
    hooked = {one: progress for one in ids if (progress := capturing.progress(ctx, one)).at}
    if not hooked or capturing.mode(ctx) != "on":
        return None
    if (own := hooked.get(ctx.conversation or "")) and not own.is_answered:
        hooked = {str(ctx.conversation): own}
    found = [turn.record for one in hooked for turn in conversations.exchanges(ctx, one, _MAX_EXCHANGES)]
    return sorted(found, key=lambda record: -record.at)


def said_in(text: str, exchanges: Sequence[Record]) -> tuple[bool, list[str]]:
    """Return whether the user said these words in one of the exchanges, and the ref of the closest, if any is close."""
    if own := next((record for record in exchanges if statements.is_said(text, _said(record))), None):
        return True, [own.ref]
    shared = {record.ref: statements.closest(text, _said(record), _QUOTE)[0] for record in exchanges}
    return False, [ref for ref in sorted(shared, key=lambda ref: -shared[ref])[:1] if shared[ref]]


def _said(exchange: Record) -> str:
    """Return what the user typed in an exchange."""
    return "\n".join(pastes.typed(part.text) for part in Exchange(exchange).parts if part.is_users)


def _described(ctx: Context, rule: Record, history: History) -> Proposal:
    details = rule.rule_details
    quotes = tuple(quotes_of(ctx, rule))
    return Proposal(
        ref=rule.ref,
        text=rule.text,
        scope=rule.scope,
        commands=tuple(details.get("commands", ())),
        paths=tuple(details.get("paths", ())),
        requires=tuple(details.get("requires", ())),
        replaces=details.get("replaces"),
        quotes=quotes,
        missing=len(details.get("evidence", ())) - len(quotes),
        past=history.past(rule) if rules.guarded(rule) else None,
    )


def quotes_of(ctx: Context, rule: Record) -> Iterator[Quote]:
    """Yield the words that a rule or a proposal rests on."""
    subject = " ".join([rule.text, *rules.guarded(rule), *rule.details.get("requires", ())])
    subject = " ".join(word for word in subject.split() if not filler.is_polite(word))
    for ref in rule.rule_details.get("evidence", ()):
        record = lookup.by_ref(ctx, ref)
        if not record or record.forgotten or not record.conversation:
            continue
        own = statements.closest(subject, _said(record), _QUOTE)
        # A rule that is drawn from a trap rests on the error, and may name only the command that had it.
        failed = (f"{step.job}: {step.error}" for step in conversations.steps(ctx, record) if step.error)
        errors = (statements.closest(subject, one.removeprefix(": "), _QUOTE) for one in failed)
        shared, text = best = max([own, *(one for one in errors if one[0] > 2 * own[0])], key=lambda one: one[0])
        yield Quote(
            ref=record.ref,
            conversation=ref_of(record.conversation),
            at=times.to_datetime(record.at),
            text=text,
            is_error=best is not own,
            shares_words=bool(shared),
        )
