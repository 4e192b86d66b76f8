"""The forms that open over a screen: the editor of a record, and the question before a purge."""

from journal.errors import InvalidArgument
from journal.operations import browsing, conversations, reading
from journal.records.model import Record
from journal.report import parts
from journal.report.markup import Content, Html, tag
from journal.text.display import counted, plain
from journal.ui import forms
from journal.ui.live import LivePage

_MAX_SUGGESTED = 500


def _editor(page: LivePage) -> Html:
    record = reading.get(page.ctx, page.given["ref"]) if "ref" in page.given else None
    form = forms.form_of(record) if record else forms.FORMS.get(page.given.get("sort"))
    if form is None:
        raise InvalidArgument("there is no form for such a record")
    verb, note = "Add a" if record is None else "Edit this", None
    if record and record.status == "proposed":
        note = "Saving accepts it, and agents are given it from then on."
    elif record and form.replaces:
        verb, note = "Replace this", "The present one stays as its history, and agents get the new one."
        note += " New words start untried." * (record.kind == "lesson")
    values = forms.values_of(page.ctx, form, record) if record else {}
    target = page.url("save", ref=record and record.ref, sort=page.given.get("sort"))
    body = [
        note and tag("p.pointer", note),
        record and tag("input", type="hidden", name="seen", value=record.version_id),
        [_field(field, values.get(field.name, ""), record, page) for field in form.fields],
    ]
    return _dialog(f"{verb} {form.noun}", target, body, tag("button.primary", "Save"))


def _field(field: forms.Field, value: str, record: Record | None, page: LivePage) -> Html:
    usual: dict[str, str | bool] = {
        "name": field.name,
        "placeholder": field.hint,
        "required": not field.hint,
        "dir": "auto",
    }
    control: Content
    if field.shape == "todos":
        control = _todos(value.split(), record, page, usual)
    elif field.shape in ("text", "lines") or "\n" in plain(value):
        # A browser drops the first line break of a text area.
        control = tag("textarea", f"\n{value}", rows="5" if field.shape == "text" else "2", **usual)
    elif field.shape == "number":
        control = tag("input", type="number", min="0", max="100", value=value, **usual)
    else:
        control = tag("input", value=value, disabled=bool(record) and field.shape == "key", autocomplete="off", **usual)
    return tag(f"label.field-{field.name}", field.label, control)


def _todos(chosen: list[str], own: Record | None, page: LivePage, usual: dict[str, str | bool]) -> Content:
    """Render a box for each chosen todo and one more, which offer the open ones by their titles."""
    offered = reading.page(page.ctx, reading.Selection(["todo"], "open"), _MAX_SUGGESTED)
    labels = {one.ref: f"{one.ref} {' '.join(one.title.split())}" for one in offered if not own or one.id != own.id}
    boxes = [
        tag("input", value=labels.get(ref, ref), list="open-todos", autocomplete="off", **usual)
        for ref in (*chosen, "")
    ]
    return [boxes, tag("datalist", [tag("option", value=label) for label in labels.values()], id="open-todos")]


def _confirm(page: LivePage) -> Html:
    also = None
    if "conversation" in page.given:
        found = conversations.find(page.ctx, page.given["conversation"])
        what, opening = (
            f"this conversation of {counted(found.exchanges, 'turn')}",
            browsing.titled(page.ctx, found).title,
        )
        target = page.target("forget", "--purge", f"--conversation={found.id}")
    else:
        record = reading.get(page.ctx, page.given.get("ref", ""), forgotten=True)
        what, opening = f"this {parts.sort_of(record.type or record.kind)}", record.opening()
        if record.name and record.kind != "note":  # a note's is only a hash
            opening = f"{record.name}: {opening}" if opening and opening != record.name else record.name
        target = page.target("forget", "--purge", record.ref)
        if record.kind == "session":
            also = "Its decisions and open todos are forgotten with it."
        elif browsing.replaced_by(page.ctx, record):
            also = "What it replaced is not erased."
    warning = tag("p", "A purge erases it for good, and cannot be undone. Forgetting only hides it. ", also)
    body = [tag("blockquote", opening, dir="auto"), warning]
    return _dialog(f"Purge {what}?", target, body, tag("button.danger", "Purge for good"))


def _dialog(heading: str, target: str, body: Content, submit: Html) -> Html:
    buttons = tag("p.buttons", tag("button", "Cancel", type="button", data_close=True), submit)
    problem = tag("div.problem", role="alert")
    return tag("form", tag("h2", heading, id="asked"), body, problem, buttons, action=target, method="post")


DIALOGS = {"editor": _editor, "confirm": _confirm}
