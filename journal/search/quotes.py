"""Chooses the few runs of whole sentences that are likeliest to hold a hit's answer, and says who said each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from journal.context import Context
from journal.conversations.model import PAGE
from journal.limits import EXCERPT
from journal.records import bodies, lookup
from journal.records.model import MaskedText, Record, given
from journal.search import excerpts, speakers
from journal.search.engine import Found, Hit
from journal.search.speakers import Saying
from journal.text import words

# The characters for each of the first results. Later ones, and those that no words were asked for, get the least.
ROOMS = (1700, 1300, 1000, 800, 600)
LEAST_ROOM = 400
_MAX_RUNS = 8
_SENTENCE_END = re.compile(r"\n\s*|(?<=[^\d\s][.!?]) +(?=[^a-z])|(?<=[。！？])")
_LONGEST_SENTENCE = 400
_LIKE_A_LABEL = f"\n(?={'|'.join(map(re.escape, speakers.LABELS.values()))})"
# Besides its best passage, a hit's next best is read for each so much room.
_ROOM_PER_PASSAGE = 500
# A word of the query lends half its weight to a sentence that lies this far after it, or before it.
_AFTER = 300
_BEFORE = 120
# A request states its point first, and an answer its conclusion. Their starts count as this share of the best sentence.
_OPENING = 0.5
# Commands and paths repeat a question's words more often than they answer it.
_NOT_PROSE = 0.6
# A sentence that is worth less than this share of the best is left out, even where there is room.
_LEAST = 0.2


class Quote(NamedTuple):
    """An excerpt, and where its best part starts."""

    text: str
    source: Record  # the hit's record, or a page of its steps
    position: int


class _Sentence(NamedTuple):
    source: Record
    saying: Saying
    start: int
    end: int
    words: dict[str, float]  # the query's words that it has, with their weights


def quote(ctx: Context, hit: Hit, found: Found, room: int) -> Quote:
    """Return a hit's excerpt, with a line for each speaker in turn. A command is never cut, and may pass `room`."""
    record = hit.record
    is_prose = record.text and record.body is None and (record.kind != "document" or record.automatic)
    sentences = list(_sentences(ctx, hit, found, room)) if is_prose or hit.page else []
    if not sentences:
        text, position = excerpts.excerpt(ctx, hit, found)
        return Quote(text, hit.page or record, position)
    values = _values(sentences, found)
    order = sorted(range(len(sentences)), key=lambda index: -values[index])
    chosen = _choose(sentences, [index for index in order if values[index] >= _LEAST * values[order[0]]], room)
    in_turn = sorted(chosen, key=lambda index: (sentences[index].saying.at, _is_answer(sentences[index]), index))
    text = "\n".join(_lines(ctx, [sentences[index] for index in in_turn]))
    return Quote(text, sentences[chosen[0]].source, sentences[chosen[0]].start)


def _is_answer(sentence: _Sentence) -> bool:
    return sentence.source.type == "exchange" and sentence.saying.kind != "user"


def _sentences(ctx: Context, hit: Hit, found: Found, room: int) -> Iterator[_Sentence]:
    """Yield the sentences worth weighing: those of the record, and then those of its steps."""
    # The less room there is, the less needs reading.
    hit = hit if hit.is_command else hit._replace(others=hit.others[: room // _ROOM_PER_PASSAGE])
    places = [((hit.page or hit.record).id, hit.start, hit.size), *hit.others]
    speaker, reach = "command" if hit.is_command else found.speaker, room // 4
    for source in (hit.record, *_pages(ctx, hit)):
        said = [one for one in speakers.sayings(source) if speaker in (None, one.speaker)]
        spans = [(start, start + size) for one, start, size in places if one == source.id]
        around = [(start - reach, end + reach) for start, end in spans]
        around += [(one.start, one.start + reach) for one in (*said[:1], *said[-1:]) if source is hit.record]
        around = [(0, source.size)] if source.size <= room or not (spans or source is hit.record) else around
        text = given(source.text)
        for saying in said:
            # Of the commands and paths, only those that the search met.
            near = spans if saying.speaker != "agent" and source.type == PAGE and spans else around
            for start, end in _cut(text, saying, near):
                yield _Sentence(source, saying, start, end, _words_in(text[start:end], found))


def _pages(ctx: Context, hit: Hit) -> list[Record]:
    """Return the pages of a turn's steps that have a match, in order."""
    pages = {hit.page.id: hit.page} if hit.page else {}
    if more := {source for source, _, _ in hit.others} - {hit.record.id, *pages}:
        pages |= lookup.by_ids(ctx, more)
    return sorted(pages.values(), key=lambda page: (page.at, page.id))


def _cut(text: str, saying: Saying, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence that touches one of the spans. A command, with its error, is one."""
    done = saying.start
    for low, high in sorted(spans):
        if low >= saying.end or high <= done:
            continue
        if saying.is_command:
            yield saying.start, saying.end
            return
        # A record that was written by hand may have a million characters.
        start, last = max(done, low - _LONGEST_SENTENCE), min(saying.end, high + _LONGEST_SENTENCE)
        for stop in chain(map(re.Match.end, _SENTENCE_END.finditer(text, start, last)), [last]):
            while start < stop and start < high:
                end = stop
                if stop - start > _LONGEST_SENTENCE:
                    end = text.rfind(" ", start + 1, start + EXCERPT) + 1 or start + EXCERPT
                if end > low:
                    yield start, end
                start = end
            if start >= high:
                break
        done = start


def _words_in(sentence: str, found: Found) -> dict[str, float]:
    held: dict[str, float] = {}
    for term in filter(found.terms.__contains__, words.terms(sentence).split()):
        word = found.stands_for.get(term, term)
        held[word] = max(held.get(word, 0), found.terms[term])
    for literal in found.literals:
        if literal.lower() in sentence.lower():
            held[f'"{literal}'] = max(found.terms.values(), default=1.0)
    return held


def _values(sentences: list[_Sentence], found: Found) -> list[float]:
    """Return each sentence's worth: the weight of the query's words in it, and less of those that stand near it."""
    values: list[float] = []
    for _, group in groupby(sentences, _group):
        values += _with_lent_words(list(group))
    best = max(values) or 1.0
    for index, (source, saying, start, _, _) in enumerate(sentences):
        if source.type == "exchange":
            values[index] += _OPENING * best * 0.5 ** ((start - saying.start) / _AFTER)
        elif saying.speaker == "command" or saying.kind == "edit":
            values[index] *= _NOT_PROSE
    return values


def _group(sentence: _Sentence) -> tuple[int, int]:
    """Return what the sentences that lend each other words have in common. A step stands alone."""
    return sentence.source.id, sentence.saying.start if sentence.source.type == PAGE else 0


def _with_lent_words(sentences: list[_Sentence]) -> Iterable[float]:
    """Return the sum for each sentence of what each word lends it, from the place where that is most."""
    if len(sentences) == 1:
        return [sum(sentences[0].words.values())]
    gaps = [(b.start + b.end - a.start - a.end) / 2 for a, b in pairwise(sentences)]
    forwards = [(at, at + 1, 0.5 ** (gap / _AFTER)) for at, gap in enumerate(gaps)]
    backwards = [(at + 1, at, 0.5 ** (gap / _BEFORE)) for at, gap in enumerate(gaps)]
    loans = forwards + backwards[::-1]
    by_word: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * len(sentences))
    for at, sentence in enumerate(sentences):
        for word, weight in sentence.words.items():
            by_word[word][at] = weight
    for lent in by_word.values():
        for lender, borrower, share in loans:
            if lent[lender] * share > lent[borrower]:
                lent[borrower] = lent[lender] * share
    return map(sum, zip([0.0] * len(sentences), *by_word.values(), strict=True))


def _choose(sentences: list[_Sentence], order: list[int], room: int) -> list[int]:
    """Return the best sentences that fit, best first, in a few runs and with none said twice."""
    chosen: dict[int, None] = {}
    seen, runs = set(), 0
    for index in order:
        source, saying, start, end, _ = sentences[index]
        if chosen and end - start > room:
            continue
        beside = sum(
            other in chosen and _is_same_saying(sentences[other], sentences[index]) for other in (index - 1, index + 1)
        )
        size = end - start + (0 if beside else len(saying.label) + len("……\n"))
        said = (saying.is_command and saying.kind, given(source.text)[start:end].strip())
        if chosen and (size > room or (not beside and (runs == _MAX_RUNS or said in seen))):
            continue
        chosen[index] = None
        seen.add(said)
        room, runs = room - size, runs + 1 - beside
    return list(chosen)


def _lines(ctx: Context, chosen: list[_Sentence]) -> Iterator[str]:
    """Yield a line for each saying, with an ellipsis for what is left out of it."""
    runs: list[_Sentence] = []
    for sentence in chosen:
        if runs and runs[-1].end == sentence.start and _is_same_saying(runs[-1], sentence):
            sentence = runs.pop()._replace(end=sentence.end)
        runs.append(sentence)

    def read(source: Record, start: int, end: int) -> str:
        is_clean = source.conversation and not isinstance(source.text, MaskedText)
        return source.text[start:end] if is_clean else bodies.read(ctx, source, start, end)

    for _, group in groupby(runs, lambda run: (run.source.id, run.saying)):
        own = list(group)
        source, saying = own[0][:2]
        if saying.is_command:
            # It keeps its lines, none of which may pass for another speaker's.
            end = saying.end - saying.error
            yield saying.label + re.sub(_LIKE_A_LABEL, "\n> ", read(source, saying.start, end))
            if saying.error:
                yield speakers.LABELS["error"] + " ".join(read(source, end, saying.end).split())
        else:
            line = " … ".join(read(source, run.start, run.end) for run in own)
            line = " ".join((line if own[0].start else source.subject_set_off(line)).split())
            yield saying.label + "…" * (own[0].start > saying.start) + line + " …" * (own[-1].end < saying.end)


def _is_same_saying(one: _Sentence, other: _Sentence) -> bool:
    return one.source is other.source and one.saying is other.saying
