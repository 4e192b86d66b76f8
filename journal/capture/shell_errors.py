"""Reads a command and its output: whether it failed, what the error was, and whether two errors are the same.

Patterns are compiled on first use, because most commands succeed and need none of them.
"""

import re

from journal import limits
from journal.hosts.events import Run
from journal.text import shell

_MAX_LINES = 3
_LONGEST_LINE = 200

# Programs that only look. They fix nothing, their output may quote any error, and status 1 means "no".
_LOOKING = frozenset(
    """cat head tail less ls ll tree find fd grep egrep fgrep rg ag sed awk wc sort uniq cut nl diff cmp test [ [[
    which type command echo printf pwd cd stat file du df ps pgrep env printenv jq sleep true date journal""".split()
)
_LOOKING_GIT = frozenset("status diff log show blame grep branch ls-files rev-parse remote".split())

# Lines that state an error, and lines that merely might.
_STATED = (
    r"(?:E +)?(?:[\w.]*(?:Error|Exception)\b(?: \[\w+\])?:|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?:"
    r"|ERROR |FAILED |--- FAIL|npm (?:ERR!|error) )"
    r"|.*(?:: (?:fatal )?error\b|\bpanicked at |: command not found|: not found$)"
)
_HINTED = (
    r"(?i)error|exception|fail|fatal|cannot|can't|could not|couldn't|unable to|denied|refused|not found|no such"
    r"|invalid|undefined|missing|timed out|unknown|unexpected|^E  "
)
# Totals and pointers to logs, which are alike for all errors.
_BOILERPLATE = (
    r"(?i)[=_-]{4}|Traceback \(|at \S|File \"|(?:Found )?\d+ (?:errors?|failed|passed)|(?:npm )?warn"
    r"|.*(?:complete log of this run|aborting due to|could not compile|Interrupted: \d)"
)
_VARYING = (
    r"(?<![^\s'\"(=])(?:/(?:tmp|var/folders|private)/[^\s:'\"]*|(?:[a-z]:)?[/\\][^\s:'\"]*[/\\])"  # folders
    r"|\b0x[0-9a-f]+|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]+)*\b"  # addresses, hashes and ids
    r"|(?<=[a-z])(?<!localhost)(?::\d+)+|\(\d+,\d+\)|\bline \d+"  # places in a file
    r"|(?:\d{4}-\d\d-\d\d[t ])?\d\d:\d\d:\d\d[.,\d]*z?|\b\d[\d.]* ?(?:ms|s|seconds?)\b"  # times
    # Other numbers, but for versions, ports and HTTP statuses, which tell errors apart.
    r"|(?<![\w.:])(?<!port )(?![45]\d\d\b)\d+\b(?!\.\d)"
)


def is_read_only(run: Run) -> bool:
    """True if the command only looked, and either saw something or found no match, no file or a difference."""
    if run.status and run.output.strip() and not (run.status == 1 and "diff" in run.command.split()):
        return False
    return all(not step.outputs and only_looks(step.words) for step in shell.commands(run.command[: limits.QUERY]))


def only_looks(words: list[str]) -> bool:
    """True if a simple command changes nothing."""
    if words[0] == "git":
        return _LOOKING_GIT.issuperset(words[1:2])
    return words[0] in _LOOKING and not (words[0] == "sed" and any(word.startswith("-i") for word in words))


def hides_status(command: str) -> bool:
    """In `pytest | tail`, the status is that of tail."""
    return "|" in command and command.rpartition("|")[2].split()[:1] in (["tail"], ["head"], ["tee"], ["true"])


def normalize_command(command: str) -> str:
    """The command without what agents vary from one run to the next."""
    command = re.sub(r"^cd \S+ && | 2>&1| ?\| ?(?:tail|head|tee)\b.*", "", " ".join(command.split()))
    return " ".join(word for word in command.split() if word not in ("-q", "-v", "-vv", "-x", "-s"))


def states_an_error(output: str) -> bool:
    return any(re.match(_STATED, line) for line in _lines(output))


def diagnostic(output: str) -> str:
    """The few lines that say what went wrong."""
    lines = _lines(output)
    telling = [line for line in lines if not re.match(_BOILERPLATE, line)]
    stated = [line for line in telling if re.match(_STATED, line)]
    if stated:
        # The reason often follows on the next line. What comes before is code and progress.
        reason = telling[telling.index(stated[-1]) + 1 :][:1]
        chosen = stated + [line for line in reason if re.search(_HINTED, line)]
    else:
        chosen = [line for line in telling if re.search(_HINTED, line)][-_MAX_LINES:]
    return "\n".join(chosen[:_MAX_LINES] or (telling or lines)[-_MAX_LINES:])


def signature(command: str, error: str) -> str:
    """The same for every occurrence of an error. One that says little is told apart by its command."""
    steady = re.sub(_VARYING, "", error.lower())
    is_distinctive = len(re.findall(r"[^\W\d]{2,}", steady)) >= 4
    return " ".join(steady.split()) + ("" if is_distinctive else "\n" + normalize_command(command))


def _lines(output: str) -> list[str]:
    lines = (line.strip()[:_LONGEST_LINE] for line in output.splitlines())
    return list(dict.fromkeys(filter(None, lines)))
