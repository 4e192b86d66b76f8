"""What a backfill or an import makes of the hosts' transcripts."""

import gzip
import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import pytest
from host_events import Host, errors, runs
from past import START, Claude, append, codex, prompts, stamp, stored, texts
from support import command, file_contents, git, repository, sql

from journal import Backfilled, Journal
from journal.backfill import transcripts, turns
from journal.records import batches

ERROR = "ModuleNotFoundError: No module named 'coupons'"


def gemini(ident, kind, text, minute=0):
    return {"id": ident, "type": kind, "timestamp": stamp(minute), "content": text}


def test_exchanges_keep_their_times_branches_and_files_but_no_secret(j):
    talk = Claude().user("Add coupons <private>for Ada</private>").edit("cart.py").agent("Added.")
    talk.fields["gitBranch"] = "tax"
    talk.turn("Use password=hunter2hunter2 for the tax service")
    before = file_contents(Path.home())
    assert j.backfill().projects == [Backfilled("shop", 1, 2, 0, 0)]
    first, second = stored(j)
    assert first.text == "User: Add coupons [private]\n\nAgent: Added."
    assert (first.created, first.automatic) == (START + timedelta(minutes=1), True)
    assert [j.read(each.ref)["branch"] for each in (first, second)] == ["main", "tax"]
    assert j.read(first.ref)["files"] == ["cart.py"]
    assert "hunter2" not in second.text
    assert j.search("coupons")["results"][0]["ref"] == first.ref
    assert file_contents(Path.home()) == before


def test_a_failure_is_ended_by_a_conversation_that_ran_meanwhile(j):
    Claude("b", minute=-5).turn("Hello")
    Claude("a").user("Test it").run("pytest", ERROR).agent("It fails.")
    j.backfill()
    assert [item.lines for item in j.review()] == [("pytest", ERROR)]
    Claude("b", minute=10).user("Fix it").run("pip install coupons").run("pytest").agent("Fixed.")
    j.backfill()
    assert j.review() == []


def test_words_beside_a_tools_result_are_kept(j):
    blocks = [{"type": "tool_result", "tool_use_id": "call", "content": "ok"}, {"type": "text", "text": "Log it too"}]
    Claude().user("Add coupons").call("Read", file_path="cart.py").user(blocks).agent("Done.")
    j.backfill()
    assert texts(j) == ["User: Add coupons\n\nUser, meanwhile: Log it too\n\nAgent: Done."]


def test_an_earlier_fix_does_not_replace_a_later_one(j, db):
    Claude("new", minute=999).user("Test").run("pytest", ERROR).run("uv add coupons").run("pytest")
    j.backfill()
    Claude("old").user("Test").run("pytest", ERROR).run("pip install coupons").run("pytest")
    j.backfill()
    assert "uv add coupons" in Host("claude", db).run("pytest", ERROR, 1)


def test_a_growing_file_gives_each_thing_once(j):
    talk = (
        Claude().turn("One").turn("Two").user("Three").run("pytest", ERROR).call("Bash", command="pip install coupons")
    )
    j.backfill()
    talk.result().run("pytest").agent("Fixed.").turn("Four")
    whole = talk.path.read_bytes()
    talk.path.write_bytes(whole[:-40])
    assert j.backfill().errors == []
    talk.path.write_bytes(whole)
    j.backfill()
    assert prompts(j) == ["One", "Two", "Three", "Four"]
    assert texts(j)[2:] == ["User: Three\n\nAgent: Fixed.", "User: Four\n\nAgent: Done."]
    assert [run.text for run in runs(j)] == ["pytest", "pip install coupons", "pytest"]
    assert j.backfill().projects == [Backfilled("shop", 0, 0, 0, 0)]


@pytest.mark.parametrize(("age", "answer"), [(1, ""), (120, "\n\nAgent: Let me look.")])
def test_a_text_before_a_tool_call_is_the_answer_only_once_the_file_has_ended(j, age, answer):
    minute = (datetime.now(UTC) - START) // timedelta(minutes=1) - age - 3
    Claude(minute=minute).user("Why?").agent("Let me look.").call("Bash", command="make")
    j.backfill()
    assert texts(j) == [f"User: Why?{answer}"]


def test_an_interrupted_run_goes_on_where_it_stopped(j, monkeypatch):
    talk = Claude().turn("One").user("Two")
    for _ in range(4):
        talk.run("pytest", ERROR)
    talk.agent("It fails.").turn("Three")
    monkeypatch.setattr(batches, "_MAX_ITEMS", 1)
    monkeypatch.setattr(turns, "_MAX_EVENTS", 2)
    store, allowed = transcripts.Intake._store, iter([1, 1, 0, 1, 0, *[1] * 9])

    def interrupted(*arguments):
        store(*arguments)
        if not next(allowed):
            raise KeyboardInterrupt

    monkeypatch.setattr(transcripts.Intake, "_store", interrupted)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            j.backfill()
        assert prompts(j) == ["One", "Two"]
    j.backfill()
    assert texts(j)[1:] == ["User: Two\n\nAgent: It fails.", "User: Three\n\nAgent: Done."]
    assert errors(j) == [ERROR] * 4


def test_forks_copies_and_subagents_add_nothing_twice(j):
    talk = Claude().user("Earlier work", isCompactSummary=True).user("Test it").run("pytest", ERROR).agent("It fails.")
    fork = Claude("fork", minute=20)
    fork.path.write_text(talk.path.read_text().replace('"sessionId": "one"', '"sessionId": "fork"'))
    fork.turn("Try again")
    shutil.copy(talk.path, talk.path.with_name("copy.jsonl"))
    Claude("agent-1", isSidechain=True).turn("You are a subagent")
    codex("child", "You are a reviewer", source={"subagent": "review"})
    j.backfill()
    assert prompts(j) == ["Test it", "Try again"]
    assert texts(j, "summary") == ["Earlier work"]
    assert errors(j) == [ERROR]


def test_what_hooks_captured_is_not_added_again(j, db):
    host = Host("claude", db)
    talk = Claude().turn("Before the hooks")
    for _ in range(2):
        host.prompt("Test it")
        host.run("pytest", ERROR, 1)
        host.stop("It fails.")
        talk.user("Test it").run("pytest", ERROR).agent("It fails.")
    assert j.backfill().projects[0].exchanges == 1
    assert prompts(j) == ["Before the hooks", "Test it", "Test it"]
    assert errors(j) == [ERROR] * 2


def test_nothing_forgotten_or_purged_comes_back(j, tmp_path):
    talk = Claude().turn("One").turn("Two").turn("Three")
    j.backfill()
    one, two, _ = stored(j)
    j.forget(one.ref)
    j.forget(two.ref, purge=True)
    j.import_from(shutil.copy(talk.path, tmp_path / "again.jsonl"))
    assert prompts(j) == ["Three"]


def test_a_project_that_is_off_and_the_time_when_it_was_stay_out(j):
    talk = Claude().turn("Before")
    j.off()
    now = datetime.now(UTC).isoformat()
    talk.user("Meanwhile", timestamp=now).write("assistant", "Secret.", timestamp=now)
    assert ["off in shop" in warning for warning in j.backfill().warnings] == [True]
    assert prompts(j) == []
    j.on()
    j.backfill()
    assert texts(j) == ["User: Before\n\nAgent: Done."]


def test_each_transcript_goes_to_its_project(j, db, tmp_path):
    shop = repository(tmp_path / "shop", "git@example.invalid:team/shop.git")
    git(shop, "worktree", "add", tmp_path / "side")
    shutil.rmtree(tmp_path / "side")
    Claude("a", tmp_path / "side").user("In a deleted worktree").edit("src/a.py")
    Claude("b", shop / ".claude/worktrees/x", 10).user("In a nested one").edit("src/b.py")
    codex("c", "By URL", "/gone/clone", git={"repository_url": "https://example.invalid/team/shop"})
    renamed = {"repository_url": "https://example.invalid/old/shop", "commit_hash": git(shop, "rev-parse", "HEAD")}
    codex("d", "Before the remote moved", git=renamed)
    Claude("e", repository(tmp_path / "blog")).turn("Elsewhere")
    Claude("f", "/gone/wiki/.worktrees/1").turn("Gone")
    assert [each.project for each in j.backfill().projects] == [each.name for each in j.projects()] == ["shop"]
    assert set(prompts(j)) == {"In a deleted worktree", "In a nested one", "By URL", "Before the remote moved"}
    assert [j.read(each.ref)["files"] for each in stored(j)[2:]] == [["src/a.py"], ["src/b.py"]]
    assert j.backfill(all=True).projects == [("blog", 1, 1, 1, 0), ("shop", 0, 0, 0, 0), ("wiki", 1, 1, 0, 0)]
    with Journal(db, folder=tmp_path / "blog") as blog:
        assert prompts(blog) == ["Elsewhere"]


def test_the_hosts_variables_move_their_places(j, tmp_path, monkeypatch):
    Claude().turn("Claude's")
    shutil.move(Path.home() / ".claude", tmp_path / "claude")
    codex("c", "Codex's", home=tmp_path / "codex")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    j.backfill()
    assert prompts(j) == ["Codex's", "Claude's"]


@pytest.mark.parametrize("indent", [2, None])
def test_geminis_document_is_found_by_its_hash_and_resumed_as_lines(j, indent):
    chats = Path.home() / ".gemini/tmp/x/chats"
    header = {"sessionId": "g", "projectHash": sha256(os.getcwd().encode()).hexdigest(), "startTime": stamp(0)}
    messages = [gemini("1", "user", "One"), gemini("2", "gemini", "First.")]
    chats.mkdir(parents=True)
    for _ in range(2):
        (chats / "session-1.json").write_text(json.dumps({**header, "messages": messages}, indent=indent))
        j.backfill()
        messages = [*messages[:2], gemini("3", "user", "Two", 1), gemini("4", "gemini", "Second.", 1)]
    assert prompts(j) == ["One", "Two"]
    append(chats / "session-1.jsonl", header, {"$set": {"messages": messages}}, gemini("5", "user", "Three", 2))
    j.backfill()
    assert texts(j) == ["User: One\n\nAgent: First.", "User: Two\n\nAgent: Second.", "User: Three"]


def test_geminis_lines_replace_and_rewind(j):
    earlier = [gemini("1", "user", "One"), gemini("2", "gemini", "First.")]
    path = append(
        Path.home() / ".gemini/tmp/shop/chats/session-1.jsonl",
        *({"sessionId": "g", "projectHash": "unknown"}, earlier[0], gemini("2", "gemini", "Fir"), earlier[1]),
        *(gemini("3", "user", "Oops", 1), gemini("4", "gemini", "Wrong.", 1), {"$rewindTo": "3"}),
        *(gemini("5", "user", "Two", 2), {"$set": {"messages": earlier}}, {"$set": {"lastUpdated": stamp(3)}}),
    )
    assert "does not tell its folder" in j.backfill(all=True).warnings[0]
    (path.parent.parent / ".project_root").write_text(os.getcwd())
    j.backfill()
    assert texts(j) == ["User: One\n\nAgent: First.", "User: Two"]


def test_a_transcript_with_no_folder_is_named_only_while_it_has_something_to_import(j):
    header = {"sessionId": "g", "projectHash": "unknown"}
    path = append(Path.home() / ".gemini/tmp/x/chats/session-1.jsonl", header, gemini("1", "user", "One"))
    j.import_from(path)
    assert (j.backfill(all=True).warnings, prompts(j)) == ([], ["One"])
    append(path, gemini("2", "user", "Two", 1))
    assert "does not tell its folder" in j.backfill(all=True).warnings[0]


def test_a_built_in_command_is_a_prompt_only_if_the_agent_takes_it_up(j):
    def built_in(name, words):
        talk.user(f"<command-name>{name}</command-name>\n<command-args>{words}</command-args>")
        talk.user("<local-command-stdout>Set.</local-command-stdout>")

    talk = Claude()
    built_in("/model", "large")
    built_in("/goal", "make the tests pass")
    talk.agent("They pass now.")
    built_in("/model", "small")
    talk.turn("Thanks")
    j.backfill()
    assert sorted(prompts(j)) == ["/goal make the tests pass", "Thanks"]
    assert j.search("they pass now")["results"]


def test_what_cannot_be_read_is_named_and_the_rest_is_taken(j, db):
    talk = Claude().turn("One")
    with talk.path.open("ab") as file:
        file.write(b'{"type": "user", "mess\n\xff\xfe\n{"type": "novelty"}\n')
    talk.turn("Two")
    codex("c", "Packed").rename(Path.home() / ".codex/sessions/rollout-c.jsonl.zst")
    done = command("backfill", "--db", db)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "shop: took in 2 exchanges from 1 transcript.")
    for fragment in ("one.jsonl, line 3", "one.jsonl, line 4", "rollout-c.jsonl.zst", "zstd"):
        assert fragment in done.stderr
    assert len(done.stderr.splitlines()) == 3


def test_a_file_that_may_be_another_projects_fails_only_a_backfill_of_all(j):
    codex("c", "Packed").rename(Path.home() / ".codex/sessions/rollout-c.jsonl.zst")
    own, every = j.backfill(), j.backfill(all=True)
    assert (own.errors, every.warnings) == ([], [])
    assert own.warnings == every.errors and "rollout-c.jsonl.zst" in own.warnings[0]


def test_a_compressed_transcript_is_no_error_once_it_is_unpacked_in_its_place(j):
    unpacked = codex("c", "Packed")
    Path(f"{unpacked}.zst").write_bytes(b"\x28\xb5\x2f\xfd")
    assert (j.backfill(all=True).errors, prompts(j)) == ([], ["Packed"])


def test_import_takes_a_folder_with_gzip_into_a_named_project(db, tmp_path):
    (tmp_path / "old/deep").mkdir(parents=True)
    (tmp_path / "old/deep/a.jsonl.gz").write_bytes(gzip.compress(Claude("a", "/gone/x").turn("A").path.read_bytes()))
    (tmp_path / "old/b.jsonl").write_text(codex("b", "B").read_text(), encoding="utf-16", newline="\r\n")
    done = command("import", tmp_path / "old", "--project", "past", "--db", db, "--json")
    assert (done.returncode, json.loads(done.stdout)["added"]) == (0, {"event": 2})
    with Journal(db, project="past") as past:
        assert (prompts(past), len(past.projects())) == (["B", "A"], 1)


def test_a_dry_run_counts_and_writes_nothing(db):
    Claude().turn("One")
    result = json.loads(command("backfill", "--dry-run", "--json", "--db", db).stdout)
    assert result["projects"] == [{"project": "shop", "transcripts": 1, "exchanges": 1, "commits": 0, "documents": 0}]
    assert not db.exists()


def test_setup_and_an_empty_digest_offer_it(j):
    assert "journal backfill" in j.resume()["text"]
    assert "backfill" not in command("setup", "claude").stdout
    Claude().turn("One")
    Claude("two", "/gone/blog").turn("Elsewhere")
    Path("AGENTS.md").write_text("Use tabs.")
    said = command("setup", "claude", "--user").stdout
    assert "1 transcript and 1 instruction or decision file: 'journal backfill'" in said
    assert "2 transcripts: 'journal backfill --all'" in said


def test_one_commit_in_the_history_shows_that_a_former_remote_was_this_projects(j, tmp_path):
    shop = repository(tmp_path / "shop", "git@example.invalid:new/shop.git")
    old, known = "git@example.invalid:old/shop.git", git(shop, "rev-parse", "HEAD")
    for name, commit in (("a", "1" * 40), ("b", known), ("c", "2" * 40)):
        codex(name, name, git={"repository_url": old, "commit_hash": commit})
    codex("d", "d", "/gone/clone", git={"repository_url": "https://example.invalid/old/shop"})
    codex("e", "e", "/gone/first", git={"repository_url": "https://example.invalid/older/shop", "commit_hash": known})
    assert (j.backfill().warnings, sorted(prompts(j))) == ([], list("abcde"))
    assert [each.project for each in j.backfill(all=True).projects] == ["shop"]


@pytest.fixture
def under_another_remote(tmp_path):
    repository(tmp_path / "shop", "git@example.invalid:new/shop.git")
    for name in "ab":
        url = "https://me:hunter2hunter2@example.invalid/old/shop.git"
        codex(name, name, git={"repository_url": url, "commit_hash": "1" * 40})


def test_transcripts_under_another_remote_are_counted_with_the_command_that_takes_them(j, db, under_another_remote):
    said = command("backfill", "--db", db).stderr
    assert "2 transcripts" in said and "example.invalid/old/shop" in said and "hunter2" not in said
    assert prompts(j) == []
    assert command(*said.split("`")[1].split()[1:], "--db", db).stderr == ""
    assert (sorted(prompts(j)), j.backfill().warnings) == (["a", "b"], [])


def test_a_backfill_of_all_explains_each_project_with_a_number(j, db, tmp_path, under_another_remote):
    j.log("A note")
    Claude("c", repository(tmp_path / "other/shop", "git@example.invalid:other/shop.git")).turn("c")
    namesake, renamed = j.backfill(all=True).warnings
    assert "shop-2" in namesake and str(tmp_path / "other/shop") in namesake
    assert "shop-3" in renamed and "example.invalid/old/shop" in renamed
    assert command(*renamed.split("`")[1].split()[1:], "--db", db).returncode == 0
    assert (sorted(prompts(j)), j.backfill(all=True).warnings) == (["a", "b"], [])


def test_a_mask_lasts_through_a_turn_that_is_stored_in_parts(j):
    talk = Claude().user("Log in with password=zk81hq0pw3x")
    for number in range(120):
        talk.edit(f"{number}.py")
    talk.agent("Logged in with zk81hq0pw3x.")
    j.backfill()
    assert texts(j) == ["User: Log in with password=[REDACTED]\n\nAgent: Logged in with [REDACTED]."]


def test_a_clock_that_is_set_back_within_a_long_turn_loses_no_step(j, db, monkeypatch):
    monkeypatch.setattr(turns, "_MAX_EVENTS", 10)
    talk, commands = Claude().user("Build it all"), [f"make part{n % 20} " + "FLAG=on " * 50 for n in range(40)]
    for number, one in enumerate(commands):
        talk.minute -= 31 * (number == 25)
        talk.run(one)
    talk.agent("Built.")
    for _ in range(2):
        j.backfill()
        assert sorted(run.text for run in runs(j)) == sorted(map(str.strip, commands))
        sql(db, "DELETE FROM bookmarks")


@pytest.mark.parametrize("is_backfilled_first", [True, False])
def test_a_prompt_is_one_turn_wherever_in_codexs_turn_a_hook_begins_to_read(j, db, is_backfilled_first):
    path, host = codex("one", "Start"), Host("codex", db, "one")

    def write(minute, **payload):
        append(path, {"timestamp": stamp(minute), "type": "event_msg", "payload": payload})

    write(1, type="task_started", turn_id="second")
    host.send("Stop", last_assistant_message="Done.", transcript_path=str(path))
    write(2, type="user_message", message="Go on")
    write(3, type="task_complete", last_agent_message="Went on.")
    if is_backfilled_first:
        j.backfill()
    host.send("Stop", last_assistant_message="Went on.", transcript_path=str(path))
    j.backfill()
    assert prompts(j) == ["Start", "Go on"]


def test_the_same_words_twice_in_a_fork_of_codex_are_two_turns(j):
    said = [{"type": "user_message", "message": "Yes", "turn_id": turn} for turn in "ab"]
    append(codex("one", "Start"), *({"timestamp": stamp(0), "type": "event_msg", "payload": one} for one in said))
    j.backfill()
    assert prompts(j) == ["Start", "Yes", "Yes"]
