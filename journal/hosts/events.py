"""What happens in a conversation, in terms that are the same for every host."""

from typing import NamedTuple


class Edit(NamedTuple):
    paths: list[str]  # absolute, where the host names its working folder


class Run(NamedTuple):
    """A shell command that ran to its end."""

    command: str
    output: str
    status: int | None  # None where the host doesn't say
