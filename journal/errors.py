"""Every error that the journal raises on purpose. The codes are public; the subclasses are not."""

from collections.abc import Iterable


class JournalError(Exception):
    """A refusal or a fault. `code` is stable; `call` is the index of the call at fault in a request."""

    code = "error"
    exit_status = 2
    call: int | None = None

    def __str__(self) -> str:
        """Return the message, fit to store or send even if it names a file whose name is not UTF-8."""
        return super().__str__().encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def as_json(self) -> dict[str, str | int]:
        """Return the error as requests and streams print it."""
        described: dict[str, str | int] = {"code": self.code, "message": str(self)}
        if self.call is not None:
            described["call"] = self.call
        return described


class BadRequest(JournalError):
    code = "bad_request"


class InvalidArgument(JournalError):
    code = "invalid_argument"


class UnknownTool(JournalError):
    code = "unknown_tool"


class NotFound(JournalError):
    """Nothing has that ref or name. `forgotten` is the record's ref if it exists and could be restored."""

    code = "not_found"

    def __init__(self, message: str, forgotten: str | None = None) -> None:
        super().__init__(message)
        self.forgotten = forgotten


class Ambiguous(JournalError):
    code = "ambiguous"


class Conflict(JournalError):
    code = "conflict"


class Forbidden(JournalError):
    code = "forbidden"


class TooLarge(JournalError):
    code = "too_large"


class ReadOnly(JournalError):
    code = "read_only"


class Fault(JournalError):
    """The environment is at fault, not the request: the same call may work elsewhere or later."""

    code = "io_error"
    exit_status = 1


class Busy(Fault):
    code = "busy"


class Damaged(Fault):
    """Stored data cannot be read. `problem` is the message without its advice."""

    code = "damaged"

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem}; {advice}" if advice else problem)
        self.problem = problem


class NotAJournal(Fault):
    code = "not_a_journal"


class NewerFormat(Fault):
    code = "newer_format"


class Unsupported(Fault):
    code = "unsupported"


class MissingExtra(Fault):
    code = "missing_extra"

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(f"{purpose} needs the '{extra}' extra: run pip install '.[{extra}]' in the journal's clone")


def short_repr(value: object) -> str:
    """Return a user's value in a form that is short and printable enough for a message."""
    if isinstance(value, list | tuple | dict):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge integer"
    return repr(value[:80] + "…" if isinstance(value, str) and len(value) > 80 else value)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to a mistyped one, or an empty string."""
    from difflib import get_close_matches

    close = get_close_matches(word[:80], list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
