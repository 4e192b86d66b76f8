"""The keys that each kind of record may have in `details`. A key is absent rather than empty.

Read them through `Record.todo_details` and its like. An import may bring other keys, which are kept as they are,
and conversations/model.py describes those of captured events.
"""

from typing import Literal, TypedDict

# How a rule came in: typed at a terminal, through an agent's tool, or from a command or program with no terminal.
Via = Literal["terminal", "agent", "script"]


class Common(TypedDict, total=False):
    """What a record of any kind may have."""

    source_id: str  # its id in the store that it was imported from
    forgotten_with: str  # the ref of the session that took it along when that was forgotten
    shared_file: str  # the file in the repository that it follows; see team/shared.py
    shared_as: str  # a fingerprint of that file and of the version that took it
    shared_id: str  # the file's id, where that is not its ref


class Citations(TypedDict, total=False):
    """The files that an event or a lesson cites."""

    files: list[str]
    fingerprints: dict[str, str]  # by path, each file's size and checksum when it was cited
    names: dict[str, str]  # the names in code that a decision cites, each with a file that had it
    absent: list[str]  # the cited files and calls that were not there yet
    cited_in: str  # the worktree's id, where a call was absent


class Replaceable(TypedDict, total=False):
    """What an event, a lesson or a rule has once another supersedes it."""

    reason: str
    reinstated: list[str]  # on a forgotten one: the refs of those that it had replaced


class Reviewed(TypedDict, total=False):
    """What an event or a lesson has once `journal review keep` has confirmed it."""

    kept: str  # when, in ISO 8601
    kept_with: list[str]  # the refs of records that it does not contradict


class EventDetails(Common, Citations, Replaceable, Reviewed, total=False):
    branch: str  # on which a decision, a failure or a milestone was logged
    git: dict[str, str]  # a checkpoint's branch and commit
    metadata: str  # as a compatibility toolset or an import gave it


class TodoDetails(Common, total=False):
    after: list[str]  # the refs of the todos that it waits for
    until: str  # it is not ready before this: a time as `todos.until_at` spells it, or `todos.SOMEDAY`


class LessonDetails(Common, Citations, Replaceable, Reviewed, total=False):
    set_score: float  # stands until outcomes overrule it
    set_label: str  # the label that it was imported with
    declared_global: bool  # it was made global on purpose, not by detection
    evidence: list[str]
    merged_from: list[str]  # the refs of the lessons that it was merged from
    source_successor: str  # the id of a successor that its import lacked


class RuleDetails(Common, Replaceable, total=False):
    commands: list[str]  # the starts of the commands that it guards
    paths: list[str]  # globs of the files that it guards
    requires: list[str]  # its guard is silent if these commands have passed since the last edit
    via: Via
    evidence: list[str]  # the refs of the exchanges that it rests on
    replaces: str  # of a proposal: the ref of the rule whose place it takes once it is accepted
    accepted: bool  # it was a proposal


class DocumentDetails(Common, total=False):
    """A document that is stored in chunks has `body`, `size` and `bytes`, and no text in its row."""

    source: str
    fingerprints: dict[str, str]  # of the project's file that it was saved from
    body: str  # the digest of the text, which names its chunks
    size: int  # in characters
    bytes: int  # in UTF-8
    uncompressed: bool
    masked: str  # see `masking.mark_of`
