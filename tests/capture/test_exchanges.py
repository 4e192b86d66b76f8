"""What hooks keep of a conversation, from their own events alone."""

import subprocess
from pathlib import Path

import pytest
from host_events import Host, captured
from support import command, git, repository

HOSTS = ("claude", "codex", "gemini")

pytestmark = pytest.mark.usefixtures("no_hook_failed")


def texts(j, event_type="exchange"):
    return [record.text for record in j.iter_records("event", type=event_type)][::-1]


def stored_bytes(db):
    return b"".join(file.read_bytes() for file in db.parent.rglob("*") if file.is_file())


@pytest.mark.parametrize("name", HOSTS)
def test_each_exchange_is_kept_with_its_place_files_and_commits(j, db, name):
    repository(Path.cwd())
    j.session("basket")
    host = Host(name, db)
    host.prompt("Draft the basket"), host.edit("a.py"), host.stop("Drafted.")
    host.prompt("Add coupons"), host.edit("src/b.py"), host.edit("/elsewhere/scratch.py")
    host.run("git commit -m Coupons", "[main 1a2b3c4] Coupons\n 1 file changed")
    host.stop("Tax is next.")
    second, first = captured(j, "exchange")
    assert (first["text"], first["files"]) == ("User: Draft the basket\n\nEdited: a.py\n\nAgent: Drafted.", ["a.py"])
    assert (second["files"], second["commits"]) == (["src/b.py"], ["1a2b3c4"])
    assert (second["conversation"], second["session"], second["branch"]) == (
        j.conversation(f"{name}:one").ref,
        "basket",
        "main",
    )
    assert j.search("what about coupons?")["results"][0]["ref"] == second["ref"]


def test_the_same_words_again_are_another_exchange_and_a_later_answer_is_added(j, claude):
    for answer in ("First.", "Second."):
        claude.prompt("commit"), claude.stop(answer)
    claude.prompt("<task-notification>done</task-notification>\nRead the output file"), claude.stop("The build passed.")
    assert texts(j) == ["User: commit\n\nAgent: First.", "User: commit\n\nAgent: Second.\n\nAgent: The build passed."]


def test_lists_and_other_toolsets_leave_exchanges_out_and_written_records_rank_first(j, db, claude):
    own = j.log("We chose zeppelin mooring", type="commit")["ref"]
    claude.prompt("We chose zeppelin mooring")
    assert j.list("event")["total"] == 1 and [row["ref"] for row in j.list("event")["results"]] == [own]
    assert j.list("event", type="exchange")["total"] == 1
    assert [hit.get("automatic") for hit in j.search("zeppelin mooring")["results"]] == [None, True]
    assert "User:" not in command("--db", db, "log", "-n", 9).stdout
    for tool, arguments in (("db_search", {"query": "zeppelin"}), ("db_event_list", {"event_type": "exchange"})):
        assert "User:" not in str(j.call(tool, arguments))
    assert j.doctor().ok


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("<hook_context># Journal of shop</hook_context>\n\nAdd coupons", "Add coupons"),
        ("Add <ide_selection>x</ide_selection>coupons\n<system-reminder>a\nb</system-reminder>", "Add coupons"),
        ('<system_instruction lang="en">Be brief</system_instruction> Add coupons', "Add coupons"),
        ("Today is Monday. <user_query>Add coupons</user_query>", "Add coupons"),
        ("<user_query>Add coupons</user_query>\n<open_files>a.py</open_files>", "Add coupons"),
        ("Why is <user_query>{q}</user_query> empty?", "Why is <user_query>{q}</user_query> empty?"),
        ("Why is <my-button>Pay</my-button> grey?", "Why is <my-button>Pay</my-button> grey?"),
        ("<agent-notification>done</agent-notification> Read the output", None),
        ("<command-name>/exit</command-name>\n<command-args></command-args>", None),
        ("[Request interrupted by user]", None),
    ],
)
def test_only_the_users_own_words_are_theirs(j, claude, message, kept):
    claude.prompt(message)
    assert texts(j) == ([f"User: {kept}"] if kept else [])


def test_a_wake_up_and_a_subagents_prompt_are_not_the_user(j, claude):
    claude.prompt("Check the deploy", source="schedule_wakeup")
    claude.prompt("Explore the code", agent_id="helper")
    assert texts(j) == []


def test_a_long_message_keeps_its_start_and_its_end(j, claude):
    claude.prompt("Here is the log. " + "filler " * 100_000 + "Why does it hang?")
    (text,) = texts(j)
    assert text.startswith("User: Here is the log.") and text.endswith("Why does it hang?")
    assert "characters were cut here" in text and len(text) < 17_000


def test_a_turn_that_never_ends_loses_no_answer(j, claude):
    claude.prompt("Watch the deploy")
    for number in range(8):
        claude.stop(f"Report {number}: " + "fine " * 2000)
    assert all(f"Report {number}:" in "".join(texts(j)) for number in range(8))
    assert max(map(len, texts(j))) < 50_000


@pytest.mark.parametrize(
    "message", ["a <private>zebra</private> b", "a <PRIVATE>x<private>y</private>zebra</private> b", "a <private>zebra"]
)
def test_nothing_private_is_kept(j, db, claude, message):
    claude.prompt(message), claude.run(f"make {message}", f"error: {message}", 2), claude.stop(message)
    claude.send("PostCompact", compact_summary=message)
    assert texts(j)[0].startswith("User: a [private]")
    assert b"zebra" not in stored_bytes(db)


@pytest.mark.parametrize("padding", [0, 185, 15_990, 100_000])
def test_credentials_reach_no_file_even_across_a_cut(db, claude, padding):
    text = "x " * (padding // 2) + "PASSWORD=Zq8hunterTwo99 " + "y " * (padding // 2)
    claude.prompt(text)
    claude.run(f"deploy {text}", f"error: {text}", 1)
    claude.run(f"make {text}")
    claude.stop(text)
    claude.send("PostCompact", compact_summary=text)
    claude.send("SubagentStop", last_assistant_message=text, agent_id="helper")
    claude.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": [{"content": text, "status": "pending"}]})
    assert b"Zq8" not in stored_bytes(db) and b"Two99" not in stored_bytes(db)


def test_lone_surrogates_and_controls_are_stored_harmlessly(j, claude):
    claude.prompt("half \ud83d emoji\0 \x1b[31mred")
    claude.edit("odd\udcff.py")
    (exchange,) = captured(j, "exchange")
    assert (exchange["text"], exchange["files"]) == (
        "User: half \ufffd emoji red\n\nEdited: odd\ufffd.py",
        ["odd\ufffd.py"],
    )


@pytest.mark.parametrize("purge", [False, True])
def test_the_rest_of_a_forgotten_turn_is_not_kept(j, claude, purge):
    claude.prompt("Add coupons"), claude.stop("Done.")
    claude.prompt("Something personal")
    j.forget(captured(j, "exchange")[0]["ref"], purge=purge)
    claude.stop("A personal answer.")
    claude.prompt("Next")
    assert texts(j) == ["User: Add coupons\n\nAgent: Done.", "User: Next"]


def test_a_summary_and_a_subagents_conclusion_are_kept_once(j, claude):
    summary = "<analysis>musing</analysis>\n<summary>\nThe basket works; coupons remain.\n</summary>"
    for _ in range(2):
        assert claude.send("PostCompact", compact_summary=summary) is None
        assert claude.send("SubagentStop", last_assistant_message="Tax is in b.py.", agent_id="helper") is None
    assert (texts(j, "summary"), texts(j, "subagent")) == (["The basket works; coupons remain."], ["Tax is in b.py."])


@pytest.mark.parametrize(
    ("name", "event", "tool", "items", "key"),
    [
        ("claude", "PostToolUse", "TodoWrite", "todos", "content"),
        ("codex", "PostToolUse", "update_plan", "plan", "step"),
        ("gemini", "AfterTool", "write_todos", "todos", "description"),
    ],
)
def test_the_hosts_plan_is_the_conversations_and_no_todo(j, db, name, event, tool, items, key):
    for status in ("pending", "completed"):
        steps = [{key: "Draft", "status": status}, {key: "Test\nit", "status": "in_progress"}]
        Host(name, db).send(event, tool_name=tool, tool_input={items: steps})
    assert texts(j, "plan") == ["[x] Draft\n[>] Test it"]
    assert j.list("todo")["total"] == 0


def test_a_plan_follows_its_changes(j, claude):
    claude.send("PostToolUse", tool_name="TaskCreate", tool_input={"subject": "A"}, tool_response={"task": {"id": "1"}})
    for number, subject in ((2, "B"), (3, "C")):
        created = f"Task #{number} created successfully"
        claude.send("PostToolUse", tool_name="TaskCreate", tool_input={"subject": subject}, tool_response=created)
    for number, status in (("1", "completed"), ("2", "deleted"), ("9", "completed")):
        claude.send("PostToolUse", tool_name="TaskUpdate", tool_input={"taskId": number, "status": status})
    assert texts(j, "plan") == ["[x] A\n[ ] C"]


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("sed -i 's/a/b/' src/a.py && mv b.py c.py", ["src/a.py", "b.py", "c.py"]),
        ("cd docs && cat > new.md <<'EOF'\nrm quoted.py > no.txt\nEOF", ["docs/new.md"]),
        ('make 2>&1 >/dev/null | tee /tmp/log; echo "x > y.py"', None),
    ],
)
def test_files_that_a_command_line_changes_are_kept(j, claude, line, files):
    claude.prompt("Tidy up"), claude.run(line)
    assert captured(j, "exchange")[0].get("files") == files


def test_files_that_a_program_changed_during_the_turn_are_kept(j, claude):
    Path("before.py").write_text("a"), Path("made.py").write_text("a")
    git(repository(Path.cwd()), "add", "made.py")
    claude.prompt("Regenerate the client")
    subprocess.run("sleep 0.02; echo b > made.py", shell=True, check=True)
    claude.run("./generate"), claude.stop("Done.")
    assert captured(j, "exchange")[0]["files"] == ["made.py"]


def test_a_file_that_changed_while_capture_was_off_is_not_the_turns(j, db, claude):
    repository(Path.cwd())
    claude.prompt("Generate the client"), claude.run("./generate")
    for mode, name in (("off", "secret.py"), ("on", "made.py")):
        command("--db", db, mode)
        subprocess.run(f"sleep 0.02; echo b > {name}", shell=True, check=True)
    claude.stop("Done.")
    assert captured(j, "exchange")[0]["files"] == ["made.py"]


def test_off_and_on_work_for_one_project(j, db, claude, tmp_path):
    j.log("Keep invoices in cents", type="decision")
    other = str(repository(tmp_path / "other"))
    assert "keep nothing and tell the agent nothing" in command("--db", db, "off").stdout
    assert (claude.start(), claude.prompt("Why keep invoices in cents?"), claude.stop("Because.")) == (None,) * 3
    Host("claude", db, "two").prompt("Elsewhere", cwd=other)
    command("--db", db, "off", "--capture")
    assert "cents" in claude.start()
    claude.prompt("Unkept")
    command("--db", db, "on")
    claude.stop("The answer to an unkept prompt."), claude.prompt("Kept")
    everywhere = j.iter_records("event", type="exchange", scope="all")
    assert [record.text for record in everywhere] == ["User: Kept", "User: Elsewhere"]


def test_a_variable_turns_capture_off_while_injection_goes_on(j, claude, monkeypatch):
    lesson = j.learn("Install pyyaml", "No module named yaml")["ref"]
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    claude.prompt("Add coupons"), claude.edit("a.py"), claude.stop("Done.")
    claude.send("PostCompact", compact_summary="All of it")
    assert lesson in claude.run("python app.py", "ModuleNotFoundError: No module named 'yaml'", 1)
    assert texts(j) + texts(j, "summary") + texts(j, "error") == []


@pytest.mark.parametrize(
    ("line", "output", "made"),
    [
        ("git commit -q -m A && git push 2>&1 | tail -5", "To host:a\n   97b33b2f..594c86a8  a -> a", ["594c86a8"]),
        ("git commit -q -m A && git log --oneline -2", "594c86a8 A\n97b33b2f Before", ["594c86a8"]),
        ("git log --oneline -1 && git commit -q -m A", "97b33b2f Before", []),
        ("git commit -q -m A; git log --oneline -1", "nothing to commit, working tree clean\n97b33b2f Before", []),
    ],
)
def test_a_quiet_commit_is_known_by_what_git_prints_next(j, claude, line, output, made):
    claude.prompt("Commit and push"), claude.run(line, output)
    (record,) = j.iter_records("event", type="exchange")
    assert list(record.commits) == made
