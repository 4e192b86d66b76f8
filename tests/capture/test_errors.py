"""Failed commands, and the fixes that they learn."""

import pytest
from host_events import Host, captured, learn, log

from journal.hooks import error_log
from journal.records import captured as stored

HOSTS = ("claude", "codex", "gemini")
NO_YAML = "Traceback (most recent call last):\n  File \"app.py\", line 3\nModuleNotFoundError: No module named 'yaml'"


@pytest.fixture(autouse=True)
def no_hook_failed(db):
    yield
    assert error_log.recent(str(db)) == []


@pytest.fixture
def claude(db):
    return Host("claude", db)


def test_errors_are_bounded_and_known_fixes_outlast_the_others(j, claude, monkeypatch):
    monkeypatch.setattr(stored, "MAX_ERRORS", 4)
    claude.run("python app.py", NO_YAML, 1)
    claude.run("python app.py")
    for letter in "abcdefg":
        claude.run(f"make {letter}", "", 2)
    assert len(captured(j, "error")) == 4
    assert "yaml" in captured(j, "error")[-1]["text"]


@pytest.mark.parametrize("name", HOSTS)
def test_an_error_learns_its_fix_and_brings_it_back(j, db, name):
    host = Host(name, db)
    assert host.run("python app.py", NO_YAML, 1) is None
    host.run("cat requirements.txt | grep yaml", "")
    host.edit("requirements.txt")
    host.run("pip install pyyaml", "Successfully installed")
    noted = log(j, "The package is named differently from its import")
    host.run("python app.py 2>&1 | tail -5", "started")
    later = Host(name, db, "two")
    context = later.run("python worker.py", NO_YAML.replace("line 3", "line 9"), 1)
    assert all(part in context for part in ("requirements.txt", "pip install pyyaml", noted, "named differently"))
    assert "cat " not in context
    assert later.run("python worker.py", NO_YAML, 1) is None
    (error,) = captured(j, "error")
    assert "3 times" in error["text"]


def test_a_lesson_comes_with_its_error_even_after_the_digest_had_it(j, claude):
    lesson = learn(j, "Install pyyaml, not yaml", "ModuleNotFoundError: No module named 'yaml'")
    assert lesson in claude.start()
    assert claude.run("make", "error: linker `cc` not found", 2) is None
    assert claude.run("python b.py", "ModuleNotFoundError: No module named 'requests'", 1) is None
    assert lesson in claude.run("python app.py", NO_YAML, 1)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("src/a.ts(12,5): error TS2345: Bad argument type", "src/a.ts(40,1): error TS2345: Bad argument type", True),
        ("Error: worker 812 died after 3.2s at 0x7f3a", "Error: worker 9914 died after 11s at 0x55d0", True),
        ("OSError: cannot lock /tmp/tmpab3x/db file", "OSError: cannot lock /tmp/tmpzz9q/db file", True),
        ("12:00:01 fatal: pool is closed now", "2026-01-05T09:10:11Z fatal: pool is closed now", True),
        ("FAILED t.py::test_a - boom\n1 failed in 2s", "FAILED t.py::test_a - boom\n1 failed, 3 passed in 9s", True),
        ("FAILED t.py::test_a - boom", "FAILED t.py::test_b - boom", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: the server answered 404", "Error: the server answered 503", False),
        ("KeyError: 'price'", "KeyError: 'name'", False),
    ],
)
def test_repeats_fold_and_different_errors_do_not(j, claude, one, other, is_same):
    claude.run("make check", one, 1)
    claude.run("make check", other, 1)
    assert len(captured(j, "error")) == (1 if is_same else 2)


def test_a_failure_is_logged_briefly(j, claude):
    claude.run("make " + "x" * 5000, "compiling\n" * 200_000 + "error: the linker ran out of memory\nbye", 2)
    (error,) = captured(j, "error")
    assert error["text"].endswith("failed with status 2:\nerror: the linker ran out of memory")
    assert error["total"] < 400


@pytest.mark.parametrize("name", HOSTS)
def test_what_is_no_failure_is_not_logged(j, db, name):
    host = Host(name, db)
    host.run("grep -r coupon src", "", 1)
    host.run("git diff --exit-code", "-old\n+new", 1)
    host.run("cat old.log | tail", NO_YAML)
    host.run("./report", "Exit Code: 3\nerror: only quoted\nall good")
    host.run("sleep 99; make", "", 130, is_interrupt=True)
    assert captured(j, "error") == []


def test_without_a_status_the_output_decides(j, db, claude):
    for command, output in (("python app.py", NO_YAML), ("pytest", "3 passed, 0 errors"), ("cat log", "error: old")):
        Host("codex", db).send("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output)
    claude.run("pytest 2>&1 | tail -3", "FAILED t.py::test_tax - assert 1 == 2")
    assert [error["text"].split("`")[1] for error in captured(j, "error")] == ["pytest 2>&1 | tail -3", "python app.py"]
