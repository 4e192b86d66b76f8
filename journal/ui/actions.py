"""What the buttons and the forms do. Each answers with a notice for the person."""

import shlex
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from urllib.parse import urlencode

from journal.context import Context
from journal.errors import Conflict, InvalidArgument, JournalError, NotFound, ReadOnly, short_repr
from journal.operations import (
    attention,
    browsing,
    exporting,
    forgetting,
    reading,
    review,
    rules,
    sharing,
    todos,
    writing,
)
from journal.operations.forgetting import Action, Criteria
from journal.operations.reading import View
from journal.records.model import SESSION_STATUSES, Record
from journal.report import prose
from journal.report.markup import Content, tag
from journal.team import shared
from journal.text.display import counted, plain
from journal.ui import forms

Given = Mapping[str, str]
_DONE = {"forget": "Forgotten.", "restore": "Restored.", "purge": "Purged."}


class _Changed(Conflict):
    """The record is no longer as the person saw it."""

    def __init__(self, record: Record) -> None:
        super().__init__(f"{record.ref} was changed meanwhile")
        self.record = record


def run(ctx: Context, name: str, given: Given) -> str:
    if ctx.db.read_only:
        raise ReadOnly("the journal is open read-only, so nothing can be changed")
    exporting.require_journal(ctx, "change")
    return tag("div", ACTIONS[name](ctx, given))


def refusal(error: JournalError) -> str:
    """Return the notice of an error. For a record that changed, it has what a form needs to be sent again."""
    said = [tag("p", tag("b", "Nothing was changed: "), prose.inline(message(error)), ".")]
    if not isinstance(error, _Changed):
        return tag("div", said)
    record = error.record
    now = tag("p.text", "\n".join(filter(None, (record.title, record.text))), dir="auto")
    advice = tag("p", "It now reads as follows. Try again if your change should still stand.")
    return tag("div", said, advice, now, data_seen=record.version_id)


def message(error: JournalError) -> str:
    return f"{error.forgotten} is forgotten" if isinstance(error, NotFound) and error.forgotten else str(error)


def _save(ctx: Context, given: Given) -> Content:
    with shared.writing(ctx):
        old = _as_seen(ctx, given) if "ref" in given else None
        form = forms.form_of(old) if old else forms.FORMS.get(given.get("sort"))
        if form is None:
            raise InvalidArgument("there is no form for such a record")
        before = forms.values_of(ctx, form, old) if old else {}
        values = {field.name: given.get(field.name, before.get(field.name, "")) for field in form.fields}
        # A form shows no control characters, so a field that was left alone keeps what is stored.
        values |= {name: text for name, text in before.items() if values[name] == plain(text)}
        if empty := next((field for field in form.fields if not (field.hint or values[field.name].strip())), None):
            raise InvalidArgument(f"'{empty.label}' is empty")
        if old and old.status != "proposed" and values == before:
            return tag("p", "It is as it was.")
        record, masked = form.save(ctx, values, old)
        notes = [f"Masked {counted(masked, 'secret')}."] * bool(masked) + list(map(_to_commit, shared.rewritten(ctx)))
    is_replaced = old and old.status != "proposed" and old.ref != record.ref
    notes += ["Share it if the team is to have it too."] * bool(
        is_replaced and old and old.shared_file and not record.shared_file
    )
    said = tag("p", " ".join(["Replaced." if is_replaced else "Saved.", *notes]), data_ref=record.ref)
    return [said, tag("a", "Show it", href=_address("record", given, ref=record.ref))]


def _address(screen: str, given: Given, **values: str) -> str:
    return f"./{screen}?{urlencode({'project': given.get('project', ''), **values})}"


def _do(ctx: Context, given: Given) -> Content:
    words = _words(given)
    # A purge can erase the bytes only outside a transaction.
    with nullcontext() if "--purge" in words else shared.writing(ctx):
        if "seen" in given:
            _as_seen(ctx, given)
        return _command(ctx, words, given)


def _settle(ctx: Context, given: Given) -> Content:
    """Run one of the review's remedies, if the review still offers it."""
    words = _words(given)
    with ctx.db.read():
        offered = {remedy.command for item in review.review(ctx, View()) for remedy in item.remedies}
    if View().command(*words) not in offered:
        raise Conflict("this was settled or changed meanwhile")
    return _command(ctx, words, given)


def _words(given: Given) -> list[str]:
    try:
        return shlex.split(given.get("command", ""))[1:]
    except ValueError:
        return []


def _as_seen(ctx: Context, given: Given) -> Record:
    record = reading.get(ctx, given.get("ref", ""), forgotten="command" in given)
    if record.version_id != given.get("seen"):
        raise _Changed(record)
    return record


def _command(ctx: Context, words: list[str], given: Given) -> Content:
    """Do what this command of `journal` does, and say what came of it."""
    # These two open their own transactions, and name the files that they change.
    with nullcontext(list[str]()) if words[:1] in (["forget"], ["share"]) else shared.writing(ctx) as changed:
        notes, undo = _run(ctx, words)
    said = [tag("p", prose.inline(note[0].upper() + note[1:])) for note in [*notes, *map(_to_commit, changed)] if note]
    return [said, tag("button", "Undo", data_post=_address("do", given), value=View().command(*undo)) if undo else None]


def _run(ctx: Context, words: list[str]) -> tuple[list[str | None], list[str]]:
    """Run a command, and return what there is to say and the command that undoes it."""
    notes: list[str | None] = []
    undo: list[str] = []
    match words:
        case ["forget", "--restore" | "--purge" as flag, *chosen]:
            notes, _ = _forget(ctx, chosen, "purge" if flag == "--purge" else "restore")
        case ["forget", *chosen]:
            notes, refs = _forget(ctx, chosen, "forget")
            undo = ["forget", "--restore", *refs]  # only these, so that what was forgotten before stays so
        case ["todo", move, ref] if move in todos.MOVES:
            before = reading.get(ctx, ref).status
            todos.save_todo(ctx, ref=ref, status=todos.MOVES[move])
            notes = [f"The todo is {todos.MOVES[move].replace('_', ' ')}."]
            undo = ["todo", next(back for back, status in todos.MOVES.items() if status == before), ref]
        case ["share", "--accept" | "--decline" as choice]:
            sharing.choose(ctx, is_accepted=choice == "--accept")
            notes = ["The shared rules now hold." if choice == "--accept" else "The shared rules are left out."]
        case ["share", ref]:
            files = [one.file for one in sharing.share(ctx, [ref])]
            notes = [*map(_to_commit, files), sharing.ignored_warning(ctx, files), sharing.branch_warning(ctx)]
        case ["rule", "accept", ref]:
            rules.accept(ctx, [ref], "terminal")
            notes = ["Accepted. Agents are given it from now on."]
        case ["review", "keep", *refs]:
            review.keep(ctx, refs)
            notes = ["Kept."]
        case ["review", "dismiss", ref, which, *flags] if flags in ([], ["--undo"]):
            check = None if which == "--keep-checks" else which.removeprefix("--check=")
            attention.dismiss(ctx, ref, check, keep_checks=check is None, undo=bool(flags))
            notes, undo = (["It is open again."], []) if flags else (["Dismissed."], [*words, "--undo"])
        case ["session", ref, "--status", status] if status in SESSION_STATUSES:
            writing.save_session(ctx, ref, status=status)
            notes = [f"The session is {status}."]
        case _:
            raise InvalidArgument(f"{short_repr(shlex.join(words))} is not something that this page does")
    return notes, undo


def _forget(ctx: Context, chosen: list[str], action: Action) -> tuple[list[str | None], list[str]]:
    """Act on some refs or on a conversation, and return what there is to say and the refs of what was changed."""
    earlier = []
    if len(chosen) == 1 and (conversation := chosen[0].removeprefix("--conversation=")) != chosen[0]:
        done = forgetting.by_criteria(ctx, Criteria(conversation), action, dry_run=False)
    else:
        with ctx.db.read():
            earlier = [
                one for ref in chosen for one in browsing.replaced_by(ctx, reading.get(ctx, ref, forgotten=True))
            ]
        done = forgetting.by_refs(ctx, chosen, action)
    left = "A reader has the file open, so the bytes are not erased yet. `journal doctor` finishes that."
    notes = {
        _DONE[action]: True,
        "What it replaced stands again.": any(
            reading.get(ctx, one.ref, forgotten=True).status == "active" for one in earlier
        ),
        left: action == "purge" and not done.erased,
    }
    return [*filter(notes.get, notes), *map(_to_commit, done.changed_files), *done.warnings], list(done.refs)


def _to_commit(path: str) -> str:
    return f"Changed {path}; commit it for your team."


ACTIONS: dict[str, Callable[[Context, Given], Content]] = {"save": _save, "do": _do, "settle": _settle}
