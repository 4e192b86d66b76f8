"""An exchange that is being written, with as many of its last pages of steps as have been needed."""

from bisect import bisect_right

from journal.context import Context
from journal.conversations import model, store
from journal.conversations.model import Exchange, Part, Role, Step
from journal.records import lookup
from journal.records.model import Record, unmasked
from journal.util import times

MAX_LISTED = 100
_PAGE_CHARACTERS = 4000
_STEP_CHARACTERS = 30  # what a step's details weigh
# A hook and the transcript date the same step no further apart than this.
_SLACK = times.MINUTE
# And two readings of a transcript, of which one began in its middle.
_DRIFT = times.SECOND


class Turn(Exchange):
    """A transcript is the truth, so each of its steps takes the place of the one that a hook reported."""

    def __init__(self, ctx: Context, record: Record) -> None:
        super().__init__(unmasked(record))
        self._ctx = ctx
        self.notes: dict[str, object] = {}  # further details to store
        self.steps: list[Step] = []  # of the pages from `_first` on
        self._first = self.pages
        self._has_new_steps = False
        # Its pages as they were when it was opened, and the steps of those that have been loaded.
        self._numbers = range(self.pages)
        self._stored: dict[int, list[Step]] = {}
        # The times of the first and the last step that came from a transcript, as they were when it was opened.
        self._read: list[int] = []
        match record.details.get("read"):
            case [int(first), int(last), model.READER_VERSION]:
                self._read = [first, last]
            case [int(), int(), int()]:  # its steps are to give way to those that today's readers find
                self._load_back_to(0)
                self.steps, self._has_new_steps = [step._replace(is_live=True) for step in self.steps], True
        self._span = self._read

    @property
    def is_empty(self) -> bool:
        return not (self.parts or self.steps or self.pages or self.files)

    def place_of(self, role: Role, text: str) -> int | None:
        """Return which of its parts already has these words, from the same side."""
        is_users = Part(role, text).is_users
        for place, part in enumerate(self.parts):
            if part.is_users == is_users and (part.text == text if is_users else is_within(text, part.text)):
                return place
        return None

    def add(self, step: Step) -> bool:
        """Add a step, in its place in time. False if a transcript has given it before."""
        if not step.is_live and self._read and self._read[0] <= step.at < self._read[1] and self._has(step):
            return False
        self._load_back_to(step.at if step.is_live else step.at - _SLACK)
        if not step.is_live:
            same = [one for one in self.steps if (one.kind, one.text) == (step.kind, step.text)]
            if step.at in self._read and any(one.at == step.at and not one.is_live for one in same):
                return False
            if live := next((one for one in same if one.is_live), None):
                self.steps.remove(live)
                # A transcript may know no status, and may name only the branch that the conversation began on.
                known = live if step.passed is None and live.passed is not None else step
                step = known._replace(at=step.at, worktree=live.worktree, branch=live.branch, is_live=False)
            self._span = [min(step.at, *self._span, step.at), max(step.at, *self._span, step.at)]
        self.steps.append(step)
        self._has_new_steps = True
        self._sum_up(step)
        return True

    def give_up_live(self, since: int) -> list[Step]:
        """Remove and return the steps that hooks reported from a time on, when a turn began that they missed."""
        if self.ended >= since:
            self._load_back_to(0)
        if taken := [step for step in self.steps if step.is_live and step.at >= since]:
            self.steps, self._has_new_steps = [step for step in self.steps if step not in taken], True
            self.files, self.commands, self.edited = [], {}, 0
            self.ended = max([self.record.at, *(part.at for part in self.parts)])
            for step in self.steps:
                self._sum_up(step)
        return taken

    def _sum_up(self, step: Step) -> None:
        self.ended = max(self.ended, step.at)
        for check in step.checks:
            if len(self.commands) < MAX_LISTED or check.command in self.commands:
                self.commands[check.command] = check.passed
        if step.kind == "edit":
            self.files = list(dict.fromkeys([*self.files, *step.text.split("\n")]))[:MAX_LISTED]
            self.edited = max(self.edited, step.at)

    def save(self) -> None:
        if self._has_new_steps:
            self._save_pages()
        self.record = store.put(
            self._ctx, self.record, *self.content(read=self._span and [*self._span, model.READER_VERSION], **self.notes)
        )

    def _load_back_to(self, at: int) -> None:
        while self._first and (not self.steps or self.steps[0].at > at):
            self._first -= 1
            self.steps[:0] = self._page(self._first)

    def _page(self, number: int) -> list[Step]:
        if number not in self._stored:
            page = lookup.by_ref(self._ctx, model.page_ref(self.record.ref, number))
            self._stored[number] = [step for _, step in model.steps_in(unmasked(page))] if page else []
        return self._stored[number]

    def _has(self, step: Step) -> bool:
        """Whether a step that is dated among those read before is one of them, as it is unless a clock was set back."""
        first, last = (
            bisect_right(self._numbers, at, key=lambda number: (self._page(number) or [step])[0].at)
            for at in (step.at - _DRIFT, step.at + _DRIFT)
        )
        for one in (one for number in range(max(first - 1, 0), last) for one in self._page(number)):
            is_same = one.at == step.at or (one.text == step.text and abs(one.at - step.at) < _DRIFT)
            if is_same and one.kind == step.kind and not one.is_live:
                return True
        return not all(self._stored.values())  # it may have been in a page that was purged

    def _save_pages(self) -> None:
        self.steps.sort(key=lambda step: step.at)
        filled: list[list[Step]] = []
        room = 0
        for step in self.steps:
            if (size := len(step.text) + len(step.error) + _STEP_CHARACTERS) > room:
                filled.append([])
                room = _PAGE_CHARACTERS
            filled[-1].append(step)
            room -= size
        self.pages = max(self.pages, self._first + len(filled))
        for number in range(self._first, self.pages):
            steps, ref = next(iter(filled[number - self._first :]), []), model.page_ref(self.record.ref, number)
            page, at = lookup.by_ref(self._ctx, ref), steps[0].at if steps else self.ended
            if page or not lookup.is_purged(self._ctx, ref):
                page = page or store.draft(self._ctx, model.PAGE, ref, {}, at)
                store.put(self._ctx, page, *model.page_content(self, steps), created=at, session=self.record.session)
        self._has_new_steps = False


def is_within(text: str, earlier: str) -> bool:
    """True if an answer is already there. A hook may have had all of a message that a transcript has in parts."""
    return "".join(text.split()) in "".join(earlier.split())
