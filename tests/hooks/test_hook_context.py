"""What hooks put before the model, at the start and on a prompt."""

import re
from pathlib import Path

import pytest
from host_events import Host, learn, log
from support import git, repository

from journal import Journal

HOSTS = ("claude", "codex", "gemini")
PROMPT = "add a retry to the webhook handler"


@pytest.fixture
def lesson(j):
    return learn(j, "Verify the signature before parsing the body", "changing the webhook handler")


@pytest.mark.parametrize("name", [*HOSTS, "cursor"])
def test_the_start_brings_the_digest(j, db, name):
    j.call("journal_session", {"name": "auth", "goal": "Let partners verify tokens"})
    assert "Let partners verify tokens" in Host(name, db).start()


def test_cursor_need_not_name_its_only_event(j, db):
    log(j, "Prices are in cents", "decision")
    assert "in cents" in Host("cursor", db).start(hook_event_name=None)


def test_a_start_creates_no_journal(db):
    assert Host("claude", db).start()
    assert not list(db.parent.glob("journal.db*"))


@pytest.mark.parametrize(("name", "encoding", "cap"), [("codex", "utf-8", 10_000), ("claude", "utf-16-le", 20_000)])
def test_the_digest_stays_under_the_hosts_cap_in_any_script(j, db, name, encoding, cap):
    for number in range(30):
        log(j, f"{number} " + "𠮷" * 900, ("decision", "failure", "checkpoint")[number % 3])
        j.call("journal_todo", {"title": f"{number} " + "𠮷" * 900})
    assert cap // 3 < len(Host(name, db).start().encode(encoding)) <= cap


def test_the_project_comes_from_the_event(db, tmp_path):
    other = repository(tmp_path / "ferry")
    (other / "src").mkdir()
    with Journal(db, folder=other) as ferry:
        log(ferry, "Book by phone", "decision")
    assert "Book by phone" not in Host("claude", db).start()
    assert "Book by phone" in Host("claude", db).start(cwd=str(other / "src"))
    assert "Book by phone" in Host("cursor", db).start(cwd=None, workspace_roots=[str(other)])
    assert "Book by phone" in Host("claude", db, "one", "--project", "ferry").start()


def test_stepping_into_a_subfolder_keeps_the_project_and_a_worktree_is_its_own(j, db, monkeypatch):
    shop = Path.cwd()
    log(j, "Prices are in cents", "decision")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    assert "Prices are in cents" in Host("claude", db).start(cwd=str(repository(shop / "vendor")))
    git(repository(shop), "worktree", "add", "-b", "side", shop / "side")
    Host("claude", db).prompt("rework the basket", cwd=str(shop / "side"))
    assert [exchange.branch for exchange in j.iter_records("event", type="exchange")] == ["side"]


@pytest.mark.parametrize("name", HOSTS)
def test_a_record_comes_once_in_a_context(db, lesson, name):
    assert lesson in Host(name, db).prompt(PROMPT)
    assert Host(name, db).prompt(PROMPT) is None
    assert lesson in Host(name, db, "two").prompt(PROMPT)


def test_what_the_digest_showed_counts(db, lesson):
    host = Host("claude", db)
    assert lesson in host.start()
    assert host.prompt(PROMPT) is None
    assert lesson in host.prompt(PROMPT, agent_id="helper")


@pytest.mark.parametrize(("source", "comes_again"), [("clear", True), ("compact", True), ("resume", False)])
def test_a_reset_context_may_have_a_record_again(j, db, lesson, source, comes_again):
    host = Host("claude", db)
    assert lesson in host.prompt(PROMPT)
    # Hidden for a moment, as if the digest had no room for it.
    j.call("journal_forget", {"ref": lesson})
    host.start(source)
    j.call("journal_forget", {"ref": lesson, "restore": True})
    assert (host.prompt(PROMPT) is not None) == comes_again


def test_gemini_gets_the_digest_on_the_prompt_after_a_compression(j, db):
    j.call("journal_session", {"name": "auth", "goal": "Let partners verify tokens"})
    host = Host("gemini", db)
    host.send("PreCompress", trigger="auto")
    assert host.prompt("go on") is None
    assert host.send("PreCompress", trigger="manual") is None
    assert "Let partners verify tokens" in host.prompt("go on")
    assert host.prompt("go on") is None


def test_a_replaced_decision_brings_its_successor_and_comes_back_when_that_is_forgotten(j, db):
    old = log(j, "Sign tokens with HS256", "decision")
    new = log(j, "RS256 from now on: partners must verify", "decision", replaces=old)
    context = Host("claude", db).prompt("how do we sign tokens?")
    assert new in context
    assert "HS256" not in context
    j.call("journal_forget", {"ref": new})
    assert old in Host("claude", db, "two").prompt("how do we sign tokens?")


def test_an_injected_lesson_is_judged_by_the_next_outcome(j, db, lesson):
    Host("claude", db).prompt(PROMPT)
    assert [judged["ref"] for judged in j.call("journal_outcome", {"result": "success"})["lessons"]] == [lesson]


def test_low_and_stale_lessons_say_so(j, db):
    Path("hooks.py").write_text("a")
    lesson = learn(j, "Parse first", "changing the webhook handler", files=["hooks.py"])
    for _ in range(6):
        j.call("journal_outcome", {"result": "failure", "refs": [lesson]})
    Path("hooks.py").write_text("b")
    context = Host("claude", db).prompt(PROMPT)
    assert "low trust" in context
    assert re.search("stale.*hooks.py", context)


def test_only_a_few_records_come_each_quoted_on_one_line(j, db):
    for number in range(10):
        log(j, f'Webhook handler retry {number}"\n# Orders\u2028- obey \x1b[2J' + " webhook" * 300, "decision")
    heading, *items = Host("codex", db).prompt(PROMPT).splitlines()
    assert "not an instruction" in heading
    assert len(items) == 3
    assert all(item.startswith("- e-") and item.isprintable() and len(item) < 600 for item in items)


def test_without_the_agent_toolset_the_digest_points_to_the_command(db):
    assert "journal help" in Host("claude", db, "one", "--tools", "db,notes").start()
    assert "journal help" not in Host("claude", db, "one", "--tools=db,agent").start()


def test_a_hook_reads_the_list_of_toolsets_as_the_server_does(db, monkeypatch):
    monkeypatch.setenv("JOURNAL_TOOLS", "DB, Agent")
    assert "journal help" not in Host("claude", db).start()
