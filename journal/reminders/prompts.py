"""What to tell the model on a prompt: the few records that clearly bear on it, and of a conversation how it ended."""

from functools import cache

from journal import limits
from journal.context import Context
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.records import captured, lessons, outcomes
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.reminders import wording
from journal.reminders.relevance import BAR, Match, Topic
from journal.reminders.wording import Item, Reminder
from journal.text import markdown, words
from journal.text.display import quote_for_prompt

# Beside the best match, a record needs this share of its weight.
_RIVAL = 0.7
_STRONG = 1.5 * BAR
# A conversation is still on a matter in those of its next exchanges that have this share of the match's weight.
_STILL_ON_IT = 0.35
_NEXT_EXCHANGES = 12
_OWN_EXCHANGES = 50
_MAX_ANSWER = 8000
_TITLE_WIDTH = 80
# An excerpt says nothing new if the prompt has this share of its words.
_PASTED = 0.8


def reminder(ctx: Context, prompt: str, conversation: str, shown: list[str]) -> Reminder | None:
    """Return what to say, if anything: the best first, or where the past was discussed, the later word.

    `shown` has the marks of the reader's context.
    """
    topic = Topic(ctx, prompt)
    filter_ = lessons.unasked(ctx, Filter(homes(ctx), ("lesson", "fact", "event"), types=("decision", "failure")))
    written = [Item(match.record, match.record.text) for match in _leading(topic.written(filter_))]
    past = _history(ctx, topic, conversation, captured.context_start(shown))
    past = [item for item in past if not _is_pasted(item.text, prompt)]
    past.sort(key=lambda item: -item.record.at)
    found = [item for item in written + past if _mark(item.record) not in shown]
    found = found[: wording.MAX_WITH_EXCERPTS if past else wording.MAX_ITEMS]
    if not found:
        return None
    outcomes.note_shown(ctx, [item.record for item in found])
    if past:
        found.sort(key=lambda item: -item.record.at)
    return Reminder(wording.listed(ctx, "the subject", found), [_mark(item.record) for item in found])


def _mark(record: Record) -> str:
    """Return what a context notes of a record that it was given."""
    return captured.ANSWER + record.ref if record.automatic and record.type == "exchange" else record.ref


def _is_pasted(excerpt: str, prompt: str) -> bool:
    said = set(words.terms(excerpt).split())
    return len(said.intersection(words.terms(prompt[: limits.QUERY]).split())) >= _PASTED * len(said)


def _leading(matches: list[Match]) -> list[Match]:
    return [match for match in matches if match.weight >= _RIVAL * matches[0].weight]


def _history(ctx: Context, topic: Topic, conversation: str, start: int) -> list[Item]:
    """Return the exchanges and commits on the topic, without those that the reader's context still holds."""
    everything = Filter((ctx.project,), ("event",), ("active",), types=("exchange", "commit"))
    matches = topic.captured(everything, _RIVAL * BAR)
    if not matches:
        return []
    own = conversations.exchanges(ctx, conversation, _OWN_EXCHANGES)
    before = next((exchange.record for exchange in own if exchange.record.at < start), None)
    if before and before.updated > start:
        start = before.at  # the turn went on after the compaction, so the context has its answer
    made = tuple(commit for exchange in own if exchange.record.at >= start for commit in exchange.commits)
    filter_ = conversations.except_since(everything, conversation, start)

    def sources(matches: list[Match]) -> list[Match]:
        """Return the best match of each leading conversation or commit."""
        best: dict[str, Match] = {}
        for match in _leading([m for m in matches if not str(m.record.details.get("commit")).startswith(made)]):
            best.setdefault(_source(match.record), match)
        return list(best.values())

    def settled(matches: list[Match]) -> list[Item]:
        return list(filter(None, (_settled(ctx, topic, match, filter_) for match in matches)))

    def is_in_context(match: Match) -> bool:
        return _source(match.record) == conversation and match.record.at >= start

    # If the context itself matches about as well, the prompt only carries on with the work in hand.
    if any(map(is_in_context, _leading(matches))):
        return []
    leading = sources([match for match in matches if not is_in_context(match)])
    # A weak match must stand alone. Where others are nearly as good, they all share only an area with the prompt.
    bar = BAR if len(leading) == 1 else _STRONG
    found = settled([match for match in leading if match.weight >= bar][: wording.MAX_WITH_EXCERPTS])
    if len(found) == 1:
        # What overturns a ruling speaks of the ruling, and need not repeat the symptom.
        ruling = found[0]
        later = Topic(ctx, ruling.text).captured(filter_._replace(since=ruling.record.at + 1))
        found += settled([match for match in sources(later) if _source(match.record) != _source(ruling.record)][:1])
    return found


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
