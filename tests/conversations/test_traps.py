"""The errors that come back, and what is known of them."""

import pytest
from host_events import Host

from journal.conversations import traps

NO_PACKAGE = "error: Cannot find package 'fast-glob' from '/app/load.ts'"
NO_PORT = "Error: listen EPERM: operation not permitted 127.0.0.1"


def test_traps_are_counted_by_conversation_and_come_with_what_is_known(j, db):
    for name in "abc":
        host = Host("claude", db, name)
        host.prompt("Run the tests")
        host.run("bun run test", NO_PACKAGE, 1), host.run("bun install"), host.run("bun run test")
        host.run("make docs", f"error: the page {name * 5} has no title", 2)
        for _ in range(3 * (name != "c")):
            host.run("bun run e2e", NO_PORT, 1)
    with j._ctx.db.read():
        first, second = traps.of_project(j._ctx)
    assert (first.error, first.conversations, first.fix.commands) == (NO_PACKAGE, 3, ("bun install",))
    assert (second.error, second.conversations, second.fix) == (NO_PORT, 2, None)


def advice(db, failed, error, cure, *, again=None, times=1):
    """Return what a new conversation is told on an error that earlier ones met and then ran `cure`."""
    for number in range(times):
        host = Host("claude", db, f"old-{number}")
        host.prompt("Look into it"), host.run(failed, error, 2), host.run(cure, "ok")
    command, output = again or (failed, error)
    return Host("claude", db, "new").run(command, output, 2) or ""


@pytest.mark.parametrize(
    ("failed", "error", "cure", "is_offered"),
    [
        ("grep -P 'a+' f.txt", "grep: invalid option -- P\nusage: grep", "grep -E 'a+' f.txt", True),
        ("grep -P 'a+' f.txt", "grep: invalid option -- P\nusage: grep", "grep -n other g.txt", False),
        ("cat -A f.txt", "cat: illegal option -- A\nusage: cat", "cat -v f.txt", True),
        ("go test ./...", "go: cannot find main module, but found .git/config", "cd api && go test ./...", True),
        ("go test ./...", "--- FAIL: TestTotal (0.00s)", "cd api && go test ./...", False),
    ],
)
def test_another_option_or_folder_is_offered_if_the_error_called_for_it(db, failed, error, cure, is_offered):
    said = advice(db, failed, error, cure)
    assert f"`{cure}` worked" in said if is_offered else not said


def test_a_command_that_is_no_check_is_not_part_of_its_own_fix(db):
    said = advice(db, "make seed", "Error: SEED_HOST must be defined", "source .env && make seed", times=2)
    assert "It passed after running `source .env`." in said


@pytest.mark.parametrize(("word", "is_offered"), [("--include=*.py", True), ("src/cache*.go", False)])
def test_quoting_is_offered_for_an_option_but_not_for_files_that_are_not_there(db, word, is_offered):
    error = "zsh: no matches found: --include=*.go"
    again = f"grep -r a {word}", f"zsh: no matches found: {word}"
    said = advice(db, "grep -r a --include=*.go", error, "grep -r a '--include=*.go'", again=again)
    assert f"before: {error}." in said if is_offered else not said
