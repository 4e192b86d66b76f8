"""The page that the report's views are given here: its links lead to screens, and its commands are buttons."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.operations import browsing, sharing
from journal.operations.entries import CLOSED_STATES
from journal.operations.reading import View
from journal.records.model import RETIRED, Record
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text.words import shorten
from journal.ui import forms

_USUAL_LIMIT = 50
_TITLE = 60


class Moved(Exception):
    """What was asked for is at another address, which is the argument."""


class LivePage(Page):
    """One request for a screen. `given` has the values of its address."""

    unfolded = limits.COUNT

    def __init__(
        self, ctx: Context, screen: str, given: Mapping[str, str], options: Sequence[str], *, can_write: bool
    ) -> None:
        super().__init__(View(options=options), ctx.clock.now(), ())
        self.ctx, self.screen, self.given, self.can_write = ctx, screen, given, can_write
        self.project = ctx.project_name

    @property
    def limit(self) -> int:
        """How many items each list is to have."""
        text = self.given.get("limit", str(_USUAL_LIMIT))
        if not (text.isdecimal() and len(text) < 10):
            raise InvalidArgument(f"'limit' must be a number, not {short_repr(text)}")
        return int(text)

    def url(self, screen: str, /, **values: object) -> str:
        """Return the address of a screen, in this project unless another is named."""
        kept = {key: value for key, value in {"project": self.given.get("project"), **values}.items() if value}
        return f"./{screen}" + f"?{urlencode(kept, errors='replace')}" * bool(kept)

    def here(self, **changes: object) -> str:
        return self.url(self.screen, **{**self.given, **changes})

    def href(self, ref: str) -> str:
        return self.url("record", ref=ref)

    def turn_address(self, conversation: str, turn: str, query: str | None = None) -> str:
        return self.url("conversations", ref=conversation, turn=turn, q=query)

    def turn_link(self, conversation: str, turn: str) -> Html:
        title = shorten(browsing.title_of(self.ctx, conversation), _TITLE) or "read it"
        return tag("a", title, href=self.href(turn), dir="auto")

    def filter_link(self, selector: str, query: str, section: str, *content: Content) -> Html:
        screen, _, state = section.partition("-")
        if screen != "todos":
            return tag(f"span{selector.removeprefix('a')}", "session " * query.startswith("in:"), content)
        is_current = self.given.get("state") == state
        return tag(
            selector, content, href=self.url(screen, state=not is_current and state), aria_current=is_current and "true"
        )

    def origin(self, target: str, label: Html) -> Html:
        return tag("a", label, href=self.url("why", target=target), title="Why is it as it is?")

    def rest(self, line: str, ref: str | None, state: str | None) -> Html:
        if self.is_whole:
            return super().rest(line, ref, state)
        if ref:
            return tag("a", "read it whole", href=self.href(ref))
        is_other = state != self.given.get("state")
        more = self.here(state=state) if is_other else self.here(limit=4 * self.limit)
        return tag("a", "show more", href=more, data_in_place=not is_other)

    def remedies(self, remedies: Sequence[tuple[str, str]]) -> Content:
        buttons = [
            tag("button", purpose[0].upper() + purpose[1:], data_post=self.url("settle", command=line), title=line)
            for purpose, line in remedies
        ]
        return tag("p.choices", buttons) if self.can_write else None

    def controls(self, record: Record) -> Content:
        if not self.can_write:
            return None
        ref, stands = record.ref, record.status not in RETIRED
        purge = self.dialog("Purge…", "confirm", ref=ref)
        if record.forgotten:
            return tag("p.actions", self.post("Restore", "forget", "--restore", record=record), purge)
        if record.status == "proposed":
            accept, decline = (
                self.post("Accept", "rule", "accept", record=record),
                self.post("Decline", "forget", record=record),
            )
            return tag("p.choices", accept, self.dialog("Edit and accept…", "editor", ref=ref), decline)
        moves = {}
        if record.kind == "todo":
            moves = {"Reopen": "reopen"} if record.status in CLOSED_STATES else {"Complete": "done", "Cancel": "cancel"}
        form = forms.form_of(record) if stands else None
        return tag(
            "p.actions",
            [self.post(label, "todo", move, record=record) for label, move in moves.items()],
            form and self.dialog("Replace…" if form.replaces else "Edit…", "editor", ref=ref),
            self.post("Share", "share", record=record) if stands and sharing.can_share(self.ctx, record) else None,
            self.post("Forget", "forget", record=record),
            purge,
        )

    def tick(self, todo: Record) -> Content:
        if todo.forgotten or todo.status in CLOSED_STATES or not self.can_write:
            return None
        target = self.target("todo", "done", record=todo)
        return tag("button.tick", data_post=target, title="Complete", aria_label=f"Complete: {todo.title}")

    def target(self, *words: str, record: Record | None = None) -> str:
        """Return the address that runs a command, on the record unless that has changed since."""
        if record is None:
            return self.url("do", command=View().command(*words))
        return self.url("do", command=View().command(*words, record.ref), ref=record.ref, seen=record.version_id)

    def post(self, label: str, *words: str, record: Record | None = None) -> Html | None:
        return tag("button", label, data_post=self.target(*words, record=record)) if self.can_write else None

    def dialog(self, label: str, name: str, selector: str = "button", **values: str) -> Html | None:
        return tag(selector, label, data_dialog=self.url(name, **values)) if self.can_write else None
