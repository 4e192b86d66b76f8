"""Words each part of a reflection. Every function yields its lines with the most telling first."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from journal.backfill import documents
from journal.context import Context
from journal.conversations import store as conversations
from journal.conversations import traps
from journal.conversations.said import Message, Repeat
from journal.records import rules
from journal.records.model import Record
from journal.shell import calls
from journal.text import filler, statements, words
from journal.text.display import counted, quote_to_read
from journal.util import times

_ASIDE = 140
_LINE = 220
_MAX_REFS = 4
_MAX_TRAPS = 12
_COMMON = 3  # conversations
_OPTION = 6  # words: a longer answer is the user's own
_MAX_FILES = 20
_ROLES = {"correction": "rejecting a step", "queued": "while the agent worked", "choice": "answering"}


def message(one: Message, text: str, alike: Sequence[Message] = ()) -> str:
    """Return the line that quotes a message, or a part of it. `alike` are others that say the same."""
    every = (one, *alike)
    refs = list(dict.fromkeys(each.turn.record.ref for each in every))
    notes = [last_day(every), *[f"{len(every)} times"] * bool(alike), *["from a script"] * one.turn.is_one_shot]
    notes += filter(None, [_ROLES.get(one.part.role), "with a long text" * one.is_document])
    notes += ["the agent had offered it"] * all(each.was_offered for each in every)
    return f"- {' '.join(refs[:_MAX_REFS])} ({', '.join(notes)}) {_quoted(text)}"


def subject(repeat: Repeat) -> str:
    company = ", ".join(f"{quote_to_read(word)} in {count}" for word, count in repeat.companions[:_MAX_REFS])
    company = f" (with {company})" * bool(company)
    return f"{quote_to_read(repeat.phrase)}, in {repeat.conversations} conversations{company}:"


def last_day(messages: Sequence[Message]) -> str:
    return _day(max(one.turn.record.at for one in messages))


def gist(one: Message, width: int) -> str:
    """Return what is worth quoting of a message, which is nothing if it only picks an option of the agent's."""
    if one.part.role == "choice":
        answer = one.text.partition(" (asked: ")[0]
        return _cut(one.text, _LINE) * (len(answer.split()) > _OPTION or statements.force(answer) > 2)
    if one.is_document:
        return _cut(_frame(one.text), width)
    return _cut(one.text, width if one.is_typed else min(width, _LINE))


def just_done(ctx: Context, one: Message) -> str:
    """Return the step that a correction speaks of, or the last if the user broke in. Any other would mislead."""
    turn = one.before if one.part.role == "user" else one.turn
    if turn is None:
        return ""
    steps = [step for step in conversations.steps(ctx, turn.record) if turn is one.before or step.at <= one.part.at]
    done = [
        pair
        for step in steps[::-1][:50]
        for pair in [("edited", step.text)] * (step.kind == "edit")
        + [("ran", job.text) for job in (calls.jobs(step.text) if step.kind == "run" else ())]
    ]
    named = set(one.terms) - (filler.EVERY_REQUEST - filler.ROUTINE)

    def shared(verb: str, text: str) -> int:
        # A commit's message, and the paths in a command, have the words of any remark on the same task.
        own = [word for word in text.split()[:4] if "/" not in word] if verb == "ran" else [text.rpartition("/")[2]]
        return len(named & statements.telling(" ".join(own)))

    verb, text = max(done, key=lambda pair: shared(*pair), default=("", ""))
    return f"\n  after the agent {verb} {quote_to_read(text, _ASIDE)}" * bool(
        text and (shared(verb, text) or one.breaks_in)
    )


def in_documents(found: Sequence[Repeat]) -> Iterator[str]:
    for one in found:
        messages = [each.message for each in one.mentions]
        refs = " ".join(list(dict.fromkeys(each.turn.record.ref for each in messages))[-2:])
        yield f"- {refs} ({last_day(messages)}, {one.conversations} conversations) {quote_to_read(one.phrase, _LINE)}"


def of_traps(ctx: Context) -> Iterator[str]:
    """Yield each cure once, with its commonest error. One with nothing known of it must be common to be named."""
    cures: set[str] = set()
    for trap in islice(traps.of_project(ctx), _MAX_TRAPS):
        if trap.fix:
            known = f"cure: {_quoted(trap.fix.sentence)}"
        elif trap.conclusion:
            known = f"an agent concluded, in {trap.conclusion.turn.ref}: {_quoted(trap.conclusion.text)}"
        else:
            known = ""
        if known not in cures and (known or trap.conversations >= _COMMON):
            cures.update(filter(None, [known]))
            job, error = quote_to_read(trap.job, _ASIDE // 2), quote_to_read(trap.error, _ASIDE)
            known = known or f"no cure is known: `journal read {trap.turn.ref}` shows what the agent did next"
            yield f"- {trap.turn.ref} ({trap.conversations} conversations) {job} failed with {error}\n  {known}"


def of_rules(found: Sequence[Record]) -> Iterator[str]:
    for rule in found:
        state = "declined" if rule.forgotten else "proposed"
        if rule.status == "active":
            state = f"dropped {_day(rule.updated)}" if rule.forgotten else "stands"
        guard = ", ".join(
            f"{key} {_quoted(', '.join(rule.details[key]))}" for key in rules.GUARD if key in rule.details
        )
        yield f"- {rule.ref} ({state}) {quote_to_read(rule.text, _LINE)} {words.shorten(guard, _ASIDE)}".rstrip()


def of_instruction_files(ctx: Context) -> Iterator[str]:
    """Yield the files' names, and then their sentences, those that instruct first."""
    found = dict(islice(documents.instructions(ctx), _MAX_FILES))
    if found:
        yield f"- {counted(len(found), 'file')}: {words.shorten(', '.join(map(_quoted, found)), 2 * _LINE)}"
    lines = [line.strip(" -*\t\n") for text in found.values() for line in text.splitlines() if line[:1] not in "#`|"]
    for line in sorted(dict.fromkeys(filter(statements.telling, lines)), key=lambda line: -statements.force(line)):
        yield f"- {quote_to_read(line, _LINE)}"


def _day(at: int) -> str:
    return f"{times.to_datetime(at).astimezone():%Y-%m-%d}"


def _frame(document: str) -> str:
    """Return the line with which the user hands a document over, and its sentences that begin as standing orders."""
    first, _, rest = document.partition("\n")
    sentences = (one.strip(" -*\n") for one in words.sentences(rest))
    orders = (one for one in sentences if statements.force(" ".join(one.split()[:2])) > 1 and re.match(r"\w+[ ']", one))
    return "\n".join([first, *(f"… {one}" for one in dict.fromkeys(orders))])


def _cut(text: str, size: int) -> str:
    """Return a text, or as much as fits of its start, the sentences that instruct, and its end."""
    if len(text) <= size:
        return text
    parts = words.sentences(text)
    parts = [words.shorten(part, size // 2 if parts[1:] else size - 1) for part in parts]
    telling = (at for at, part in enumerate(parts) if at == 0 or len(statements.telling(part)) > 1)
    order = sorted(telling, key=lambda at: (at > 0, -statements.force(parts[at]), at < len(parts) - 1))
    kept, room = set(), size
    for place in order:
        if len(parts[place]) < room:
            kept.add(place)
            room -= len(parts[place]) + 3
    return " ".join(part if at in kept else "…" for at, part in enumerate(parts) if at in kept or at - 1 in kept)


def _quoted(text: str) -> str:
    return quote_to_read(text, 2 * len(text) + 2)
