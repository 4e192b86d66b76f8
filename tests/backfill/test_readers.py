"""What is particular to one format of past conversations. test_reader_contract.py has what all share."""

import gzip
import hashlib
import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from host_events import Host, errors, runs
from host_files import install
from past import append, prompts, texts
from support import command, sql

from journal.hosts.readers import database

ASKED = ["Add a retry", "What is next?"]
ERROR = "error: the retry is missing"


def lines_of(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def rewrite(file, entries):
    file.unlink()
    append(file, *entries)


@pytest.mark.parametrize(("name", "table"), [("opencode", "credential"), ("cursor-editor", "ItemTable")])
def test_a_table_of_logins_is_never_read(j, name, table):
    (file,) = install(name)
    ((page,),), ((size,),) = (
        sql(file, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'"),
        sql(file, "PRAGMA page_size"),
    )
    with file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xff" * size)
    with pytest.raises(sqlite3.DatabaseError, match="malformed"):
        sql(file, f"SELECT * FROM {table}")
    assert j.backfill().errors == []
    assert prompts(j) == ASKED


def test_a_reader_can_neither_reach_another_table_nor_write():
    (file,) = install("opencode")
    for query, reason in (("SELECT * FROM credential", "prohibited"), ("DELETE FROM part", "readonly")):
        with pytest.raises(OSError, match=reason), database.opened(str(file), "part") as db:
            db.execute(query)


def test_a_database_is_read_while_its_host_writes(j):
    (file,) = install("opencode")
    with closing(sqlite3.connect(file, isolation_level=None)) as host:
        host.execute("UPDATE session SET title = 'Only in the log'")
        host.execute("BEGIN IMMEDIATE")
        host.execute("DELETE FROM part")
        assert j.backfill().errors == []
        host.execute("COMMIT")
    assert (prompts(j), j.conversations()[0].title) == (ASKED, "Only in the log")


def test_a_damaged_database_is_named_and_keeps_no_other_host_out(j):
    (file,) = install("opencode")
    file.write_bytes(file.read_bytes()[:5000])
    install("pi")
    (error,) = j.backfill(all=True).errors
    assert str(file) in error and "malformed" in error
    assert prompts(j) == ASKED


def test_opencode_with_other_tables_is_named(j):
    (file,) = install("opencode")
    sql(file, "ALTER TABLE part RENAME TO piece")
    (warning,) = j.backfill().warnings
    assert str(file) in warning and "upgrade the journal" in warning


def test_opencode_leaves_out_what_was_undone(j):
    (file,) = install("opencode")
    ((message,),) = sql(file, "SELECT message_id FROM part WHERE data LIKE '%What is next%'")
    sql(file, f"UPDATE session SET revert = json_object('messageID', '{message}')")
    j.backfill()
    assert prompts(j) == ASKED[:1]
    assert j.conversations()[0].is_one_shot


def test_opencodes_forks_and_subagents_add_only_what_is_new(j):
    def with_copies(text):
        rows = "".join(re.findall(r"(?m)^INSERT .*\n", text))
        fork, helper = (re.sub(r"\b(ses|msg|prt)_", rf"\1_{mark}", rows) for mark in "xy")
        return text + fork.replace("What is next?", "And in the fork?") + helper.replace("Add a retry", "Look around")

    (file,) = install("opencode", with_copies)
    sql(file, "UPDATE session SET parent_id = 'ses_1' WHERE id GLOB 'ses_y*'")
    sql(file, "UPDATE session SET time_created = time_updated WHERE id GLOB 'ses_x*'")
    j.backfill()
    assert sorted(prompts(j)) == sorted([*ASKED, "And in the fork?"])
    assert len(runs(j)) == 2


def test_pi_follows_the_last_branch(j):
    (file,) = install("pi")
    *_, question, answer = lines_of(file)
    other = {"role": "user", "content": '<skill name="ship" location="x">\nLong rules\n</skill>\n\nnow'}
    append(file, question | {"id": "other", "timestamp": answer["timestamp"], "message": other})
    j.backfill()
    assert prompts(j) == ["Add a retry", "/skill:ship now"]


def test_the_same_words_again_and_again_take_nothing_back(j):
    file = install("copilot")[0]
    append(file, *({"type": "user.message", "id": ident, "data": {"content": "Go on"}} for ident in "abcd"))
    j.backfill()
    assert prompts(j) == [*ASKED, *["Go on"] * 4]


def test_a_picture_alone_starts_a_turn(j):
    install("pi", lambda text: text.replace('"type":"text","text":"What is next?"', '"type":"image","data":"AA=="'))
    j.backfill()
    assert prompts(j) == ["Add a retry", "[a picture]"]


def test_pi_loses_no_earlier_turn_to_a_damaged_line(j):
    (file,) = install("pi", lambda text: text.replace('"The retry is in."', '"The retry'))
    (error,) = j.backfill().errors
    assert f"{file}, line" in error
    assert prompts(j) == ASKED


@pytest.mark.parametrize("name", ["pi", "copilot"])
def test_a_log_with_a_header_is_known_under_any_name(j, name, tmp_path):
    (tmp_path / "kept.gz").write_bytes(gzip.compress(install(name)[0].read_bytes()))
    assert j.import_from(tmp_path / "kept.gz").format == name
    assert prompts(j) == ASKED


def copilot_call(tool, result, **arguments):
    start = {"toolCallId": "c", "toolName": tool, "arguments": arguments}
    end = {"toolCallId": "c", "success": True, "result": {"content": result}}
    return {"type": "tool.execution_start", "data": start}, {"type": "tool.execution_complete", "data": end}


def test_copilot_ends_a_slow_command_and_takes_no_other_words_for_the_users(j):
    reminder = '\n\nTool "read_bash" succeeded. Additional guidance from postToolUse hooks:\nerror: an older one'
    append(
        install("copilot")[0],
        *copilot_call("bash", "<command with shellId: 7 is still running after 30 seconds.>", command="make"),
        {"type": "user.message", "id": "a", "data": {"content": "A skill's text", "source": "skill-pdf"}},
        {"type": "user.message", "id": "b", "data": {"content": "Go on", "isAutopilotContinuation": True}},
        *copilot_call("read_bash", f"error: late\n<shellId: 7 completed with exit code 2>{reminder}", shellId="7"),
    )
    j.backfill()
    assert prompts(j) == ASKED
    assert (runs(j)[-1].text, runs(j)[-1].status, runs(j)[-1].error) == ("make", 2, "error: late")


@pytest.mark.parametrize("name", ["1-copilot-tool-output-2-a.txt", "passwords.txt"])
def test_copilots_long_failure_is_read_from_the_file_that_it_saved(j, db, tmp_path, name):
    (tmp_path / name).write_text("compiling\n" * 50_000 + f"{ERROR}\n")
    text = (
        f"Output too large to read at once (488.3 KB). Saved to: {tmp_path / name}\nUse grep.\n\n"
        "Preview (first 500 chars):\ncompiling\n\n<shellId: 1 completed with exit code 2>"
    )
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_result": {"text_result_for_llm": text}}
    Host("copilot", db).reply_to("PostToolUse", **call)
    assert runs(j)[0].status == 2
    assert (errors(j) == [ERROR]) == ("copilot" in name)


@pytest.mark.parametrize("is_script", [True, False])
@pytest.mark.parametrize("by_hooks", [True, False])
def test_copilots_log_tells_a_script_from_a_person(j, db, is_script, by_hooks):
    file = install("copilot", lambda text: text if is_script else text.replace("non-interactive", "interactive"))[0]
    if by_hooks:
        entries = lines_of(file)
        rewrite(file, entries[: [entry["type"] for entry in entries].index("session.shutdown")])
        host = Host("copilot", db, file.parent.name)
        host.prompt("Add a retry")
        host.reply_to("Stop", transcript_path=str(file))
    else:
        j.backfill()
    assert j.conversations()[0].is_one_shot == is_script
    assert [run.status for run in runs(j)] == [3, 0]
    before = texts(j)[0]
    j.backfill()
    assert (texts(j)[0], len(runs(j))) == (before, 2)


def test_vs_codes_older_document_in_a_workspace_of_several_folders(j, tmp_path):
    log, _, notes = install("vscode")
    log.unlink()
    (tmp_path / "all work.code-workspace").write_text('{ // ours\n"folders": [{"path": "shop"}, {"path": "other"}]}')
    notes.write_text(json.dumps({"workspace": (tmp_path / "all work.code-workspace").as_uri()}))
    requests = [
        {"message": {"text": "Add a retry"}, "timestamp": 1790000000000, "response": [{"value": "I am on it."}]},
        {"message": {"text": "@agent Continue"}, "confirmation": "Continue", "response": [{"value": "It is in."}]},
    ]
    log.with_suffix(".json").write_text(json.dumps({"requests": requests}, indent=2))
    j.backfill()
    assert texts(j) == ["User: Add a retry\n\nAgent: It is in."]


def test_vs_codes_half_written_answer_waits(j):
    log = install("vscode")[0]
    entries = lines_of(log)
    rewrite(log, entries[:2])
    with log.open("a") as file:
        file.write('{"kind": 2, "k": ["requ')
    assert j.backfill().errors == []
    assert texts(j) == ["User: Add a retry"]
    rewrite(log, entries)
    j.backfill()
    assert texts(j)[0] == "User: Add a retry\n\nAgent: The retry is in."


def test_vs_codes_damaged_log_is_named(j):
    log = install("vscode", lambda text: text.replace('["requests",0,"modelState"]', '["requests",9,"modelState"]'))[0]
    (error,) = j.backfill(all=True).errors
    assert f"{log}: line 6" in error
    assert j.import_from(log).errors == [error]


def test_vs_codes_chat_does_not_double_the_transcript_that_its_hooks_read(j, db, tmp_path):
    host = Host("copilot", db, install("vscode")[0].stem)
    said = [("user.message", "Add a retry"), ("assistant.message", "The retry is in.")]
    transcript = append(tmp_path / "own.jsonl", *({"type": k, "id": k, "data": {"content": v}} for k, v in said))
    host.prompt("Add a retry")
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "ls"}, "tool_response": "check.sh"}
    host.reply_to("PostToolUse", transcript_path=str(transcript), **call)
    host.reply_to("Stop", transcript_path=str(transcript))
    j.backfill()
    assert sorted(prompts(j)) == ASKED
    assert "ls" in [run.text for run in runs(j)]


@pytest.mark.parametrize("fuller", ["cursor-editor", "cursor-cli"])
@pytest.mark.parametrize("at_once", [True, False])
def test_cursors_two_copies_of_a_conversation_are_one(j, fuller, at_once):
    install("cursor-transcript")
    if not at_once:
        j.backfill()
    install(fuller)
    j.backfill()
    assert prompts(j) == ASKED
    assert [run.status for run in runs(j)] == ([3, 0] if at_once else [None, None])


def test_cursors_lesser_copy_is_not_taken_for_a_changed_format(j):
    install("cursor-cli")
    file = install("cursor-transcript")[0]
    append(file, *lines_of(file)[:1] * 20)
    assert j.backfill().warnings == []


def test_cursors_transcript_is_dated_by_its_prompts_and_may_repeat_one(j):
    file = install("cursor-transcript")[0]
    j.backfill()
    assert j.conversations()[0].started.isoformat() == "2026-09-21T14:14:00+00:00"
    append(file, *lines_of(file)[-2:])
    j.backfill()
    assert prompts(j) == [*ASKED, ASKED[1]]


def test_cursors_oldest_transcripts_are_text(j):
    file = install("cursor-transcript")[0]
    shutil.rmtree(file.parent)
    file.parent.with_suffix(".txt").write_text(
        "user:\n<user_query>\nAdd a retry\n</user_query>\n\nassistant:\n[Thinking] Hm.\nI will look.\n"
        "[Tool call] Read\n  path: secrets.py\n\n[Tool result] Read\n\nassistant:\nIt is in.\n"
    )
    j.backfill()
    assert texts(j) == ["User: Add a retry\n\nAgent: It is in."]


def test_cursors_older_chats_get_their_folder_from_elsewhere(j):
    (file,) = install("cursor-editor", lambda text: text.replace("workspaceIdentifier", "other"))
    workspace = file.parent.parent / "workspaceStorage" / "abc"
    append(workspace / "workspace.json", {"folder": Path.cwd().as_uri()})
    listed = json.dumps({"allComposers": [{"composerId": "c0de0000-2222-4000-8000-000000000001"}]})
    sql(workspace / "state.vscdb", f"CREATE TABLE ItemTable AS SELECT 'composer.composerData' key, '{listed}' value")
    store, notes = install("cursor-cli", lambda text: text.replace("c0de0000", "c0de1111"))
    notes.unlink()
    store.parents[1].rename(store.parents[2] / hashlib.md5(os.fsencode(Path.cwd())).hexdigest())
    j.backfill()
    assert prompts(j).count("Add a retry") == 2


def test_turns_without_times_stay_out_if_capture_was_ever_off_meanwhile(j, db):
    files = install("cursor-cli")
    for switch in ("off", "on"):
        command(switch, "--db", db)
    os.utime(files[0])
    (warning,) = j.backfill().warnings
    assert "its turns have no times" in warning
    assert prompts(j) == []


def test_cursor_runs_a_command_in_the_folder_that_it_names(j, db, monkeypatch):
    monkeypatch.setenv("CURSOR_PROJECT_DIR", os.getcwd())
    Path("api").mkdir()
    for folder in (os.path.abspath("api"), ""):
        call = {"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_output": '{"exitCode": 0}'}
        Host("cursor", db).reply_to("postToolUse", cwd=folder, workspace_roots=[os.getcwd()], **call)
    assert [run.folder for run in runs(j)] == ["api", "."]


def test_clines_own_reminders_are_no_prompts_and_it_may_answer_by_a_tool(j):
    file = install("cline")[0]
    whole = json.loads(file.read_text(encoding="utf-8"))
    whole["messages"] += [
        {"role": "user", "content": [{"type": "text", "text": "[SYSTEM] Finish."}], "metadata": {"userRunSpan": 0}},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "z", "name": "submit_and_exit", "input": {"summary": "Over."}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "z", "content": "ok"}]},
    ]
    file.write_text(json.dumps(whole))
    j.backfill()
    assert texts(j)[1:] == ["User: What is next?\n\nAgent: Over."]


@pytest.mark.parametrize("by_history", [True, False])
def test_antigravitys_folder_comes_from_its_prompts_list_or_a_command(j, by_history):
    log, summaries, own = install("antigravity", lambda text: text.replace("Cwd", "Gone") if by_history else text)
    summaries.unlink()
    if by_history:
        asked = [{"workspace": "/other"}, {"workspace": os.getcwd(), "conversationId": own.stem}]
        append(summaries.with_name("history.jsonl"), *asked)
    log.with_name("transcript_full.jsonl").write_text(log.read_text().replace("is next?", "is next, uncut?"))
    j.backfill()
    assert prompts(j) == ["Add a retry", "What is next, uncut?"]


def test_clines_compaction_takes_nothing_back_and_moves_no_answer(j):
    file = install("cline")[0]
    j.backfill()
    before, whole = texts(j), json.loads(file.read_text(encoding="utf-8"))
    last = max(one.get("ts", 0) for one in whole["messages"])
    whole["messages"] = [
        {"role": "user", "content": "Context summary", "metadata": {"kind": "compaction_summary", "userRunSpan": 2}},
        {"role": "assistant", "content": "The end of an earlier turn.", "ts": last - 1},
        {"role": "user", "content": "Ship it", "id": "new", "ts": last + 1000},
    ]
    file.write_text(json.dumps(whole))
    j.backfill()
    assert texts(j) == [*before, "User: Ship it"]


def test_words_that_were_taken_back_in_vs_code_may_be_said_again(j):
    log = install("vscode")[0]
    log.unlink()
    for said in ({0: "Plan A", 1: "Yes"}, {2: "Plan B", 3: "Yes"}, {2: "Plan B", 3: "Yes", 4: "Yes"}):
        requests = [
            {"message": {"text": text}, "timestamp": 1790000000000 + 60_000 * n, "response": [{"value": f"Did {n}."}]}
            for n, text in said.items()
        ]
        log.with_suffix(".json").write_text(json.dumps({"requests": requests}))
        j.backfill()
        assert texts(j) == [f"User: {text}\n\nAgent: Did {n}." for n, text in said.items()]
