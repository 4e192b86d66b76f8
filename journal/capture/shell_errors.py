"""Reads a command's output: whether it failed, what the error was, and whether two errors are the same.

Patterns are compiled on first use, because most commands succeed and need few of them.
"""

import re
from functools import lru_cache

from journal.capture import jobs
from journal.hosts.events import Run

OUTPUT_END = 16_000
_MAX_LINES = 3
_LONGEST_LINE = 200
_CLOSING_LINES = 8
# How far from a failed test's name its reason is printed. Errors further off are what passing tests log.
_NEAR = 8

# A runner's tag before each line of a task, such as "[lint:go] ".
_TAG = r"\[[\w:-]+\] +"
_FAILED_TEST = r"FAILED \S+::|--- FAIL|\(fail\) |FAIL:? +\S+ [>(]|not ok \d|test \S+ \.\.\. FAILED|● .* ›"
# Lines that state an error, and lines that merely might.
_STATED = (
    r"(?:E +)?(?:[\w.]*(?:Error|Exception)\b(?: \[\w+\])?:|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?:"
    rf"|ERROR |FAILED |npm (?:ERR!|error) |CONFLICT |[×✖✗] |! \[|\d+:\d+ +error |{_FAILED_TEST})"
    r"|\S+\.\w+:\d+:\d+: (?!warning|note)"
    r"|.*(?:: (?:fatal )?error\b|\bpanicked at |: command not found|: not found$|: (?i:operation not permitted)$)"
)
_HINTED = (
    r"(?i)error|exception|fail|fatal|cannot|can't|could not|couldn't|unable to|denied|refused|not found|no such"
    r"|invalid|undefined|missing|timed out|unknown|unexpected|ignored|killed|segmentation|^E  "
)
# What a runner says when its task has failed, and the totals of a run with failures and of one without.
_RUNNER_FAILED = (
    r"(?i:.*(?:\b(?:task|script|command|recipe|hook)\b.{0,60}\b(?:failed|exited)\b"
    r"|exit(?:ed with)? (?:code|status) [1-9]))"
    r"|g?make(?:\[\d+\])?: \*\*\* \[|FAIL(?:ED)?\b:?(?:$|\t| git )"
)
_SOME_FAILED = r"(?i)(?<![\w.:#/-])[1-9]\d* (?:fail|errors?\b(?! \(\d+ fixed, 0)|issues?:|problems? \()"
_NONE_FAILED = r"(?i)\b0 (?:fail|errors|issues)|\b\d+ pass(?:ed|ing)?\b|^ok\s|^PASS$|all checks passed"
# Lines that are alike for all errors: frames, quoted code, totals and pointers to logs.
_BOILERPLATE = (
    r"(?i)[=_-]{4}|Traceback \(|at \S|File \"|(?:Found )?\d+ (?:errors?|fail|pass|issues?|problems?)|(?:npm )?warn"
    r"|\$ |[>\d ]*[│|]|hint:|usage:|\W*\d+ problems? \(|npm (?:ERR!|error) (?:code|errno|path) "
    r"|.*(?:complete log of this run|aborting due to|could not compile|Interrupted: \d|errors were emitted)"
)
_VARYING = (
    r"(?<![^\s'\"(=])(?:/(?:tmp|var/folders|private)/[^\s:'\"]*|(?:[a-z]:)?[/\\][^\s:'\"]*[/\\])"  # folders
    r"|\b0x[0-9a-f]+|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]+)*\b"  # addresses, hashes and ids
    r"|(?<=[a-z])(?<!localhost)(?::\d+)+|\(\d+,\d+\)|\bline \d+"  # places in a file
    r"|(?:\d{4}-\d\d-\d\d[t ])?\d\d:\d\d:\d\d[.,\d]*z?|\b\d[\d.]* ?(?:ms|s|seconds?)\b"  # times
    # Other numbers, but for versions, ports and HTTP statuses, which tell errors apart.
    r"|(?<![\w.:])(?<!port )(?![45]\d\d\b)\d+\b(?!\.\d)"
)


@lru_cache(maxsize=1)  # a run is asked about several times in a row
def has_passed(run: Run) -> bool | None:
    """Return whether the command passed, or None if neither its status nor its output settles that."""
    is_own = run.status is not None and jobs.has_own_status(run.command, run.status)
    if run.status and is_own:
        return False
    lines = _lines(run.output[-OUTPUT_END:])
    closing = lines[-_CLOSING_LINES:]
    reports_failure = any(re.match(_RUNNER_FAILED, line) or re.search(_SOME_FAILED, line) for line in closing)
    if is_own:
        return None if reports_failure else True  # a wrapper may lose the status
    if not jobs.of_line(run.command):
        return None
    # Passing tests log errors too, so a total of no failures counts unless an error follows it.
    clean = [place for place, line in enumerate(lines) if re.search(_NONE_FAILED, line)]
    rest = lines[clean[-1] + 1 :] if clean else lines
    if reports_failure or any(re.match(_STATED, line) for line in rest):
        return False
    is_doubtful = run.status != 0 or any(re.search(_HINTED, line) for line in _telling(rest[-_CLOSING_LINES:]))
    return None if is_doubtful else True


def diagnostic(output: str) -> list[str]:
    """Return the few lines that say what went wrong, which are none if the output only says that something did."""
    lines = _telling(_lines(output))
    stated = [place for place, line in enumerate(lines) if re.match(_STATED, line)]
    if tests := [place for place in stated if re.match(_FAILED_TEST, lines[place])][:_MAX_LINES]:
        stated = [place for place in stated if any(abs(place - test) <= _NEAR for test in tests)]
    if stated:
        # The reason often follows on the next line. What comes before is code and progress.
        reason = [line for line in lines[stated[-1] + 1 :][:1] if re.search(_HINTED, line)]
        return [*(lines[place] for place in stated), *reason][:_MAX_LINES]
    hinted = [line for line in lines if re.search(_HINTED, line)]
    return hinted[-_MAX_LINES:] or (lines[-1:] if len(lines) == len(_lines(output)) else [])


def first_complaint(output: str) -> str:
    """Return the first line that seems to say in a few words what went wrong, or ""."""
    hinted = (line for line in _telling(_lines(output[:OUTPUT_END])) if re.search(_HINTED, line))
    return next((line for line in hinted if len(line.split()) > 3), "")


def closing(output: str) -> str:
    """Return the output's last lines, where a runner names the task that failed."""
    return "\n".join(output[-OUTPUT_END:].strip().splitlines()[-_CLOSING_LINES:])


def signature(line: str, job: str) -> str:
    """Return what is the same in every occurrence of a diagnostic. One that says little is told apart by its job."""
    steady = " ".join(re.sub(_VARYING, "", line.lower()).split())
    return steady if len(re.findall(r"[^\W\d]{2,}", steady)) >= 4 else f"{steady}\n{job}"


def _telling(lines: list[str]) -> list[str]:
    return [line for line in lines if not (re.match(_BOILERPLATE, line) or re.match(_RUNNER_FAILED, line))]


def _lines(output: str) -> list[str]:
    lines = (line.strip()[:_LONGEST_LINE] for line in output.splitlines())
    lines = (re.sub(f"^{_TAG}", "", line) if line[:1] == "[" else line for line in lines)
    return list(dict.fromkeys(filter(None, lines)))
