"""The digest gives each agent its own work back."""

import re
import time
from pathlib import Path

import pytest
from host_events import Host
from support import git, repository

BILLING = "Migrate billing to Postgres, and keep the old tables readable"


def under(digest, heading):
    """The text of the sections whose heading starts so."""
    return "".join(re.findall(rf"(?ms)^## {heading}.*?(?=^## |\Z)", digest))


def converse(db, name, *turns, **fields):
    host = Host("claude", db, name)
    for prompt, answer in turns:
        host.prompt(prompt, **fields), host.send("Stop", last_assistant_message=answer, **fields)
    return host


def plan(host, **statuses):
    todos = [{"content": text, "status": status} for text, status in statuses.items()]
    host.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})


def test_after_a_compaction_it_has_its_own_words_and_plan_and_no_summary(j, db):
    own = converse(db, "own", (BILLING, "Schema done."), ("No triggers, please", "Fine."))
    plan(own, Schema="completed", Backfill="in_progress", Cutover="pending")
    j.log("Use COPY for the backfill", type="decision")
    own.send("PostCompact", compact_summary="An earlier summary")
    plan(converse(db, "other", ("Delete the marketing pages", "Deleted three.")), Footer="pending")
    digest = own.start("compact")
    mine = under(digest, "This conversation")
    assert all(text in mine for text in (BILLING, "No triggers, please", "Backfill", "Cutover"))
    assert "Use COPY" in digest and "marketing" in under(digest, "Other conversations")
    assert not re.search("marketing", mine) and not re.search("Footer|Deleted three|earlier summary|Schema", digest)


def test_a_long_conversation_keeps_its_opening_and_its_last_words(db):
    own = converse(db, "own", (BILLING, "Yes."), *((f"Step {n}: " + "more words " * 30, "Done.") for n in range(85)))
    digest = own.start("compact")
    assert BILLING in digest and "Step 84:" in digest and len(digest) <= 6000


def test_a_new_start_has_the_last_task_as_asked_corrected_and_left(db):
    converse(db, "older", ("Redesign the footer so that it fits on a phone", "The footer is done."))
    last = converse(
        db, "last", (BILLING, "Schema done."), ("Use bigint for all amounts, not numeric types", "Backfill is next.")
    )
    plan(last, Backfill="pending")
    (
        last.edit("db/schema.sql"),
        last.run("cd db && make test 2>&1 | tail -5", "ok"),
        last.run("make lint", "error: x", 2),
    )
    last.prompt("commit"), last.stop("Committed.")
    digest = Host("claude", db, "new").start()
    task = under(digest, "Last conversation here")
    assert all(text in task for text in (BILLING, "bigint", "Backfill is next.", "Committed.", 'pending: "Backfill"'))
    assert '"db/schema.sql"' in under(digest, "Files") and "make lint" in under(digest, "Still failing")
    assert '"make test"' in under(digest, "Builds") and "lint" not in under(digest, "Builds")
    assert "footer so" in under(digest, "Other conversations") and "footer is done" not in digest
    assert "This conversation" not in digest and "later work" not in digest


@pytest.mark.parametrize(
    "line",
    [
        "golangci-lint config --help",
        "pytest --version",
        "golangci-lint version",
        """gh pr create --body "$(cat <<'EOF'\nA 5" disk. See `TestTimeout`, a "case".\nEOF\n)\"""",
    ],
)
def test_what_checked_nothing_is_not_listed_as_a_check_that_passed(db, line):
    host = Host("claude", db, "last")
    host.prompt(BILLING), host.run("make test", "ok"), host.run(line, "ok"), host.stop("Done.")
    assert re.findall('"(.*?)"', under(Host("claude", db, "new").start(), "Builds")) == ["make test"]


@pytest.mark.parametrize(
    "words", ["ok, continue", "Vielen Dank, das sieht gut aus!", "спасибо, продолжай", "好的，请继续"]
)
def test_a_go_ahead_in_any_language_never_displaces_the_task(db, words):
    converse(db, "task", (BILLING, "Schema done."), (words, "Half done."))
    converse(db, "next", (words, "Nearly there."))
    task = under(Host("claude", db, "new").start(), "Last conversation here")
    assert BILLING in task and "Nearly there." in task


def test_one_shot_runs_do_not_push_out_the_real_conversation(db, monkeypatch):
    converse(db, "real", (BILLING, "Schema done."))
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        for number in range(6):
            converse(db, f"run{number}", (f"Write a commit message for the diff with number {number}", "Here."))
    digest = Host("claude", db, "new").start()
    assert BILLING in under(digest, "Last conversation here") and digest.count("one-shot run") == 1


def test_each_branch_and_worktree_takes_up_its_own_work(db, tmp_path):
    shop = repository(Path.cwd())
    converse(db, "billing", (BILLING, "Schema done."))
    git(shop, "switch", "-c", "footer")
    converse(db, "footer", ("Redesign the footer so that it fits on a phone", "Done."))
    git(shop, "switch", "main")
    git(shop, "worktree", "add", "-b", "side", tmp_path / "side")
    task = under(Host("claude", db, "new").start(), "Last conversation here")
    assert BILLING in task and "later work here was on another" in task
    elsewhere = Host("claude", db, "side").start(cwd=str(tmp_path / "side"))
    assert "Last conversation" not in elsewhere and "another worktree" in under(elsewhere, "Other conversations")


def test_a_moved_repository_keeps_its_last_conversation(db, tmp_path):
    shop = repository(tmp_path / "shop")
    converse(db, "billing", (BILLING, "Schema done."), cwd=str(shop))
    moved = shop.rename(tmp_path / "moved")
    git(moved, "switch", "-c", "backfill")
    digest = Host("claude", db, "new").start(cwd=str(moved))
    assert BILLING in under(digest, "Last conversation here") and "another worktree" not in digest
    converse(db, "new", ("ok, continue", "Backfill done."), cwd=str(moved))
    assert "another worktree" not in Host("claude", db, "next").start(cwd=str(moved))


@pytest.mark.parametrize("said", ["Leave the retry limit alone, whatever you find", "重试次数不要改，不管你发现什么"])
def test_a_pasted_log_gives_its_room_to_the_words_around_it(db, said):
    def log(first):
        return "\n".join(f"12:00:{n:02} |INFO| worker=7 job_id={n} took=46ms" for n in range(first, first + 30))

    own = converse(db, "own", (BILLING, "Yes."), (f"It hangs:\n{log(0)}\n{said}\n{log(30)}\nWhy?", "A lock."))
    later = under(own.start("compact"), "This conversation: the user's later words")
    assert all(text in later for text in ("It hangs:", "job_id=0 ", said, "job_id=59 ", "Why?", "left out"))
    assert "job_id=15 " not in later and len(later) < 800


@pytest.mark.parametrize(("days", "has_plan", "is_whole"), [(0, False, True), (2, True, True), (2, False, False)])
def test_a_conversation_that_was_finished_a_day_ago_takes_less_room(db, monkeypatch, days, has_plan, is_whole):
    answer = f"Schema done. {'It went well. ' * 38}Backfill is next."
    last = converse(db, "last", (BILLING, answer))
    plan(last, Backfill="pending" if has_plan else "completed")
    later = time.time_ns() + days * 24 * 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    task = under(Host("claude", db, "new").start(), "Last conversation here")
    assert BILLING in task and "Backfill is next." in task and (answer in task) == is_whole


def test_an_uncommitted_file_is_named_once(db):
    shop = repository(Path.cwd())
    last = converse(db, "last", (BILLING, "Schema done."))
    for name in ("done.sql", "schema.sql", "by-hand.txt"):
        (shop / name).write_text("new")
    last.edit("done.sql"), last.edit("schema.sql")
    git(shop, "add", "done.sql"), git(shop, "commit", "-m", "Done")
    digest = Host("claude", db, "new").start()
    assert digest.count("schema.sql") == 1 and '- uncommitted: "schema.sql"\n- "done.sql"' in under(digest, "Files")
    assert "2 uncommitted files" in digest and "by-hand.txt" in under(digest, "Repository")


def test_a_resume_gets_only_what_changed(j, db):
    j.log("Keep invoices in cents", type="decision")
    own = Host("claude", db, "own")
    own.start(), own.prompt(BILLING)
    j.log("Use COPY", type="decision")
    own.stop("Schema done.")
    assert own.start("resume") is None
    j.todo("Drop the old tables")
    converse(db, "other", ("Delete the marketing pages", "Deleted."))
    news = own.start("resume")
    assert "Drop the old tables" in news and "marketing" in news and not re.search("cents|COPY|billing", news)
    assert own.start("resume") is None


def test_malformed_imported_details_do_not_break_the_digest(j, db):
    converse(db, "own", (BILLING, "Done."))
    exported = j.export("all.jsonl")
    broken = Path(exported.path).read_text().replace('"parts":[', '"commands":[1],"parts":[3,["x",1],')
    Path("all.jsonl").write_text(broken)
    with type(j)("copy.db") as copy:
        assert not copy.import_from("all.jsonl").errors
        assert BILLING in copy.resume()["text"]
