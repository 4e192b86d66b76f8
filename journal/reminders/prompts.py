"""What to tell the model on a prompt: the few records that clearly bear on it, and the turns that answer a question."""

import re
from functools import cache

from journal.context import Context
from journal.conversations import messages, pastes
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.records import captured, listing, lookup
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.reminders import wording
from journal.reminders.relevance import Match, Topic
from journal.reminders.wording import Item, Reminder
from journal.text import markdown, words
from journal.text.display import quote_for_prompt

# A turn must cover this share of a question, and this weight.
_ASKED = (0.39, 1.4)
# A task says much that is new. But all the work in its area shares words with it, so what is shown must also cover
# `_LEAD` times as much as the third best conversation or commit does.
_TOLD, _LEAD = (0.2, 4.0), 1.5
# A task that says less than that must be covered nearly whole, and by this weight.
_NEARLY_ALL, _LEAST = 0.85, 2.5
# In a conversation that is under way, a prompt mostly means the work in hand. Unless it asks what was, the match
# must be this much closer.
_UNDER_WAY = 1.4
# Beside the best match, a record needs this share of its weight.
_RIVAL = 0.7
# A conversation is still on a matter in those of its next exchanges that have this share of the match's weight,
# or this share of its answer's.
_STILL_ON_IT, _RECAP = 0.5, 0.25
_NEXT_EXCHANGES = 12
_OWN_EXCHANGES = 50
_MAX_ANSWER, _MAX_QUESTION = 8000, 300
_TITLE_WIDTH, _POINTER_WIDTH = 80, 160
# The number of an issue or a pull request, as in #8, /pull/8, PR 8 or ENT-8.
_TICKET = r"(?:#|[a-z]/|\bPR |[A-Z]{2}-)(\d+)\b"
_PAST = r"(?i)\b(?:did|was|were)\b"
_INQUIRY = r"(?:why|what|which|where|who|when (?:did|was|were)|how)\b"


def reminder(ctx: Context, prompt: str, conversation: str, shown: list[str]) -> Reminder | None:
    """Return what to say, if anything. `shown` has the marks of the reader's context.

    A question gets a line on each turn that may answer it. A task gets how the matter was settled, newest first.
    """
    # Every log of a program has the same words, so of a paste only its error tells which turn is meant.
    topic = Topic(ctx, pastes.shortened(prompt) if len(prompt) > _MAX_QUESTION else prompt)
    is_question, written = _is_question(prompt), _written(ctx, prompt)
    own = conversations.exchanges(ctx, conversation, _OWN_EXCHANGES)
    closer = _UNDER_WAY if any(one.answer for one in own) and not (is_question and re.search(_PAST, prompt)) else 1
    if is_question:
        least = max(closer * _ASKED[0] * topic.weight, _ASKED[1])
    else:
        least = max(closer * _TOLD[0] * topic.weight, min(closer * _TOLD[1], _NEARLY_ALL * topic.said), _LEAST)
    matches, filter_ = _history(ctx, topic, least / topic.weight, own, captured.context_start(shown), is_question)
    if is_question:
        telling = [match for match in matches if not _only_asked(match.record)]
        past = [_pointer(ctx, topic, match) for match in telling[: wording.MAX_ITEMS]]
    else:
        alike = (match for match in matches if not _is_on_another_ticket(prompt, match.record))
        past = list(filter(None, (_settled(ctx, topic, match, filter_) for match in alike)))
        past = [item for item in past if not _is_quoted(item.text, prompt)]
        past += _later_word(ctx, past[0], filter_) if len(past) == 1 else []
    marked = {(_mark(item.record, is_question)): item for item in written + past}
    limit = wording.MAX_WITH_EXCERPTS if past and not is_question else wording.MAX_ITEMS
    marks = [mark for mark in marked if mark not in shown][:limit]
    if not (found := [marked[mark] for mark in marks]):
        return None
    if written:
        from journal.records import outcomes

        outcomes.note_shown(ctx, [item.record for item in found])
    if past and not is_question:
        found.sort(key=lambda item: -item.record.at)
    return Reminder(wording.listed(ctx, "the subject", found), marks)


def _written(ctx: Context, prompt: str) -> list[Item]:
    filter_ = Filter(homes(ctx), ("lesson", "fact", "event"), types=("decision", "failure"))
    matches = Topic(ctx, prompt).written(filter_) if listing.count(ctx, filter_)[0] else []
    return [Item(match.record, match.record.text) for match in _leading(matches)]


def _is_question(prompt: str) -> bool:
    """Whether a prompt wants to know something. "Can you fix it?" only asks for work."""
    if len(prompt) > _MAX_QUESTION:
        return False
    text = prompt.strip().lower()
    polite = re.search(rf"\b(?:can|could|would|will) (?:you|we) (?!(?:\w+ ){{1,2}}{_INQUIRY})", text)
    return bool(re.match(rf"(?:(?:\w+ ){{1,2}}me )?{_INQUIRY}", text)) or (messages.asks(text) and not polite)


def _is_on_another_ticket(prompt: str, record: Record) -> bool:
    """Whether a turn was asked for other numbered tickets than the prompt is. "Review #8" is not about #7."""
    numbers = re.findall(_TICKET, prompt) if len(prompt) <= _MAX_QUESTION and record.conversation else []
    is_numbered = numbers and re.search(_TICKET, Exchange(record).request)
    return bool(is_numbered) and set(numbers).isdisjoint(re.findall(_TICKET, record.text))


def _is_quoted(text: str, prompt: str) -> bool:
    """Whether a prompt has nearly all of a text already, as when a user pastes one agent's findings to another."""
    terms = set(words.terms(text).split())
    return len(terms.intersection(words.terms(prompt[:_MAX_ANSWER]).split())) >= _NEARLY_ALL * len(terms)


def _mark(record: Record, is_pointer: bool) -> str:
    """Return what a context notes of a record that it was given."""
    is_answer = record.automatic and record.type == "exchange" and not is_pointer
    return captured.ANSWER + record.ref if is_answer else record.ref


def _leading(matches: list[Match]) -> list[Match]:
    return [match for match in matches if match.weight >= _RIVAL * matches[0].weight]


def _history(
    ctx: Context, topic: Topic, bar: float, own: list[Exchange], start: int, is_question: bool
) -> tuple[list[Match], Filter]:
    """Return the turns and commits that cover the topic, and a filter for what the reader's context does not hold."""
    # A question may be about any step. A task is matched with what was asked and answered, which is what it is shown.
    types = ("exchange", "commit", *["subagent"] * is_question)
    everything = Filter((ctx.project,), ("event",), ("active",), types=types, steps=is_question)
    matches = topic.captured(everything) if bar < 1 else []
    if not matches or matches[0].weight < bar:
        return [], everything
    conversation = own[0].conversation if own else ""
    before = next((exchange for exchange in own if exchange.record.at < start), None)
    if before and before.record.updated > start:
        start = before.record.at  # the turn went on after the compaction, so the context has its answer
    made = tuple(commit for exchange in own if exchange.record.at >= start for commit in exchange.commits)

    def is_in_context(match: Match) -> bool:
        is_own = match.record.conversation == conversation and match.record.at >= start
        return is_own or str(match.record.details.get("commit")).startswith(made)

    # If the context itself matches about as well, the prompt only carries on with the work in hand.
    if any(map(is_in_context, _leading(matches))):
        return [], everything
    matches = [match for match in matches if not is_in_context(match)]
    if not is_question:
        best = {_source(match.record): match for match in reversed(matches)}
        matches = sorted(best.values(), key=lambda match: -match.weight)
        bar = max(
            [bar, _RIVAL * matches[0].weight, *(_LEAD * match.weight for match in matches[wording.MAX_WITH_EXCERPTS :])]
        )
    found = [match for match in matches if match.weight >= bar]
    return found, conversations.except_since(everything, conversation, start)


def _later_word(ctx: Context, ruling: Item, filter_: Filter) -> list[Item]:
    """Return what a later conversation or commit said of a ruling. To overturn it, it need not repeat the symptom."""
    topic = Topic(ctx, ruling.text)
    later = topic.captured(filter_._replace(since=ruling.record.at + 1))
    bar = max(_TOLD[0], _LEAST / topic.weight)
    others = [match for match in later if match.weight >= bar and _source(match.record) != _source(ruling.record)]
    return [item for match in others[:1] if (item := _settled(ctx, topic, match, filter_))]


def _only_asked(record: Record) -> bool:
    """Whether a record is a question that got no answer."""
    turn = Exchange(record)
    return record.type == "exchange" and not (turn.answer or turn.pages) and _is_question(turn.request)


def _pointer(ctx: Context, topic: Topic, match: Match) -> Item:
    """Return one line on a match: what was asked there, and the words that come nearest to the question."""
    from journal.conversations import open_ends

    passage = match.passage
    text = lookup.by_id(ctx, passage.source).text[passage.start : passage.start + passage.size]
    title = open_ends.title_of(Exchange(match.record).request)
    # A question that was asked before is nearest to itself, and the title shows it already.
    new = [one for one in words.sentences(text) if one.removeprefix("User: ").strip() not in title[:_TITLE_WIDTH]]
    nearest = words.shorten(topic.nearest(new or [text]), _POINTER_WIDTH)
    return Item(match.record, nearest, f"on {quote_for_prompt(title, _TITLE_WIDTH)}" if title else "")


def _source(record: Record) -> str:
    return record.conversation or record.ref


def _settled(ctx: Context, topic: Topic, match: Match, filter_: Filter) -> Item | None:
    """Return a commit's message, or the last answer that the match's conversation gave on the matter."""
    if match.record.type == "commit":
        subject, _, body = match.record.text.partition("\n")
        body = _best_part(topic, body, wording.EXCERPT_WIDTH - len(subject) - 2)
        return Item(match.record, f"{subject}. {body}" if body else subject)
    later = filter_._replace(since=match.record.at)
    onward = conversations.exchanges(ctx, _source(match.record), _NEXT_EXCHANGES, oldest_first=True, among=later)
    answered = [each for each in onward if each.answer and not messages.is_chore(each)]
    weights = [topic.covered_by(each.answer[:_MAX_ANSWER]) for each in answered]
    enough = _STILL_ON_IT * max([topic.covered_by(match.record.text[:_MAX_ANSWER]), *weights])
    # A recap may have none of the symptom's words, but it goes over the first answer again.
    first = cache(lambda: Topic(ctx, Exchange(match.record).answer[:_MAX_ANSWER]))
    on_it = (
        each
        for each, weight in zip(answered[::-1], weights[::-1], strict=True)
        if weight >= enough or first().share_in(each.answer[:_MAX_ANSWER]) >= _RECAP
    )
    last = next(on_it, Exchange(match.record))
    if not last.answer:
        return None
    answer = "Agent: " + _best_part(topic, last.answer, wording.EXCERPT_WIDTH - len("Agent: "))
    # Where there is room, what the user said last shows what the answer agrees to.
    said = [part.text for part in last.parts if part.is_users][-1:]
    room = wording.EXCERPT_WIDTH - len(answer) - len("User:  ")
    is_short = len(answer) < wording.EXCERPT_WIDTH // 3
    text = f"User: {_best_part(topic, said[0], room)} {answer}" if said and is_short else answer
    # An answer to a plan lists what was changed, and leaves it to the plan's title to say what for.
    title = markdown.split_title(Exchange(match.record).request)[0]
    return Item(last.record, text, f"on {quote_for_prompt(title, _TITLE_WIDTH)}" if title else "")


def _best_part(topic: Topic, text: str, width: int) -> str:
    """Return the run of sentences that fits the width and covers most of the topic, without blocks of code."""
    prose = " ".join(text[:_MAX_ANSWER].split("```")[::2]).strip() or text[:_MAX_ANSWER]
    sentences = [" ".join(sentence.split()) for sentence in words.sentences(prose) if sentence.strip()]
    best, best_weight, end = "", -1.0, 0
    for first in range(len(sentences)):
        end = max(end, first + 1)
        while end < len(sentences) and len(" ".join(sentences[first : end + 1])) <= width:
            end += 1
        run = " ".join(sentences[first:end])
        if (weight := topic.covered_by(run)) > best_weight:
            best, best_weight = "… " * bool(first) + run + " …" * (end < len(sentences)), weight
        if end == len(sentences):
            break
    return best
