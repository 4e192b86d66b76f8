"""No input raises, and the work grows no faster than the input."""

import random
import sys

import pytest

from journal.shell import calls, checks, effects, errors, matching

PIECES = [
    *"; && || | & ( ) $( ` ' \" \\ < > >> 2>&1 <<EOF <<< EOF { } {} [[ ]] $(( # = A=1 $A ~ * ** . .. / - --".split(),
    *"-C -c -m -n -i -e -t -rf -exec -delete -name --prefix= --fix if fi for done ! cd popd set eval sh sudo".split(),
    *"timeout xargs find git checkout commit apply mv cp rm sed patch npm pnpm run exec mise make go test".split(),
    *("pytest", "python", "gofmt", "head", "echo", "''", "\n", "\0", "\ud83d", "error: a", "FAILED a::b", "3 passed"),
]


def ask_everything(line, output, status):
    ran = calls.of_line(line)
    for call in ran:
        effects.destroys(call), effects.reads(call), checks.task_of(call), matching.starts_with(call, "git push -f")
        assert checks.covers(call, call) and set(effects.writes_below(call)) <= set(effects.writes(call))
        for path in effects.writes(call):
            matching.may_touch("a/*/b/**", path, True)
    for call in ran[:3]:
        checks.covers(call, ran[-1]), matching.starts_with(call, line)
    found = errors.outcome(line, output, status)
    assert (found.failed is not None) == (found.passed is False) and len(found.lines) <= 3
    if found.failed:
        errors.identity(found.lines, found.failed)


def some_text(chance, most):
    return "".join(chance.choice(PIECES) + chance.choice(["", " ", " ", " "]) for _ in range(chance.randint(0, most)))


def test_no_input_raises():
    chance = random.Random(1)
    for _ in range(4000):
        ask_everything(some_text(chance, 10), some_text(chance, 6), chance.choice([None, 0, 1, 2, 127]))


def steps(text):
    """Count the functions that are called, which unlike time is the same on every run."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        ask_everything(text, text, 1)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "unit",
    ["(", '"$(', "eval ", "sudo ", "cd a; rm b; ", "a <<A ", "find -exec {} ", "pytest | ", "go test a ", "sh -c `"]
    + [some_text(random.Random(seed), 6) + " " for seed in range(15)],
)
def test_work_is_linear(unit):
    assert steps(unit * 600) < 6 * steps(unit * 150) + 2000
