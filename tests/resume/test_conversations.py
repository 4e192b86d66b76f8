"""The digest gives each agent its own work back."""

import re
import time
from pathlib import Path

import pytest
from host_events import Host
from support import git, repository

PLAN = "Implement the following plan:\n\n# Tree view\n\n## Context\n\nThe list is flat.\n\n## Steps\n\n1. Add Chakra"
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


def test_a_start_does_not_call_an_answer_the_end_when_work_followed_it(db):
    answer = "The driver stays at 0.52, which is the lowest version that clears all thirteen of the alerts."
    host = converse(db, "old", (BILLING, answer))
    assert f'how it ended): "{answer}' in Host("claude", db, "next").start()
    host.prompt("do 0.54.0"), host.run("go get driver@v0.54.0"), host.stop("Green.")
    assert f'before the user said "do 0.54.0"): "{answer}' in Host("claude", db, "later").start()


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
        last.run("cd db && make test 2>&1 | tail -5", "3 passed"),
        last.run("make lint", "error: x", 2),
    )
    last.prompt("commit"), last.run("git push"), last.stop("Committed.")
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
        "gofmt -w internal/push.go",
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
    assert all(text in later for text in ("It hangs:", said, "Why?", "left out"))
    assert "job_id" not in later and len(later) < 300


def test_a_pasted_stack_trace_keeps_its_error_and_a_remark_after_it(db):
    frames = "\n".join(f"    at render{n} (chunk-z33.js:{n}15:24)" for n in range(20))
    said = f"It broke\napp.js:31 Uncaught TypeError: tree is undefined\n{frames}\n`tree.ts` is the one to look at"
    later = under(converse(db, "own", (BILLING, "Yes."), (said, "Fixed.")).start("compact"), "This conv")
    assert "tree is undefined" in later and "the one to look at" in later and "render" not in later


LONG_ANSWER = f"Schema done. {'It went well. ' * 28}The refunds table and its ledger are next."
STEERING = "Use bigint for all amounts, not numeric types"


def finish(db):
    last = converse(db, "last", (BILLING, "Begun."))
    last.prompt(STEERING), last.edit("schema.sql"), last.stop(LONG_ANSWER)
    return last


@pytest.mark.parametrize("why", ["", "clear", "plan", "interrupted"])
def test_finished_work_takes_two_lines_at_a_start(db, why):
    last = finish(db)
    plan(last, Backfill="pending" if why == "plan" else "completed")
    if why == "interrupted":
        last.prompt("And the refunds?")
    digest = Host("claude", db, "new").start("clear" if why == "clear" else "startup")
    task = under(digest, "Last conversation here")
    assert BILLING in task and "ledger are next." in task
    assert [text in digest for text in (LONG_ANSWER, STEERING, "schema.sql")] == [bool(why)] * 3
    assert why or task.count("\n- ") == 2


@pytest.mark.parametrize(
    ("prompt", "carries_on"),
    [
        ("ok, continue", True),
        ("commit and push this, then open a PR", True),
        ("Let's pick up where we left off yesterday evening", True),
        ("Finish migrating billing to Postgres", True),
        ("Now do the refunds table and its ledger", True),
        ("Redesign the footer so that it fits on a phone", False),
        ("Add a billing address to the signup form, and store it in Postgres", False),
        ("/changelog", False),
    ],
)
def test_the_full_account_comes_once_if_the_first_prompt_carries_the_work_on(db, prompt, carries_on):
    finish(db)
    (new := Host("claude", db, "new")).start()
    said = new.prompt(prompt) or ""
    assert [text in said for text in (STEERING, "schema.sql")] == [carries_on] * 2
    assert STEERING not in (new.prompt("ok, continue") or "")


def test_a_start_names_the_top_three_traps_with_what_cured_them_until_they_are_gone(db):
    for number in range(6):
        host = Host("claude", db, str(number))
        host.prompt(BILLING)
        host.run("wrap bun run test", "error: unrecognized subcommand 'bun'", 2), host.run("bun run test")
        for name in ("alpha", "beta", "gamma")[: max(5 - number, 0) // 2 + 1]:
            host.run(f"./{name}", f"error: the {name} server is not running", 1)
        host.run("./once", f"error: nothing is known of {'x' * number}", 1)
    first, *others = new_digest(db, "Traps").strip().splitlines()[1:]
    assert "in 6 conversations" in first and "`bun run test` worked" in first
    assert ["alpha" in others[0], "beta" in others[1], len(others)] == [True, True, 2]
    for number in range(30):
        converse(db, f"later{number}", (BILLING, "Done."))
    assert new_digest(db, "Traps") == ""


def test_each_task_that_works_is_named_once_in_the_form_that_most_conversations_used(db):
    for name in "ab":
        Host("claude", db, name).run("go test ./...", "ok")
    host = Host("claude", db, "last")
    for command in (*["GOCACHE=/tmp go test ./pay -run TestTax"] * 5, "go vet ./..."):
        host.run(command, "ok")
    assert re.findall('"(.*?)"', new_digest(db, "Builds")) == ["go test ./...", "go vet ./..."]


def test_a_linter_s_repair_is_a_change_since_its_failure(db):
    host = Host("claude", db, "last")
    host.run("bun run lint", "error: not formatted", 1), host.run("bun run lint:fix")
    assert "not run since a change" in new_digest(db, "Still failing")


def test_an_uncommitted_file_is_named_once(db):
    shop = repository(Path.cwd())
    last = converse(db, "last", (BILLING, "Schema done."))
    for name in ("done.sql", "schema.sql", "by-hand.txt"):
        (shop / name).write_text("new")
    last.edit("done.sql"), last.edit("schema.sql")
    git(shop, "add", "done.sql"), git(shop, "commit", "-m", "Done")
    digest = Host("claude", db, "new").start("clear")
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


def new_digest(db, heading, source="startup"):
    return under(Host("claude", db, "new").start(source), heading)


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_failure_stands_whatever_the_agent_changed_and_said(db, is_edited):
    own = Host("claude", db, "own")
    own.prompt(BILLING), own.run("make test", "error: amounts overflow", 2)
    own.edit("schema.sql") if is_edited else own.run("make migrate")
    own.stop("All tests pass.")
    assert "overflow" in new_digest(db, "Still failing")
    assert ("not run since a change" in new_digest(db, "Still failing")) == is_edited


def test_a_later_run_that_hid_its_status_ends_no_failure_and_is_told_of(db):
    own = Host("claude", db, "own")
    own.run("make test", "error: amounts overflow", 2), own.edit("a.sql"), own.run("make test | tail -1", "done")
    assert "run since with an unknown result" in new_digest(db, "Still failing")


def test_a_check_that_could_not_start_is_not_failing(db):
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.run("rtk bun run test", "error: unrecognized subcommand 'bun'", 2)
    assert new_digest(db, "Still failing") == ""


@pytest.mark.parametrize(("days", "branch", "is_shown"), [(3, "main", True), (130, "main", True), (0, "other", False)])
def test_a_failure_stands_however_old_but_only_on_its_branch(db, monkeypatch, days, branch, is_shown):
    shop = repository(Path.cwd())
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.run("make lint", "error: cannot download the schema", 2), last.stop("Lint is stuck.")
    git(shop, "switch", "-C", branch)
    later = time.time_ns() + days * 24 * 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert ("make lint" in new_digest(db, "Still failing")) == is_shown


def test_a_full_answer_to_a_short_message_replaces_the_one_before(db):
    findings = "The retry never ends. " * 30
    converse(db, "last", (BILLING, "Wrong findings."), ("now it's the right branch", findings), ("commit", "Pushed."))
    left = new_digest(db, "Last conversation here")
    assert "never ends" in left and "Wrong findings" not in left


def test_a_plan_that_was_carried_out_keeps_its_purpose_and_then_its_title(db):
    own = Host("claude", db, "own")
    own.prompt(PLAN)
    assert "Add Chakra" in own.start("compact")
    own.edit("tree.ts"), own.stop("I used Ark instead.")
    digest = own.start("compact")
    assert "The list is flat." in digest and "Chakra" not in digest
    converse(db, "last", (BILLING, "Done."))
    assert new_digest(db, "Other conversations").strip().endswith(': "Tree view"')


def test_a_plan_that_a_later_one_replaced_loses_its_steps(db):
    digest = converse(db, "own", (PLAN, "Shall I?"), (PLAN.replace("Chakra", "Ark"), "Starting.")).start("compact")
    assert "Add Ark" in digest and "Chakra" not in digest


@pytest.mark.parametrize("overtaken_by", ["the checkpoint", "later work", "a commit"])
def test_a_plan_that_the_work_went_on_without_is_no_longer_in_progress(j, db, overtaken_by):
    last = Host("claude", db, "last")
    last.prompt(BILLING), plan(last, Backfill="in_progress"), last.edit("a.sql"), last.stop("Half done.")
    assert 'in progress: "Backfill"' in new_digest(db, "Last conversation here: open plan")
    if overtaken_by == "the checkpoint":
        j.log("Billing is migrated", type="checkpoint")
    else:
        after = Host("claude", db, "after")
        after.prompt("ok, continue")
        if overtaken_by == "a commit":
            after.run("git commit -am Backfill", "[main 1a2b3c4] Backfill\n 1 file changed")
        else:
            after.edit("backfill.sql")
        after.stop("All done.")
    task = new_digest(db, "Last conversation here")
    assert 'may be done, not updated since later work: "Backfill"' in task
    assert "in progress" not in task and "open plan" not in task


def test_after_a_compaction_only_the_step_in_progress_may_be_done(db):
    own = converse(db, "own", (BILLING, "Half done."))
    plan(own, Backfill="in_progress", Cutover="pending")
    own.prompt("go on"), own.edit("backfill.sql"), own.stop("Backfilled.")
    steps = under(own.start("compact"), "This conversation: open plan")
    assert 'later work: "Backfill"' in steps and 'pending: "Cutover"' in steps


def test_another_conversation_s_plan_is_not_open_after_later_work_on_its_branch(db):
    plan(converse(db, "older", (BILLING, "Half done.")), Backfill="pending")
    last = converse(db, "last", ("Finish the migration of billing that was begun yesterday", "Looking."))
    assert "1 step of its plan open" in new_digest(db, "Other conversations")
    last.edit("backfill.sql")
    assert "plan open" not in new_digest(db, "Other conversations")


def test_a_short_reply_comes_with_its_question_and_repeated_words_come_once(db):
    again = ("can you review again", "Nothing new.")
    offer = ("Look at the totals as well", "They are floats.\n\nShall I make them bigint?")
    own = converse(db, "own", (BILLING, "Schema done."), again, offer, ("yes, do it", "Done."), again)
    digest = own.start("compact")
    assert 'in reply to "Shall I make them bigint?"): "yes, do it"' in digest and digest.count("in reply to") == 1
    assert digest.count(again[0]) == 1 and digest.index(again[0]) > digest.index("yes, do it")
    assert "floats" not in digest


def test_the_working_set_is_short_and_has_no_removed_folder(db):
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.run("rm -r build"), last.run("rm old.sql")
    assert re.findall('"(.*?)"', new_digest(db, "Files")) == ["old.sql"]
    for number in range(30):
        last.edit(f"table{number}.sql")
    named = re.findall('"(.*?)"', new_digest(db, "Files"))
    assert len(named) == 14 and named[0] == "table29.sql"


def wait(monkeypatch, days):
    later = time.time_ns() + days * 24 * 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)


def test_a_check_that_is_failing_is_not_listed_as_passed(db):
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.run("pytest -q", "3 passed"), last.run("make lint", "ok"), last.stop("Half done.")
    last.prompt("go on"), last.run("pytest -x", "FAILED t.py::test_tax - boom", 1), last.stop("One test fails.")
    digest = Host("claude", db, "new").start()
    assert "test_tax" in under(digest, "Still failing")
    assert re.findall('"(.*?)"', under(digest, "Builds")) == ["make lint"]


def test_a_new_folder_is_not_counted_as_one_file(db):
    shop = repository(Path.cwd())
    last = converse(db, "last", (BILLING, "Schema done."))
    (shop / "db").mkdir()
    for name in ("db/one.sql", "db/two.sql", "notes.txt"):
        (shop / name).write_text("new")
    last.edit("db/one.sql")
    digest = Host("claude", db, "new").start("clear")
    assert '1 uncommitted file and 1 untracked folder: "db/, notes.txt"' in digest
    assert '- uncommitted: "db/one.sql"' in under(digest, "Files")


def test_what_steered_the_work_comes_before_bare_pastes(db):
    log = "\n".join(f"pay_test.go:{n}: got=46 want=47 (case_{n})" for n in range(12))
    order = "Use bigint for all amounts, not numeric types"
    pasted = ((f"{log}\nFAIL\n--- FAIL: TestPay{n} (0.01s)\n--- FAIL: TestTax (0.02s)", "Fixed.") for n in range(3))
    own = converse(db, "last", (BILLING, "Yes."), (order, "Done."), *pasted, ("commit", "Committed."))
    assert "TestTax" not in own.start("compact")
    later = new_digest(db, "Last conversation here: the user's later words", "clear")
    assert order in later and "left out" not in later


def test_the_request_that_named_the_task_is_kept_after_an_opening_that_did_not(db, monkeypatch):
    task = "Could billing be moved to Postgres without any downtime?"
    steps = ((f"Now move table number {n}, and keep all of its indexes", "Moved.") for n in range(9))
    converse(db, "last", ("hello", "Hello."), (task, "Yes."), *steps)
    assert task in new_digest(db, "Last conversation here")


@pytest.mark.parametrize(("days", "is_whole"), [(2, True), (10, False)])
def test_an_interrupted_conversation_and_the_others_take_less_room_after_a_week(db, monkeypatch, days, is_whole):
    for subject in ("header", "footer"):
        converse(db, subject, (f"Redesign the {subject} so that it fits on a phone", "Done."))
    answer = f"Schema done. {'It went well. ' * 25}Backfill is next."
    converse(db, "last", (BILLING, answer)).prompt("yes, please do")
    wait(monkeypatch, days)
    digest = Host("claude", db, "new").start()
    assert all(text in digest for text in (BILLING, "Backfill is next.", "has no answer", "the footer"))
    assert (answer in digest, "the header" in digest) == (is_whole, is_whole)


def test_after_a_clear_a_chore_that_was_done_is_told_by_the_start_of_its_answer(db):
    host = converse(db, "last", (BILLING, "Schema done."))
    host.prompt("commit"), host.run("git commit -m schema"), host.stop(f"Committed. {'It has the schema. ' * 20}Bye.")
    digest = Host("claude", db, "new").start("clear")
    assert "Schema done." in digest and "Committed." in digest
    assert "later words" not in digest and "Bye." not in digest


def test_an_answer_s_links_to_files_keep_only_their_text(db):
    converse(db, "last", (BILLING, "See [pay.go](/home/me/shop/pay.go:12) and [the PR](https://example.com/7)."))
    assert "See pay.go and [the PR](https://example.com/7)." in new_digest(db, "Last conversation here")


def test_a_question_mark_in_a_url_asks_nothing(db):
    own = converse(db, "own", (BILLING, "It is at https://example.com/runs?id=7"), ("good, go on", "Done."))
    assert "in reply to" not in own.start("compact")


def test_a_reply_gets_no_question_from_across_the_exchanges_that_were_not_read(db):
    turns = [(BILLING, "Yes."), ("one", "Fine."), ("two", "Shall I drop the table?"), ("no", "Shall I keep it?")]
    digest = converse(db, "own", *turns, ("yes", "Kept."), *[("go on", "Done.")] * 79).start("compact")
    assert '"yes"' in digest and "drop the table" not in digest


def test_the_checks_that_passed_most_come_first(db):
    host = Host("claude", db, "last")
    for command in ("make test", "make test", "tox -e old"):
        host.run(command, "ok")
    assert re.findall('"(.*?)"', new_digest(db, "Builds")) == ["make test", "tox -e old"]


@pytest.mark.parametrize("thanks", ["great, cheers", "thank you so much for all that!"])
def test_a_closing_pleasantry_and_a_reply_to_a_hook_are_not_how_it_was_left(db, thanks):
    last = converse(db, "last", (BILLING, "Images are moved. Left: the videos."))
    last.send("Stop", last_assistant_message="The linter is clean.", stop_hook_active=True)
    last.prompt(thanks), last.stop("Any time!")
    left = new_digest(db, "Last conversation here")
    assert "the videos" in left and "Any time" not in left and "linter" not in left


def test_the_question_after_a_log_in_plain_words_is_the_request(db):
    Host("claude", db, "last").prompt("DEBUG cache lookup took 3 ms\n" * 120 + "Why is the basket empty after login?")
    assert "Why is the basket empty" in new_digest(db, "Last conversation here")


@pytest.mark.parametrize("days", [365, -365])
def test_the_order_of_conversations_and_runs_survives_a_wrong_clock(db, monkeypatch, days):
    wrong, right = (Host("claude", db, name) for name in ("wrong", "right"))
    first, second = (wrong, right) if days > 0 else (right, wrong)
    for host, request, status in ((first, BILLING, 1), (second, "Redesign the footer so that it fits on a phone", 0)):
        with monkeypatch.context() as patch:
            wait(patch, days * (host is wrong))
            host.prompt(request), host.run("pytest", "FAILED t.py::test_tax" * status, status), host.stop("Left so.")
    digest = Host("claude", db, "new").start()
    assert "footer" in under(digest, "Last conversation here") and "Still failing" not in digest


def test_a_question_that_was_answered_comes_with_what_followed(db):
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.stop("Billing works. Shall I publish the keys?")
    last.prompt("yes, do it"), last.stop("Published the keys.")
    last.prompt("thanks"), last.stop("You are welcome.")
    assert "Published the keys." in under(Host("claude", db, "new").start(), "Last conversation here")


def test_a_check_is_not_said_to_have_failed_once_its_suite_has_passed(db):
    last = Host("claude", db, "last")
    last.prompt(BILLING), last.run("pytest -q t/a.py", "3 passed"), last.stop("Half done.")
    last.prompt("go on"), last.run("pytest -q t/a.py", "FAILED t/a.py::test_tax - boom", 1)
    last.run("pytest", "9 passed"), last.stop("All pass.")
    listed = under(Host("claude", db, "new").start(), "Builds")
    assert '"pytest' in listed and "failed" not in listed
