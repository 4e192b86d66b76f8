"""What to tell the model on a prompt: the few records that clearly bear on it, and the turns that answer a question."""

import re
from functools import cache

from journal.context import Context
from journal.conversations import messages, open_ends, pastes
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.records import captured, lessons, lookup, outcomes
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
_TOLD, _LEAD = (0.2, 2.5), 1.5
# The less a task says, the more of it must be covered: the share times the weight covered is at least this.
_SHORT = 0.9
# In a conversation that is under way, a prompt mostly means the work in hand. Unless it asks what was, the share is
# this much larger.
_UNDER_WAY = 1.4
# Beside the best match, a record needs this share of its weight.
_RIVAL = 0.7
# A conversation is still on a matter in those of its next exchanges that have this share of the match's weight.
_STILL_ON_IT = 0.35
_NEXT_EXCHANGES = 12
_OWN_EXCHANGES = 50
_MAX_ANSWER, _MAX_QUESTION = 8000, 300
_TITLE_WIDTH, _POINTER_WIDTH = 80, 160
_PAST = r"(?i)\b(?:did|was|were)\b"
_INQUIRY = r"(?:why|what|which|where|who|when (?:did|was|were)|how)\b"


def reminder(ctx: Context, prompt: str, conversation: str, shown: list[str]) -> Reminder | None:
    """Return what to say, if anything. `shown` has the marks of the reader's context.

    A question gets a line on each turn that may answer it. A task gets how the matter was settled, newest first.
    """
    topic, is_question = Topic(ctx, prompt), _is_question(prompt)
    filter_ = lessons.unasked(ctx, Filter(homes(ctx), ("lesson", "fact", "event"), types=("decision", "failure")))
    written = [Item(match.record, match.record.text) for match in _leading(topic.written(filter_))]
    # Every log of a program has the same words, so of a paste only its error tells which turn is meant.
    if len(prompt) > _MAX_QUESTION and (typed := pastes.shortened(prompt)) != prompt:
        topic = Topic(ctx, typed)
    share, weight = _ASKED if is_question else _TOLD
    own = conversations.exchanges(ctx, conversation, _OWN_EXCHANGES)
    if any(one.answer for one in own) and not (is_question and re.search(_PAST, prompt)):
        share *= _UNDER_WAY
    bar = max(share, weight / topic.weight, 0 if is_question else (_SHORT / topic.weight) ** 0.5)
    matches, filter_ = _history(ctx, topic, bar, own, captured.context_start(shown), is_question)
    if is_question:
        past = [_pointer(ctx, topic, match) for match in matches[: wording.MAX_ITEMS]]
    else:
        past = list(filter(None, (_settled(ctx, topic, match, filter_) for match in matches)))
        past += _later_word(ctx, past[0], filter_) if len(past) == 1 else []
    marked = {(_mark(item.record, is_question)): item for item in written + past}
    limit = wording.MAX_WITH_EXCERPTS if past and not is_question else wording.MAX_ITEMS
    marks = [mark for mark in marked if mark not in shown][:limit]
    if not (found := [marked[mark] for mark in marks]):
        return None
    outcomes.note_shown(ctx, [item.record for item in found])
    if past and not is_question:
        found.sort(key=lambda item: -item.record.at)
    return Reminder(wording.listed(ctx, "the subject", found), marks)


def _is_question(prompt: str) -> bool:
    """Whether a prompt wants to know something. "Can you fix it?" only asks for work."""
    if len(prompt) > _MAX_QUESTION:
        return False
    text = prompt.strip().lower()
    polite = re.search(rf"\b(?:can|could|would|will) (?:you|we) (?!(?:\w+ ){{1,2}}{_INQUIRY})", text)
    return bool(re.match(_INQUIRY, text)) or (messages.asks(text) and not polite)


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
    bar = max(_TOLD[0], _TOLD[1] / topic.weight)
    others = [match for match in later if match.weight >= bar and _source(match.record) != _source(ruling.record)]
    return [item for match in others[:1] if (item := _settled(ctx, topic, match, filter_))]


def _pointer(ctx: Context, topic: Topic, match: Match) -> Item:
    """Return one line on a match: what was asked there, and the words that come nearest to the question."""
    passage = match.passage
    text = lookup.by_id(ctx, passage.source).text[passage.start : passage.start + passage.size]
    nearest = words.shorten(max(words.sentences(text), key=topic.covered_by, default=""), _POINTER_WIDTH)
    title = open_ends.title_of(Exchange(match.record).request)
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
    answered = [each for each in onward if each.answer]
    weights = [topic.covered_by(each.answer[:_MAX_ANSWER]) for each in answered]
    enough = _STILL_ON_IT * max([topic.covered_by(match.record.text[:_MAX_ANSWER]), *weights])
    # A recap may have none of the symptom's words, but it goes over the first answer again.
    first = cache(lambda: Topic(ctx, Exchange(match.record).answer[:_MAX_ANSWER]))
    on_it = (
        each
        for each, weight in zip(answered[::-1], weights[::-1], strict=True)
        if weight >= enough or first().share_in(each.answer[:_MAX_ANSWER]) >= _STILL_ON_IT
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
