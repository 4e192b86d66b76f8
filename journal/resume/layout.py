"""Fits sections into a budget. It knows nothing of what they hold.

Sections take turns, and the next turn goes to the one that has used least for its weight. A turn adds an item or,
when none is left, shows more of the texts that were cut. So what one section doesn't need goes to the others.
"""

from collections.abc import Iterable
from typing import NamedTuple

from journal.records.model import Record
from journal.text.display import plural, quote_for_prompt

# A section of this weight gets its first item before any section gets a second turn.
ESSENTIAL = 3.0
# Below this budget, one closing line counts what was left out, in place of a line in each section.
ROOMY = 2000
_NARROWEST = 30
_USUAL_TURN = 150


class Item(NamedTuple):
    label: str  # the digest's own words
    text: str = ""  # stored text, which is quoted and may be cut
    record: Record | None = None
    keep_end: bool = False
    place: tuple[int, ...] = ()  # where it is printed among its section's items; equals keep their order

    def line(self, width: int) -> str:
        return (
            f"- {self.label}: {quote_for_prompt(self.text, width, self.keep_end)}" if self.text else f"- {self.label}"
        )


class Section(NamedTuple):
    heading: str
    items: Iterable[Item]  # best first, and read only as far as there is room
    weight: float
    noun: str  # what the closing line calls one of its items
    total: tuple[int, bool] = (1, True)  # how many there are, and whether that is exact
    rest: str = ""  # the call that lists them
    limit: int | None = None
    widest: float = 0.15  # the share of the budget that one text may take


class Page(NamedTuple):
    text: str
    records: list[Record]


def fit(top: str, sections: Iterable[Section], budget: int) -> Page:
    """`top`, then as much of the sections as `budget` characters hold. No record is shown twice."""
    sheet = _Sheet(top, sections, budget)
    for part in sheet.parts:
        if part.section.weight >= ESSENTIAL:
            sheet.add_item(part)
    waiting = list(sheet.parts)
    while waiting:
        part = min(waiting, key=lambda part: (len(part.text) + _USUAL_TURN) / part.section.weight)
        if not (sheet.add_item(part) or sheet.widen(part)):
            waiting.remove(part)
    records = [item.record for part in sheet.parts for item in part.items if item.record]
    # Only a budget too small for any item is passed, by the lines that say so.
    return Page(sheet.text()[:budget], records)


class _Part:
    """A section as far as it has been filled."""

    def __init__(self, section: Section, width: int) -> None:
        self.section, self.width = section, width
        self._source = iter(section.items)
        self.upcoming = next(self._source, None)
        self.passed = 0  # items that are shown, here or in another section
        self.items: list[Item] = []
        self.lines: list[str] = []
        self.text = ""
        self.full = False

    def advance(self) -> None:
        self.passed += 1
        self.upcoming = next(self._source, None)

    @property
    def left_out(self) -> int:
        return max(self.section.total[0] - self.passed, 1) if self.upcoming else 0

    @property
    def left_out_in_words(self) -> str:
        return f"{self.left_out:,}{'' if self.section.total[1] else '+'}"


class _Sheet:
    def __init__(self, top: str, sections: Iterable[Section], budget: int) -> None:
        self._top, self._budget = top, budget
        self._width = min(max(budget // 25, 70), 400)
        self._shown: set[str] = set()
        self.parts = [part for section in sections if (part := _Part(section, self._width)).upcoming]

    def text(self) -> str:
        return "\n\n".join(filter(None, [self._top, *(part.text for part in self.parts), self._closing()]))

    def add_item(self, part: _Part) -> bool:
        item = part.upcoming
        if item is None or part.full:
            return False
        if item.record and item.record.ref in self._shown:
            part.advance()
            self._redraw(part, part.items, part.lines)
            return True
        if len(part.items) == part.section.limit:
            return False
        part.advance()
        # A first item is worth showing even in a few words.
        for width in range(part.width, part.width - 1 if part.items else _NARROWEST - 1, -10):
            if self._redraw(part, [*part.items, item], [*part.lines, item.line(width)]):
                part.width = width
                if item.record:
                    self._shown.add(item.record.ref)
                return True
        part.upcoming, part.passed, part.full = item, part.passed - 1, True
        return False

    def widen(self, part: _Part) -> bool:
        """Shows more of the section's cut texts, if there is room."""
        step = min(self._width, max(int(part.section.widest * self._budget), 2 * self._width) - part.width)
        while step >= 8 and any(len(item.text) > part.width for item in part.items):
            if self._redraw(part, part.items, [item.line(part.width + step) for item in part.items]):
                part.width += step
                return True
            step //= 2
        return False

    def _redraw(self, part: _Part, items: list[Item], lines: list[str]) -> bool:
        """Gives the part these items, unless the page would then be too long."""
        before = part.items, part.lines, part.text
        part.items, part.lines = items, lines
        if items:
            order = sorted(range(len(items)), key=lambda index: items[index].place)
            part.text = "\n".join([f"## {part.section.heading}", *(lines[index] for index in order)])
            if part.left_out and self._counts_its_own(part):
                part.text += f"\n{part.left_out_in_words} more: {part.section.rest}"
        if len(self.text()) <= self._budget:
            return True
        part.items, part.lines, part.text = before
        return False

    def _counts_its_own(self, part: _Part) -> bool:
        return self._budget >= ROOMY and bool(part.items and part.section.rest)

    def _closing(self) -> str:
        cut = [part for part in self.parts if part.upcoming and not self._counts_its_own(part)]
        if not cut:
            return ""
        counts = ", ".join(f"{part.left_out_in_words} {plural(part.section.noun, part.left_out)}" for part in cut)
        line = f"Left out: {counts}. More: journal_list, or journal_resume with a larger budget."
        if len(line) <= self._budget // 5:
            return line
        return f"{sum(part.left_out for part in cut):,} more: journal_resume, larger budget"
