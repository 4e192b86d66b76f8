"""Fits sections into a budget. It knows nothing of what they hold.

Sections take turns, and the next turn goes to the one that has used least for its weight. A turn adds an item or,
when none is left, shows more of the texts that were cut. So what one section doesn't need goes to the others.
"""

from collections.abc import Iterable
from typing import NamedTuple

from journal.records.model import Record
from journal.text.display import plural, quote_for_prompt

# A section of this weight gets its first item before any section gets a second turn.
ESSENTIAL_WEIGHT = 3.0
# Below this budget, one closing line counts what was left out, in place of a line in each section.
FULL_NOTES_BUDGET = 2000
# The width of a text that only has to be recognised.
BRIEF = 130
_MIN_WIDTH = 30
_TYPICAL_LINE = 150


class Item(NamedTuple):
    """One line of a section."""

    label: str  # the digest's own words
    text: str = ""  # stored text, which is quoted and may be cut
    record: Record | None = None
    keep_end: bool = False
    sort_key: tuple[int, ...] = ()  # where it is printed among its section's items; equals keep their order
    on_topic: bool = False  # it is there for what the work is about, and not just because there was room
    mark: str = ""  # what a model's context notes of having had it, if it has no `record` to go by

    def line(self, width: int) -> str:
        """Return the item as a Markdown list line, with its text cut to `width`."""
        return (
            f"- {self.label}: {quote_for_prompt(self.text, width, self.keep_end)}" if self.text else f"- {self.label}"
        )


class Section(NamedTuple):
    """A heading, its items, and its claim on the budget (`weight`, relative to the other sections)."""

    heading: str
    items: Iterable[Item]  # best first, and read only as far as there is room
    weight: float
    noun: str  # what the closing line calls one of its items
    total: tuple[int, bool] = (1, True)  # how many there are, and whether that is exact
    list_call: str = ""  # the call that lists them
    limit: int | None = None
    max_share: float = 0.15  # the share of the budget that one text may take
    reserved: float = 0  # the share that it may fill, with texts up to `max_share`, before any other has a turn
    max_width: int | None = None  # its texts are cut to this at most, and not widened however much room there is


class Page(NamedTuple):
    """The finished text, those of its records that are on the topic, and what a context notes of having had it."""

    text: str
    on_topic: list[Record]
    marks: list[str]


def fit(top: str, sections: Iterable[Section], budget: int) -> Page:
    """Return a page of `top` and as much of the sections as `budget` characters hold. No record is shown twice."""
    builder = _PageBuilder(top, sections, budget)
    for part in builder.parts:
        if part.section.reserved:
            part.width = max(part.width, int(part.section.max_share * budget))
            while len(part.text) < part.section.reserved * budget and builder.add_item(part):
                pass
    for part in builder.parts:
        if part.section.weight >= ESSENTIAL_WEIGHT:
            builder.add_item(part)
    waiting = list(builder.parts)
    while waiting:
        part = min(waiting, key=lambda part: (len(part.text) + _TYPICAL_LINE) / part.section.weight)
        if not (builder.add_item(part) or builder.widen(part)):
            waiting.remove(part)
    items = [item for part in builder.parts for item in part.items]
    records = [item.record for item in items if item.record and item.on_topic]
    marks = [item.record.ref if item.record else item.mark for item in items if item.record or item.mark]
    # Only a budget too small for any item is passed, by the lines that say so.
    return Page(builder.text()[:budget], records, marks)


class _Part:
    """A section as far as it has been filled."""

    def __init__(self, section: Section, width: int) -> None:
        self.section, self.width = section, min(width, section.max_width or width)
        self._source = iter(section.items)
        self.next_item = next(self._source, None)
        self.shown_count = 0  # items that are shown, here or in another section
        self.items: list[Item] = []
        self.lines: list[str] = []
        self.text = ""
        self.full = False

    def advance(self) -> None:
        self.shown_count += 1
        self.next_item = next(self._source, None)

    @property
    def left_out(self) -> int:
        return max(self.section.total[0] - self.shown_count, 1) if self.next_item else 0

    @property
    def left_out_text(self) -> str:
        return f"{self.left_out:,}{'' if self.section.total[1] else '+'}"


class _PageBuilder:
    """A page that is being filled, and never grows past its budget."""

    def __init__(self, top: str, sections: Iterable[Section], budget: int) -> None:
        self._top, self._budget = top, budget
        self._width = min(max(budget // 25, 70), 400)
        self._shown: set[str] = set()
        self.parts = [part for section in sections if (part := _Part(section, self._width)).next_item]

    def text(self) -> str:
        return "\n\n".join(filter(None, [self._top, *(part.text for part in self.parts), self._closing_line()]))

    def add_item(self, part: _Part) -> bool:
        """Add the section's next item, or skip it if it is shown elsewhere. Return False if no more can be added."""
        item = part.next_item
        if item is None or part.full:
            return False
        if item.record and item.record.ref in self._shown:
            part.advance()
            self._try_update(part, part.items, part.lines)
            return True
        if len(part.items) == part.section.limit:
            return False
        part.advance()
        # A first item is worth showing even in a few words.
        for width in range(part.width, part.width - 1 if part.items else _MIN_WIDTH - 1, -10):
            if self._try_update(part, [*part.items, item], [*part.lines, item.line(width)]):
                part.width = width
                if item.record:
                    self._shown.add(item.record.ref)
                return True
        part.next_item, part.shown_count, part.full = item, part.shown_count - 1, True
        return False

    def widen(self, part: _Part) -> bool:
        """Show more of the section's cut texts. Return False if none is cut or there is no room."""
        step = min(self._width, max(int(part.section.max_share * self._budget), 2 * self._width) - part.width)
        while step >= 8 and not part.section.max_width and any(len(item.text) > part.width for item in part.items):
            if self._try_update(part, part.items, [item.line(part.width + step) for item in part.items]):
                part.width += step
                return True
            step //= 2
        return False

    def _try_update(self, part: _Part, items: list[Item], lines: list[str]) -> bool:
        """Give the part these items and return True, unless the page would then be too long."""
        before = part.items, part.lines, part.text
        part.items, part.lines = items, lines
        if items:
            order = sorted(range(len(items)), key=lambda index: items[index].sort_key)
            part.text = "\n".join([f"## {part.section.heading}", *(lines[index] for index in order)])
            if part.left_out and self._has_own_footer(part):
                part.text += f"\n{part.left_out_text} more: {part.section.list_call}"
        if len(self.text()) <= self._budget:
            return True
        part.items, part.lines, part.text = before
        return False

    def _has_own_footer(self, part: _Part) -> bool:
        return self._budget >= FULL_NOTES_BUDGET and bool(part.items and part.section.list_call)

    def _closing_line(self) -> str:
        """Return the line that counts what was left out of sections that have no footer of their own."""
        cut = [part for part in self.parts if part.next_item and not self._has_own_footer(part)]
        if not cut:
            return ""
        counts = ", ".join(f"{part.left_out_text} {plural(part.section.noun, part.left_out)}" for part in cut)
        line = f"Left out: {counts}. More: journal_list, or journal_resume with a larger budget."
        if len(line) <= self._budget // 5:
            return line
        return f"{sum(part.left_out for part in cut):,} more: journal_resume, larger budget"
