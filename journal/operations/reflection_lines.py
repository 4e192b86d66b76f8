"""Words each part of a reflection. Every function yields its lines with the most telling first."""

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
from journal.text import statements, words
from journal.text.display import counted, quote_for_prompt

_ASIDE = 140
_LINE = 220
_MAX_REFS = 4
_MAX_TRAPS = 12
_MAX_FILES = 20
_ROLES = {"correction": "rejecting a step", "queued": "while the agent worked", "choice": "answering"}


def message(one: Message, width: int, alike: Sequence[Message] = ()) -> str:
    """Return a message's line. `alike` are later ones that say the same."""
    refs = list(dict.fromkeys(each.turn.record.ref for each in (one, *alike)))
    notes = [f"{len(alike) + 1} times"] * bool(alike) + ["from a script"] * one.turn.is_one_shot
    notes += filter(None, [_ROLES.get(one.part.role), "a long text" * one.is_document])
    size = width if one.is_typed else min(width, _LINE)
    text = _frame(one.text) if one.is_document else one.text
    noted = f" ({', '.join(notes)})" if notes else ""
    return f"- {' '.join(refs[:_MAX_REFS])}{noted} {_quoted(_cut(text, size))}"


def just_done(ctx: Context, one: Message) -> str:
    """Return what the agent had done before a correction: the step that it seems to speak of, or else the last."""
    turn = one.before if one.part.role == "user" else one.turn
    if turn is None:
        return ""
    steps = [step for step in conversations.steps(ctx, turn.record) if turn is one.before or step.at <= one.part.at]
    done = [step for step in steps if step.kind in ("run", "edit")][::-1][:50]
    done = [step for step in done if step.kind == "edit" or calls.jobs(step.text)]
    if step := max(
        done, key=lambda step: len(statements.telling(step.text[:_LINE]).intersection(one.terms)), default=None
    ):
        return f"\n  after the agent {'ran' if step.kind == 'run' else 'edited'} {quote_for_prompt(step.text, _ASIDE)}"
    said = turn.answer if turn is one.before else ""
    return f"\n  after the agent said {quote_for_prompt(said, _ASIDE)}" if said else ""


def in_documents(found: Sequence[Repeat]) -> Iterator[str]:
    for one in found:
        refs = list(dict.fromkeys(each.turn.record.ref for each in one.messages))[-2:]
        yield f"- {' '.join(refs)} ({one.conversations} conversations) {quote_for_prompt(one.phrase, _LINE)}"


def of_traps(ctx: Context) -> Iterator[str]:
    for trap in islice(traps.of_project(ctx), _MAX_TRAPS):
        job, error = quote_for_prompt(trap.job, _ASIDE // 2), quote_for_prompt(trap.error, _LINE)
        line = f"- {trap.turn.ref} ({trap.conversations} conversations) {job} failed with {error}"
        if trap.fix:
            line += f"\n  cure: {quote_for_prompt(trap.fix.sentence, _LINE)}"
        elif trap.conclusion:
            line += f"\n  an agent concluded {quote_for_prompt(trap.conclusion.text, _LINE)}"
        yield line


def of_rules(found: Sequence[Record]) -> Iterator[str]:
    for rule in found:
        state = "declined" if rule.forgotten else "proposed" if rule.status == "proposed" else "stands"
        guard = ", ".join(
            f"{key} {_quoted(', '.join(rule.details[key]))}" for key in rules.GUARD if key in rule.details
        )
        yield f"- {rule.ref} ({state}) {quote_for_prompt(rule.text, _LINE)} {words.shorten(guard, _ASIDE)}".rstrip()


def of_instruction_files(ctx: Context) -> Iterator[str]:
    """Yield the files' names, and then their sentences, those that instruct first."""
    found = dict(islice(documents.instructions(ctx), _MAX_FILES))
    if found:
        yield f"- {counted(len(found), 'file')}: {words.shorten(', '.join(map(_quoted, found)), 2 * _LINE)}"
    lines = [line.strip(" -*\t\n") for text in found.values() for line in text.splitlines() if line[:1] not in "#`|"]
    for line in sorted(dict.fromkeys(filter(statements.telling, lines)), key=lambda line: -statements.force(line)):
        yield f"- {quote_for_prompt(line, _LINE)}"


def _frame(document: str) -> str:
    """Return a document's first lines, with which the user hands it over, and its sentences that are meant to last."""
    lines = document.splitlines()
    lasting = (one.strip() for one in words.sentences("\n".join(lines[2:])) if statements.force(one) > 2)
    return "\n".join([*lines[:2], *(f"… {one}" for one in lasting)])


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
    return quote_for_prompt(text, 2 * len(text) + 2)
