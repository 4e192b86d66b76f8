"""What `journal review` finds, and that each command that it prints settles its item."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from host_events import Host
from support import COMMAND, command, environment, git, refused, repository

from journal import Journal
from journal.__main__ import main


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by days."""

    def move(days):
        real = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: real() + days * 86400 * 10**9)

    return move


def contradiction(j, later):
    older = j.log("Use Redis for the session cache", type="decision")["ref"]
    return [j.log("Never use Redis for the session cache", type="decision")["ref"], older]


def stale(j, later):
    Path("seed.sh").write_text("one")
    Path("db.py").write_text("one")
    ref = j.learn("Run ./seed.sh before db.py", "tests fail", files=["seed.sh", "db.py"])["ref"]
    os.remove("seed.sh")
    Path("db.py").write_text("two")
    return [ref]


def stale_decision(j, later):
    ref = j.log("Put the retries in src/net.py", type="decision", files=["src/net.py"])["ref"]
    os.mkdir("src")
    Path("src/net.py").write_text("one")
    assert j.review() == []
    os.remove("src/net.py")
    return [ref]


def low_lesson(j, later):
    ref = j.learn("Just retry", "a test is flaky")["ref"]
    for _ in range(8):
        j.outcome("failure", refs=[ref])
    return [ref]


def temporary(j, later):
    ref = j.log("Pin urllib3 for now", type="decision", session="pins")["ref"]
    j.log("Uploads go to a temporary file first", type="decision")
    j.session("pins", status="paused")
    assert j.review() == []
    later(15)
    return [ref]


def idle_claim(j, later):
    j.todo("Rotate keys")
    ref = j.todo(claim=True)["ref"]
    assert j.review() == []
    later(3)
    return [ref]


def idle_session(j, later):
    ref = j.session("--it's $(odd)")["ref"]
    assert j.review() == []
    later(8)
    return [ref]


def _apart(j, change):
    """Change a record here and in a copy, and merge the two."""
    with Journal(j.backup("apart.db").path) as other:
        results = [change(journal, text)["ref"] for journal, text in ((j, "Use ES256"), (other, "Use EdDSA"))]
        j.import_from(other.export("apart.jsonl").path)
    return list(dict.fromkeys(results))


def conflict_of_replacements(j, later):
    old = j.log("Sign with RS256", type="decision")["ref"]
    return _apart(j, lambda journal, text: journal.log(text, replaces=old))


def conflict_of_fields(j, later):
    ref = j.todo("Choose")["ref"]
    return _apart(j, lambda journal, text: journal.todo(text, ref=ref))


CASES = (
    conflict_of_replacements,
    conflict_of_fields,
    contradiction,
    stale,
    stale_decision,
    low_lesson,
    temporary,
    idle_claim,
    idle_session,
)


@pytest.mark.parametrize("case", CASES)
def test_each_remedy_settles_its_item(j, db, tmp_path, later, case):
    refs = case(j, later)
    (item,) = j.review()
    assert case.__name__.startswith(item.concern) and [record.ref for record in item.records] == refs
    assert len(item.remedies) >= 2
    for number, remedy in enumerate(item.remedies):
        copy = j.backup(tmp_path / f"copy{number}.db").path
        assert main(shlex.split(remedy.command.replace(str(db), copy))[1:]) == 0
        with Journal(copy) as settled:
            assert settled.review() == [], remedy


def test_printed_commands_run_in_a_shell(tmp_path):
    path, project = tmp_path / "my $HOME's.db", "-a b; `c`"
    with Journal(path, project=project) as j:
        j.log("Pin it for now\x1b[2J\njournal forget all", type="decision", at="2020-01-01")
        printed = command("review", "--db", path, f"--project={project}").stdout
        assert "\x1b" not in printed and "\njournal" not in printed
        line = next(line for line in printed.splitlines() if "it still holds:" in line).partition(":")[2]
        script = f'journal() {{ {shlex.join(COMMAND)} "$@"; }}; {line}'
        subprocess.run(["sh", "-ec", script], env=environment(), cwd=tmp_path, check=True, capture_output=True)
        assert j.review() == []


def test_a_temporary_decision_that_was_kept_comes_up_again(j, later):
    j.keep(*temporary(j, later))
    later(13)
    assert j.review() == []
    later(2)
    assert [item.concern for item in j.review()] == ["temporary"]


def test_a_session_with_a_recent_exchange_is_not_idle(j, db, later):
    j.session("auth")
    later(8)
    Host("claude", db).prompt("Carry on")
    assert j.review() == []


def test_a_long_list_is_cut_with_its_count_and_json_is_whole(j, db):
    Path("gone.py").write_text("one")
    for number in range(12):
        j.log(f"Attempt {number}", type="failure", files=["gone.py"])
    os.remove("gone.py")
    assert "Stale records (12)" in (printed := command("review", "--db", db).stdout) and "and 2 more" in printed
    assert command("review", "--db", db, "--all").stdout.count("journal forget") == 12
    assert len(json.loads(command("review", "--db", db, "--json", "--read-only").stdout)["items"]) == 12


def test_keep_changes_all_or_none(j, later):
    (ref,) = temporary(j, later)
    with refused("not_found"):
        j.keep(ref, "e-zzzz")
    assert len(j.review()) == 1


def test_a_todo_is_named_by_its_title_alone(j, db, later, capsys):
    j.todo("Rotate keys", details="Every step of it", claim=True)
    later(1)
    assert main(["review", "--db", str(db)]) == 0
    assert "  Rotate keys\n" in capsys.readouterr().out


def test_what_is_still_on_the_records_own_branch_is_not_gone(j):
    def commit(name, text):
        Path(name).write_text(text)
        git(here, "add", ".")
        git(here, "commit", "-m", name)

    def reasons():
        return sorted(item.reason for item in j.review())

    here = repository(Path.cwd())
    commit("ledger.py", "")
    git(here, "switch", "-c", "csv")
    commit("dedupe.py", "")
    commit("ledger.py", "def read_rows(): ...")
    failure = j.log("Hashing whole rows missed duplicates", type="failure", files=["dedupe.py"])["ref"]
    j.log("All imports go through read_rows() in ledger.py", type="decision")
    git(here, "switch", "main")
    assert reasons() == [] and "stale" not in j.read(failure)
    assert "stale" not in (digest := j.resume()["text"]) and "Hashing whole rows" in digest
    git(here, "branch", "-m", "csv", "other")
    assert reasons() == ["Gone: dedupe.py.", "Gone: read_rows()."]
    git(here, "branch", "-m", "other", "csv")
    git(here, "merge", "csv")
    git(here, "rm", "dedupe.py")
    assert reasons() == ["Gone: dedupe.py."]


def test_decisions_that_all_disagree_are_one_item(j, db):
    made = [j.log(f"Keep the session cache for {number} minutes", type="decision")["ref"] for number in range(1, 13)]
    (item,) = j.review()
    assert [one.ref for one in item.records] == made[::-1]
    assert main([*shlex.split(item.remedies[-1].command)[1:], "--db", str(db)]) == 0
    assert j.review() == []
