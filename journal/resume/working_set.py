"""The digest's sections on the working set: the files edited lately, and the builds and tests that pass here."""

import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property

from journal.records.exchanges import Exchange
from journal.resume.budget import Item, Section
from journal.text.display import quote_for_prompt

_MAX_FILES = 26
_MAX_OWN_FILES = 14
_FILES_IN_A_LINE = 7
_MAX_COMMANDS = 8
# What a file or a command counts for, against the same in the conversation after it.
_DECAY = 0.8
# A check that counts for less has gone out of use: it ran in one conversation, and in none of the seven since.
_IN_USE = 0.25


class WorkingSet:
    """The files and checks of the recent `activity`, which is given newest first.

    `taken_up` has the exchanges of the work that the digest takes up, oldest first, and `is_own` says whether that is
    the reader's own conversation.
    """

    def __init__(self, root: str, activity: list[Exchange], taken_up: list[Exchange], *, is_own: bool) -> None:
        self._root, self._activity, self._taken_up, self._is_own = root, activity, taken_up, is_own

    @cached_property
    def files(self) -> list[str]:
        """The files of the conversation taken up, and then those edited most, and most lately."""
        own = [path for one in self._taken_up[::-1] for path in one.files[::-1]]
        scores = _scores((one, one.files) for one in self._activity)
        ranked = list(dict.fromkeys([*list(dict.fromkeys(own))[: _MAX_FILES // 2], *scores]))[: 2 * _MAX_FILES]
        present = [path for path in ranked if os.path.isfile(os.path.join(self._root, path))]
        # After a compaction, the room is better spent on the user's words.
        return (present or ranked)[: _MAX_OWN_FILES if self._is_own else _MAX_FILES]

    def sections(self, uncommitted: Container[str], is_failing: Callable[[str], bool]) -> Iterator[Section]:
        """Yield the files of the working set, the uncommitted ones first, and the builds and tests that pass here."""
        lines = [
            _listed(files[start : start + _FILES_IN_A_LINE], label)
            for label, files in (
                ("uncommitted: ", [path for path in self.files if path in uncommitted]),
                ("", [path for path in self.files if path not in uncommitted]),
            )
            for start in range(0, len(files), _FILES_IN_A_LINE)
        ]
        yield Section("Files edited lately", lines, 5, "line of files", (len(lines), True))
        commands = [command for command in self._commands() if not is_failing(command)]
        failed = self._last_failed()
        groups = {
            "": [command for command in commands if command not in failed],
            "but failed when last run: ": [command for command in commands if command in failed],
        }
        lines = [_listed(group, label) for label, group in groups.items() if group]
        yield Section("Builds and tests that have passed here", lines, 3, "command")

    def _commands(self) -> list[str]:
        """Return the checks that passed most, and most lately, without those that have mostly failed."""
        recent = self._activity
        results = Counter((command, passed) for one in recent for command, passed in one.commands.items())
        passed = ((one, [command for command in one.commands if one.commands[command]]) for one in recent)
        # Conversations that checked nothing make no check any older.
        scores = _scores(use for use in passed if use[1])
        variants: dict[str, list[str]] = {}
        for command, score in scores.items():
            if results[command, True] >= results[command, False] and score >= _IN_USE:
                variants.setdefault(_task_of(command), []).append(command)
        # Each task comes before a second way to run any of them.
        return [same[rank] for rank in range(2) for same in variants.values() if rank < len(same)][:_MAX_COMMANDS]

    def _last_failed(self) -> set[str]:
        """Return the checks whose last run failed, unless another way to run the task passed in that turn or later."""
        failed: set[str] = set()
        for one in reversed(self._activity):
            failed = failed - one.commands.keys() | {each for each, passed in one.commands.items() if passed is False}
            if failed:
                tasks = {_task_of(each) for each, passed in one.commands.items() if passed}
                failed = {each for each in failed if _task_of(each) not in tasks}
        return failed


def _scores(uses: Iterable[tuple[Exchange, list[str]]]) -> dict[str, float]:
    """Score names by the conversations that used them, given newest first, and return the best first."""
    ages: dict[str, int] = {}
    used = dict.fromkeys(
        (name, ages.setdefault(one.conversation, len(ages))) for one, names in uses for name in reversed(names)
    )
    scores: dict[str, float] = {}
    for name, age in used:
        scores[name] = scores.get(name, 0) + _DECAY**age
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def _task_of(command: str) -> str:
    """Return a command without its options, paths and variables: "go test" for `go test -race ./...`."""
    return " ".join(word for word in command.split()[:4] if word[0].isalpha() and word.islower() and "/" not in word)


def _listed(names: list[str], label: str = "") -> Item:
    return Item(label + ", ".join(quote_for_prompt(name, 200, keep_end=True) for name in names))
