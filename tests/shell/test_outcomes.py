"""What a status and an output say of a line, and when two errors are one."""

import pytest

from journal.shell import errors

FAILED = "FAILED t.py::test_a - boom\n1 failed in 2s"
CONFLICT = "CONFLICT (content): Merge conflict in a.py"


@pytest.mark.parametrize(
    ("line", "output", "status", "failed", "results"),
    [
        ("tsc && pytest", "", 0, None, {"tsc": True, "pytest": True}),
        ("pytest", "3 passed", None, None, {"pytest": None}),
        ("pytest | tail", "error: logged\n3 passed", 0, None, {"pytest": True}),
        ("pytest | tail", FAILED, 0, "pytest", {"pytest": False}),
        ("set -o pipefail; pytest | tail -0", "", 0, None, {"pytest": True}),
        ("pytest >log; echo done", "done", 0, None, {"pytest": None}),
        ("pytest || true", "", 0, None, {"pytest": None}),
        ("true || pytest", "", 0, None, {"pytest": None}),
        ("pytest &", "", 0, None, {"pytest": None}),
        ("go test ./... | head -2", "ok a\nok b", 0, None, {"go test ./...": None}),
        ("go vet 2>&1 | head", "", 0, None, {"go vet": True}),
        ("black --check . | tail", "would reformat a.py", 0, None, {"black --check .": None}),
        ("gofmt -l .", "a.go", 0, None, {"gofmt -l .": None}),
        ("mkdir -p a && cd a && pytest", "boom", 1, "pytest", {"pytest": False}),
        ("tsc && pytest && mypy", FAILED, 1, "pytest", {"tsc": True, "pytest": False}),
        ("tsc && pytest", "a.ts(1,2): error TS2304: No zed", 2, "tsc", {"tsc": False}),
        ("bun run lint && bun run test", 'error: script "lint" exited', 1, "bun run lint", {"bun run lint": False}),
        ("make lint && make check", "boom", 2, "make check", {"make lint": None, "make check": None}),
        ("cd web && pytest", "bash: line 1: cd: web: No such file or directory", 1, "cd web", {}),
        ("cd web; pytest", "bash: cd: web: No such file or directory\n3 passed", 0, "cd web", {"pytest": None}),
        ("pip install a && pytest", "ERROR: No matching distribution found for a", 1, "pip install a", {}),
        ("git merge main && make test", CONFLICT, 1, "git merge main", {}),
        ("pytest && git push", "3 passed\n! [rejected] a -> a", 1, "git push", {"pytest": True}),
        ("pytest", "bash: pytest: command not found", 127, "pytest", {}),
        ("npm run lint", 'npm error Missing script: "lint"', 1, "npm run lint", {}),
        ("pytest --fast", "pytest: error: unrecognized arguments: --fast", 4, "pytest --fast", {}),
        ("timeout 5 pytest", "", 124, "timeout 5 pytest", {"timeout 5 pytest": None}),
        ("make && grep -c TODO out", "built\n0", 1, None, {"make": None}),
        ("docker logs api | tail", "Error: connection reset", 0, None, {}),
    ],
)
def test_what_failed_and_what_is_known_of_each_check(line, output, status, failed, results):
    found = errors.outcome(line, output, status)
    assert (found.failed and found.failed.text, {call.text: result for call, result in found.checks}) == (
        failed,
        results,
    )
    assert (found.passed is False) == bool(failed)


def test_only_a_search_that_ran_only_looked():
    assert [errors.outcome("grep a b", "grep: b", status).only_looked for status in (0, 1, 2)] == [True, True, False]


@pytest.mark.parametrize(
    ("line", "output", "made"),
    [
        ("git commit -m A", "[main 1a2b3c4] A", ["1a2b3c4"]),
        ("git commit -qm A && git push 2>&1 | tail", "To a\n   97b33b2f..594c86a8  a -> a", ["594c86a8"]),
        ("git log --oneline -1 && git commit -qm A", "97b33b2f Before", []),
        ("git commit -qm A; git log --oneline -1", "nothing to commit\n97b33b2f Before", []),
        ("cat commit.log", "[main 1a2b3c4] A", []),
    ],
)
def test_the_commits_that_a_line_made(line, output, made):
    assert errors.outcome(line, output, 0).commits == made


def unequal(test, took=1):
    return f"error: expect(received).toBe(expected)\nExpected: 3\n(fail) {test} [{took}.20ms]"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (unequal("stock > syncs"), unequal("stock > syncs", 7), True),
        (unequal("stock > syncs"), unequal("flags > reads"), False),
        ("@shop/core test: error: Cannot find package 'a'", "error: Cannot find package 'a'", True),
        ("web:build: error: Cannot find package 'a'", "[build] error: Cannot find package 'a'", True),
        ("a.ts(12,5): error TS2345: Bad argument type", "a.ts(40,1): error TS2345: Bad argument type", True),
        ("Error: worker 812 died after 3.2s at 0x7f3a", "Error: worker 9914 died after 11s at 0x55d0", True),
        ("error: Cannot find package 'a' from '/x/b.ts'", "error: Cannot find package 'a' from '/y/c.ts'", True),
        ("--- FAIL: TestRefund (0.01s)", "--- FAIL: TestRefund (0.35s)", True),
        ("FAILED t.py::test_a - boom", "FAILED t.py::test_b - boom", False),
        ("Error: the server answered 404", "Error: the server answered 503", False),
        ("KeyError: 'price'", "KeyError: 'price'", False),
    ],
)
def test_an_error_is_the_same_under_another_command_if_it_says_enough(one, other, is_same):
    found = (errors.outcome("bun run test", one, 1), errors.outcome("bun test a.test.ts", other, 1))
    assert (len({errors.identity(each.lines, each.failed) for each in found}) == 1) == is_same


def test_the_first_complaint_is_a_sentence():
    assert errors.first_complaint("error\nbuilding\ncannot open the database file") == "cannot open the database file"
