"""Reads what a command printed: whether it passed, what failed, and whether two errors are the same.

Patterns are compiled on first use, because most commands succeed and need few of them.
"""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from journal.shell import calls, checks, effects
from journal.shell.programs import Call

OUTPUT_END = 16_000  # how much is read of each end of an output
_MAX_LINES, _LONGEST_LINE, _CLOSING_LINES, _MAX_CALLS = 3, 200, 8, 100
# How far from a failed test's name its reason is printed. Errors further off are what passing tests log.
_NEAR = 8

# What a runner puts before each line of a task: "[lint:go] ", "@shop/core test: ", "web:build: " or "api-1 | ".
_TAG = (
    r"^(?:\[(?:[a-z][\w:-]*|\d)\] |[\w-]+-\d +\| "
    r"|(?:@[\w.-]+/[\w.-]+[ :][a-z]|[@\w./-]+[ :](?:test|build|lint|typecheck|check))[\w:-]*:(?: |$)) *"
)
_FAILED_TEST = r"FAILED \S+::|--- FAIL|\(fail\) |FAIL:? +\S+ [>(]|not ok \d|test \S+ \.\.\. FAILED|● .* ›"
# Lines that state an error, and lines that merely might.
_STATED = (
    r"(?:E +)?(?:[\w.]*(?:Error|Exception)\b(?: \[\w+\])?:|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?:"
    rf"|\[?ERROR\]? |FAILED |npm (?:ERR!|error) |CONFLICT |[×✖✗] |! \[|\d+:\d+ +error |{_FAILED_TEST})"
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
_TESTS_PASSED = r"\b0 fail|\b[1-9]\d* pass(?:ed|ing)?\b|^ok\s|^PASS$|^OK$"
_NONE_FAILED = rf"(?i){_TESTS_PASSED}|\b0 (?:errors|issues)|all checks passed"
# Lines that are alike for all errors: frames, quoted code, totals and pointers to logs.
_BOILERPLATE = (
    r"(?i)[=_-]{4}|Traceback \(|at \S|File \"|(?:Found )?\d+ (?:errors?|fail|pass|issues?|problems?)|(?:npm )?warn"
    r"|\$ |[>\d ]*[│|]|hint:|usage:|\W*\d+ problems? \(|npm (?:ERR!|error) (?:code|errno|path) "
    r"|.*(?:complete log of this run|aborting due to|could not compile|Interrupted: \d|errors were emitted)"
)
_NOT_STARTED = (
    r"(?im)command not found|: not found$|(?:unrecognized|unknown|no such) (?:sub)?(?:command|option|flag|argument)"
    r"|unexpected argument|flag provided but not|missing script|script not found|(?:command|task) \S+ (?:not )?found"
    r"|no rule to make target \S+ +stop|no matches found:|file or directory not found|python[\d.]*: no module named"
)
# The shell or a program refuses a line as it is written. Each form has the word that is at fault.
_REFUSED = (
    r"(?m)^(?:\(eval\)|zsh):(?:\d+:)? (?:no matches found: (\S+)|(=+) not found)$"
    r"|^(?:\S+: (?:illegal|invalid) option -- '?(\w)'?|error: unexpected argument '(.+)' found)$"
    r"(?=[\s\S]{0,99}\n(?:[Uu]sage:|Try ))"
)
_LOST = r"(?i)\bcd:.*(?:no such file|not a directory|can't cd|permission denied)"
_ASSERTION = r"(?i)\bassert|\bexpect(?:\(|ed\b.* to )|^error:\s+(?:not equal|should |received unexpected|an error is)"
# What only a certain program, subcommand or kind of call prints when it fails.
_SIGNS = {
    "merge pull rebase cherry-pick revert am stash": r"^CONFLICT \(|^Automatic merge failed|ould not (?:apply|revert) ",
    "push": r"^! \[|failed to push",
    "commit": r"nothing (?:added )?to commit|no changes added|^husky|pre-commit",
    "git": r"^fatal: |^error: pathspec|paths are ignored|^error: Your local changes",
    "python pytest": r"^Traceback \(|^E  ",
    "gofmt": r"^\S+\.go:\d+:\d+: (?:expected|missing) ",
    "golangci-lint lint": r"^[1-9]\d* issues?:",
    "install ci sync add": r"No matching distribution|ERESOLVE|E404|No solution found",
    "tsc typecheck build": r"\berror TS\d",
}
# Programs that say who they are when they fail.
_SPEAKING = frozenset("git mkdir rm cp mv touch chmod ln tee export unset source . gofmt".split())
# Checkers whose output always shows a failure, so that its absence shows a pass.
_LOUD = frozenset("go cargo tsc mypy eslint biome golangci-lint make just mise bun pnpm yarn".split())
_VARYING = (
    r"(?<![^\s'\"(=])(?:/(?:tmp|var/folders|private)/[^\s:'\"]*|(?:[a-z]:)?[/\\][^\s:'\"]*[/\\])"  # folders
    r"|\b0x[0-9a-f]+|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]+)*\b"  # addresses, hashes and ids
    r"|(?<=[a-z])(?<!localhost)(?::\d+)+|\(\d+,\d+\)|\bline \d+"  # places in a file
    r"|(?:\d{4}-\d\d-\d\d[t ])?\d\d:\d\d:\d\d[.,\d]*z?|\[?\b\d[\d.]* ?(?:ms|s|seconds?)\b\]?"  # times
    r"| (?:imported )?from '?/\S+"  # the file that wanted a missing package
    r"|^(?:\(eval\)|zsh|bash|sh):(?: line)? ?(?:\d+:)?|(?<==)=+"  # the shell, and a rule of any length
    r"|(?<=no matches found:).*=.*"  # an option or an address that it took for a pattern
    # Other numbers, but for versions, ports and HTTP statuses, which tell errors apart.
    r"|(?<![\w.:])(?<!port )(?![45]\d\d\b)\d+\b(?!\.\d)"
)
# What is denied in a folder is denied for each file there, whoever asks.
_DENIED = r"(?i) ((?:/[^/\s]+){1,4})\S*: (operation not permitted|permission denied|read-only file system)"
_COMMIT = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] "
# After a quiet commit: the new end of a pushed range, or the first line of a log.
_LATER_NAMED = r"(?m)^(?: +(?:\+ )?[0-9a-f]{7,40}\.{2,3}|commit )?([0-9a-f]{7,40})(?: |$)"


class Outcome(NamedTuple):
    """How a line went. None stands for what neither its status nor its output settles."""

    passed: bool | None
    failed: Call | None  # the job that failed, or the likeliest
    lines: list[str]  # the few that state the error
    checks: list[tuple[Call, bool | None]]  # those that it ran, and whether each passed
    commits: list[str]  # the hashes that git printed for those that it made
    only_looked: bool  # it saw something, or found no match, no file or a difference
    has_committed: bool = False  # whether or not git printed the hash


def outcome(line: str, output: str, status: int | None) -> Outcome:
    """Return what a line's status, which is None where the host gives none, and its output say of it."""
    ran = calls.of_line(line)
    if all(map(effects.only_looks, ran)):
        if refused := _refusal(ran, output):
            return refused
        if status in (None, 0, 1) or not output.strip():
            return Outcome(True if status == 0 else None, None, [], [], [], True)
    if len(output) > 2 * OUTPUT_END:
        output = output[:OUTPUT_END].rpartition("\n")[0] + "\n" + output[-OUTPUT_END:]
    lines, ran = _lines(output), ran[-_MAX_CALLS:] or (Call("", text=line[:_LONGEST_LINE]),)
    passed = _has_passed(ran, _lines(output[-OUTPUT_END:]) if len(output) > OUTPUT_END else lines, status)
    results = {
        place: _has_check_passed(ran, place, output, status, passed)
        for place, call in enumerate(ran)
        if checks.is_check(call)
    }
    failed, stated = None, []
    if passed is False:
        (place, is_sure), stated = _culprit(ran, lines, status), _diagnostic(lines)
        failed = ran[place]
        if is_sure:
            _blame(results, ran, place, stated, status)
    commits, has_committed = _commits(ran, output, passed)
    found = [(ran[place], result) for place, result in results.items()]
    return Outcome(passed, failed, stated, found, commits, False, has_committed)


def identity(lines: list[str], job: Call) -> str:
    """Return what is the same in every occurrence of an error, and particular to it.

    That is its cause, whichever test or command met it. An assertion is told apart by its test, and a line that says
    little by its job.
    """
    lines = _lines("\n".join(lines)) or [""]
    test = next((line for line in lines if re.match(_FAILED_TEST, line)), "")
    cause = cause_in(lines)
    if denied := re.search(_DENIED, cause):
        return " ".join(denied.groups()).lower()
    steady = _steady(cause)
    is_telling = len(re.findall(r"[^\W\d]{2,}", steady)) >= 4 and not re.search(_ASSERTION, cause)
    if is_telling or re.search(_REFUSED, f"{cause}\nusage:"):  # the usage that followed it is not kept
        return steady
    return _steady(test) if test else f"{steady}\n{' '.join(checks.essential(job))}"


def cause_in(lines: list[str]) -> str:
    """Return the first of an error's lines that does more than name a failed test, or ""."""
    return next((line for line in lines if not re.match(_FAILED_TEST, line)), "")


def is_particular(lines: list[str]) -> bool:
    """False if the lines fit any cause: they are none, a merge's conflict, or an assertion without its test."""
    if not lines or lines[0].startswith("CONFLICT "):
        return False
    return not re.search(_ASSERTION, lines[0]) or any(re.match(_FAILED_TEST, line) for line in lines)


def first_complaint(output: str) -> str:
    """Return the first line that seems to say in a few words what went wrong, or ""."""
    hinted = (line for line in _telling(_lines(output[:OUTPUT_END])) if re.search(_HINTED, line))
    return next((line for line in hinted if len(line.split()) > 3), "")


def _steady(line: str) -> str:
    return " ".join(re.sub(_VARYING, "", line.lower()).split())


def _refusal(ran: tuple[Call, ...], output: str) -> Outcome | None:
    """Return the failure of a line that was only to look, if a word of it was refused."""
    ends = f"{output[: _LONGEST_LINE * 2]}\n{output[-_LONGEST_LINE * 2 :]}"
    if not (" found" in ends or " option -- " in ends) or not (found := re.search(_REFUSED, ends)):
        return None
    word = f"-{found[3]}" if found[3] else found[found.lastindex or 0]
    failed = next((call for call in ran if word in call.text), None)
    return Outcome(False, failed, [found[0][:_LONGEST_LINE]], [], [], False) if failed else None


def _has_passed(ran: tuple[Call, ...], lines: list[str], status: int | None) -> bool | None:
    jobs = list(filter(effects.is_job, ran))
    is_lost = any(call.program == "cd" for call in ran) and any(re.search(_LOST, line) for line in lines)
    if is_lost or (status and (status > 1 or not effects.only_looks(ran[-1]))):
        return False
    closing = lines[-_CLOSING_LINES:]
    reports_failure = any(re.match(_RUNNER_FAILED, line) or re.search(_SOME_FAILED, line) for line in closing)
    if status == 0 and all(job.decides for job in jobs):
        return None if reports_failure else True  # a wrapper may lose the status
    if not jobs:
        return None
    # Passing tests log errors too, so a total of no failures counts unless an error follows it.
    clean = [place for place, line in enumerate(lines) if re.search(_NONE_FAILED, line)]
    rest = lines[clean[-1] + 1 :] if clean else lines
    has_failed_test = any(map(checks.is_test, jobs)) and any(re.match(_FAILED_TEST, line) for line in lines)
    if reports_failure or has_failed_test or any(re.match(_STATED, line) for line in rest):
        return False
    is_doubtful = status != 0 or any(re.search(_HINTED, line) for line in _telling(rest[-_CLOSING_LINES:]))
    return None if is_doubtful else True


def _has_check_passed(
    ran: tuple[Call, ...], place: int, output: str, status: int | None, passed: bool | None
) -> bool | None:
    """Return True if the status shows that a check passed, or else its output does."""
    call = ran[place]
    if "fmt" in call.program and "-l" in call.options:  # it lists what is wrong, and passes
        return True if status == 0 and not output.strip() and not call.is_silenced else None
    if status == 0 and call.decides and (passed or not all(job.decides for job in ran if effects.is_job(job))):
        return True
    filters = list(takewhile(lambda each: each.is_filter, ran[place + 1 :]))
    if not passed or any(each.program == "head" and output.count("\n") + 1 >= _head(each) for each in filters):
        return None
    if checks.is_test(call):
        tests = [each for each in ran if checks.is_test(each)]
        is_partial = any(re.search("ok|(?i:pass)", each.text) and "fail" not in each.text.lower() for each in filters)
        totals = [line for line in output.splitlines() if re.search(_TESTS_PASSED, line.strip())]
        return True if len(totals) >= len(tests) and not is_partial and not call.is_conditional else None
    is_whole = all(each.program in ("head", "tail", "cat", "tee") or "-v" in each.options for each in filters)
    # Where the status is lost, an error that a later command's output pushed out of the closing lines still counts.
    is_clean = not any(re.match(_STATED, line) or re.match(_RUNNER_FAILED, line) for line in _lines(output))
    is_clean &= call.program in _LOUD or "All checks passed" in output
    is_seen = not (call.is_conditional or any(each.is_silenced for each in (call, *filters)))
    return True if is_whole and is_clean and is_seen else None


def _head(call: Call) -> int:
    count = re.search(r"\d{1,9}", " ".join(call.arguments))
    return 0 if "-c" in call.options else int(count[0]) if count else 10


def _culprit(ran: tuple[Call, ...], lines: list[str], status: int | None) -> tuple[int, bool]:
    """Return the place of the call that failed, and whether the output leaves no doubt of it."""
    text, closing = "\n".join(lines), lines[-_CLOSING_LINES:]
    speakers = set(
        re.findall(r"(?m)(?:^|[:/] ?)([\w.-]+)(?=:(?:\d+:)? )", text) + re.findall(r"not found: (\S+)", text)
    )
    signs = {name for names, sign in _SIGNS.items() if re.search(f"(?m){sign}", text) for name in names.split()}
    has_failed_test = any(re.match(_FAILED_TEST, line) or re.search(r"^FAIL\t|\b[1-9]\d* fail", line) for line in lines)
    said = {word for line in closing if re.match(_RUNNER_FAILED, line) for word in re.findall(r"[\w:-]*\w", line)}
    is_about_code = re.search(r"(?m)^\S+\.\w+[:(]\d+|^[×✖] |^\d+:\d+ +error", text) is not None
    uses = Counter(word for call in ran for word in set(call.words[:4]))
    weights: dict[int, tuple[int, ...]] = {}
    for place, call in enumerate(ran):
        is_job, names = effects.is_job(call), {call.program, *call.operands[:2]}
        may_stop = is_job or call.program == "cd" or (bool(status) and call.then != "|")
        weight = (
            has_failed_test and checks.is_test(call),
            may_stop and any(words[0] in speakers for words in call.spellings),
            is_job and any(uses[word] == 1 for word in said & names),
            is_job * len(signs & names),
            (is_about_code and checks.is_check(call) and "-l" not in call.options) * (2 - checks.is_test(call)),
        )
        is_suspect = (is_job and call.program not in _SPEAKING) or (not text and call.operands and call.program != "cd")
        if (any(weight) or is_suspect) and not (status == 0 and call.decides and is_job):
            weights[place] = weight
    places = list(weights) or [place for place, call in enumerate(ran) if effects.is_job(call)] or [len(ran) - 1]
    likeliest = max(reversed(places), key=lambda place: (weights.get(place, ()), checks.is_check(ran[place])))
    return likeliest, list(weights.values()).count(weights.get(likeliest, ())) == 1


def _blame(
    results: dict[int, bool | None], ran: tuple[Call, ...], place: int, lines: list[str], status: int | None
) -> None:
    """Bring the checks' results into line with the call that failed."""
    has_started = any(re.match(_FAILED_TEST, line) for line in lines) or not (
        status in (126, 127) or re.search(_NOT_STARTED, "\n".join(lines))
    )
    if place in results and has_started:
        results[place] = None if status in (124, 130, 137, 143) else False  # it was stopped
    else:
        results.pop(place, None)
    for later in range(place + 1, len(ran)):
        if ran[place].then != "&&" or ran[later - 1].then not in ("&&", "|", "$"):
            break
        results.pop(later, None)
    for earlier in reversed(range(place)):
        if ran[earlier].then not in ("&&", "|", "$") or not has_started:
            break
        if earlier in results and ran[earlier].then == "&&" and "-l" not in ran[earlier].options:
            results[earlier] = None if ran[earlier].is_conditional else True
    if ran[place].program == "cd":  # what ran after it ran somewhere else
        results.update({later: None for later in results if later > place})


def _diagnostic(every: list[str]) -> list[str]:
    """Return the few lines that say what went wrong, which are none if the output only says that something did."""
    # Passing tests log errors too.
    clean = [place for place, line in enumerate(every) if re.match(r"0 fail|ok\s|=* ?\d+ passed in ", line)]
    if clean and not any(re.match(_FAILED_TEST, line) or re.search(_SOME_FAILED, line) for line in every[: clean[-1]]):
        every = every[clean[-1] :] if any(re.search(_HINTED, line) for line in every[clean[-1] + 1 :]) else every
    lines = _telling(every)
    stated = [place for place, line in enumerate(lines) if re.match(_STATED, line)]
    if tests := [place for place in stated if re.match(_FAILED_TEST, lines[place])][:_MAX_LINES]:
        near = [place for place in stated if any(abs(place - test) <= _NEAR for test in tests)]
        # Of the errors before a failed test only the last is its own.
        before = [place for place in near if place < tests[0]]
        stated = before[-1:] + near[len(before) :]
    if stated:
        # The reason often follows on the next line. What comes before is code and progress.
        reason = [line for line in lines[stated[-1] + 1 :][:1] if re.search(_HINTED, line)]
        return [*(lines[place] for place in stated), *reason][:_MAX_LINES]
    hinted = [line for line in lines if re.search(_HINTED, line)]
    return hinted[-_MAX_LINES:] or (lines[-1:] if len(lines) == len(every) else [])


def _commits(ran: tuple[Call, ...], output: str, passed: bool | None) -> tuple[list[str], bool]:
    actions = [effects.git_action(call) for call in ran if not effects.previews(call)]
    if "commit" not in actions:
        return [], False
    if announced := re.findall(_COMMIT, output):
        return announced, True
    has_committed = bool(passed) and not re.search("nothing (?:added )?to commit|no changes added", output)
    naming = [place for place, action in enumerate(actions) if action in ("push", "log", "show", "rev-parse")]
    is_named = has_committed and naming and "commit" in actions[: naming[0]]
    return re.findall(_LATER_NAMED, output)[:1] if is_named else [], has_committed


def _telling(lines: list[str]) -> list[str]:
    return [line for line in lines if not (re.match(_BOILERPLATE, line) or re.match(_RUNNER_FAILED, line))]


def _lines(output: str) -> list[str]:
    plain = re.sub(r"\x1b\[[\d;]*m", "", output) if "\x1b" in output else output
    lines = (line.strip()[:_LONGEST_LINE] for line in plain.splitlines())
    # The line in which a runner says that a task failed keeps the task's name.
    lines = (line if line.endswith("task failed") else re.sub(_TAG, "", line) for line in lines)
    return list(dict.fromkeys(filter(None, lines)))
