"""What happens in a conversation, in terms that are the same for every host, from a hook or from a transcript."""

from typing import Literal, NamedTuple

StepStatus = Literal["pending", "in_progress", "completed", "deleted"]
# Whether a script started a conversation, not a person. Helpers and people's front ends may start a host in one way.
OneShot = bool | Literal["unless it works"]


class Prompt(NamedTuple):
    """The user's own words, which start a turn."""

    text: str
    id: str = ""  # a transcript's id for the message, which forks and copies of the file keep
    # Its place in the conversation, by each of its names with spaces between. A second prompt in one place takes back
    # the first, and all since.
    place: str = ""
    alias: str = ""  # the id that a reader gives it which began later in the file


class Rewind(NamedTuple):
    """The user took back a turn and all since. One of the fields says which."""

    place: str = ""
    turns: int = 0  # so many of the last, of which some may not have been kept
    prompts: tuple[str, ...] = ()  # the ids of them all


class Remark(NamedTuple):
    """What the user says within a turn: on rejecting a tool call, in answer to a question, or while the agent works."""

    role: Literal["correction", "choice", "queued"]
    text: str


class Answer(NamedTuple):
    text: str
    is_aside: bool = False  # it came after another hook had made the agent go on


class Comment(NamedTuple):
    """What the agent writes on its way: a remark between tool calls, or a plan for the user to approve."""

    kind: Literal["remark", "plan"]
    text: str


class Title(NamedTuple):
    """What the host or the user calls the conversation."""

    text: str


class Edit(NamedTuple):
    paths: list[str]  # absolute, where the host names its working folder


class Run(NamedTuple):
    """A shell command that ran to its end."""

    command: str
    output: str
    status: int | None  # None where the host doesn't say
    folder: str = ""


class Step(NamedTuple):
    """A step of the host's own plan. In a change, an empty text or no status leaves that as it was."""

    id: str
    text: str
    status: StepStatus | None


class Plan(NamedTuple):
    steps: list[Step]
    is_whole: bool  # else the steps are changes to the plan so far


class Report(NamedTuple):
    """A subagent's conclusion."""

    text: str


class Summary(NamedTuple):
    """What a compaction left of the conversation."""

    text: str


class ToolCall(NamedTuple):
    """What a tool is asked to do, which is known before it runs. It is not recorded."""

    folder: str  # where it runs, and where relative paths start
    command: str = ""
    edits: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


Event = Prompt | Rewind | Remark | Answer | Comment | Title | Edit | Run | Plan | Report | Summary
