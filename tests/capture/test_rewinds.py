"""Turns that the user took back in the host."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from host_events import Host
from past import START, Claude, append, prompts, stamp, stored
from support import command

from journal.conversations import model

pytestmark = pytest.mark.usefixtures("no_hook_failed")


def now():
    return datetime.now(UTC).isoformat()


class Tree:
    """A conversation of Claude Code, with or without its hooks."""

    def __init__(self, db, has_hooks):
        self.file, self.hooks = Claude(), Host("claude", db) if has_hooks else None

    def turn(self, text, after, is_finished=True):
        self._send("UserPromptSubmit", prompt=text)
        ident = f"{text}-{self.file.minute}"
        self.file.user(text, uuid=ident, parentUuid=after, timestamp=now())
        if is_finished:
            self.file.write("assistant", "Done.", uuid=f"{ident}-end", parentUuid=ident, timestamp=now())
            self._send("Stop", last_assistant_message="Done.")
        return f"{ident}-end"

    def _send(self, event, **fields):
        if self.hooks:
            self.hooks.send(event, transcript_path=str(self.file.path), **fields)


@pytest.mark.parametrize("has_hooks", [True, False])
def test_a_prompt_in_the_place_of_another_takes_back_all_since(j, db, has_hooks):
    talk = Tree(db, has_hooks)
    first = talk.turn("One", None)
    talk.turn("Three", talk.turn("Two", first))
    if not has_hooks:
        j.backfill()
    talk.turn("Twoo", first, is_finished=False)
    talk.file.user("<command-name>/model</command-name>", uuid="model", parentUuid=first, timestamp=now())
    talk.turn("Four", talk.turn("Two", "model"))
    assert not has_hooks or prompts(j) == ["One", "Two", "Four"]
    j.backfill()
    assert prompts(j) == ["One", "Two", "Four"]


def test_the_first_prompt_stands_after_what_a_hook_said(j, db):
    talk = Tree(db, has_hooks=True)
    append(talk.file.path, {"type": "attachment", "uuid": "digest", "parentUuid": None})
    talk.turn("Two", talk.turn("One", "digest"))
    talk.turn("Anew", "digest")
    assert prompts(j) == ["Anew"]


def test_a_fork_takes_nothing_from_its_parent(j):
    Claude("a").user("One", uuid="1", parentUuid=None).user("Two", parentUuid="1")
    Claude("b", minute=5).user("One", uuid="1", parentUuid=None).user("Other", parentUuid="1")
    j.backfill()
    assert prompts(j) == ["One", "Two", "Other"]


def test_a_failure_that_was_taken_back_is_not_open_and_a_restored_turn_stays(j, monkeypatch):
    talk = Claude(minute=(datetime.now(UTC) - START) // timedelta(minutes=1) - 60).user("One", parentUuid="top")
    talk.run("pytest", "E   KeyError: 'price'").agent("It fails.")
    j.backfill()
    (taken,) = stored(j)
    assert "KeyError" in str(j.review())
    talk.user("Two", parentUuid="top").agent("Done.")
    j.backfill()
    assert "KeyError" not in str(j.review())
    j.forget_many(taken.ref, restore=True)
    monkeypatch.setattr(model, "READER_VERSION", model.READER_VERSION + 1)
    j.backfill()
    assert prompts(j) == ["One", "Two"]


def rollout(name, *entries, **meta):
    header = {"type": "session_meta", "payload": {"id": "one", "cwd": os.getcwd(), **meta}}
    path = Path.home() / f".codex/sessions/rollout-{name}.jsonl"
    return append(path, *({"timestamp": now()} | one for one in [header] * (not path.exists()) + list(entries)))


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def test_a_rollback_counts_once_however_often_it_is_read(j, monkeypatch):
    said = [event("user_message", message=text) for text in ("One", "Two", "Three", "Four", "Five")]
    back = event("thread_rolled_back", num_turns=1)
    entries = [*said[:3], back, said[3], event("thread_rolled_back", num_turns=2), said[4]]
    rollout("a", *(one | {"timestamp": stamp(minute)} for minute, one in enumerate(entries)))
    for version in (100, 101):
        monkeypatch.setattr(model, "READER_VERSION", version)
        j.backfill()
        assert prompts(j) == ["One", "Five"]


def in_order(*entries, start=0):
    return rollout("a", *(one | {"timestamp": stamp(minute)} for minute, one in enumerate(entries, start)))


def said(text):
    return event("user_message", message=text)


BACK = event("thread_rolled_back", num_turns=1)


def test_a_rollback_of_a_turn_that_the_user_did_not_start_takes_no_other(j):
    in_order(said("One"), said("<heartbeat>Look again</heartbeat>"), BACK, said("Two"))
    j.backfill()
    assert prompts(j) == ["One", "Two"]


def test_a_rollback_of_a_purged_turn_takes_no_other(j):
    in_order(said("One"), said("Oops"))
    j.backfill()
    j.forget_many(stored(j)[1].ref, purge=True)
    in_order(BACK, said("Two"), start=2)
    j.backfill()
    assert prompts(j) == ["One", "Two"]


@pytest.mark.parametrize("is_kept", [True, False])
def test_hooks_take_back_no_other_turn_for_one_that_was_not_kept(j, db, is_kept):
    send = Host("codex", db).send
    for text, before in (("One", []), ("Oops", []), ("Two", [BACK])):
        command("on" if is_kept or text != "Oops" else "off", JOURNAL_DB=db)
        rollout("a", *before)
        send("UserPromptSubmit", prompt=text)
        path = rollout("a", said(text), event("agent_message", message="Done."))
        send("Stop", last_assistant_message="Done.", transcript_path=str(path))
    assert prompts(j) == ["One", "Two"]
    j.backfill()
    assert prompts(j) == ["One", "Two"]


def test_geminis_rewind_reaches_what_a_backfill_stored(j):
    path = Path.home() / ".gemini/tmp/shop/chats/session-1.jsonl"
    append(path, {"sessionId": "one", "projectHash": "0", "startTime": stamp(0)})
    (path.parent.parent / ".project_root").write_text(os.getcwd())
    for minute, (text, before) in enumerate((("One", []), ("Two", []), ("Three", [{"$rewindTo": "Two"}])), 1):
        append(path, *before, {"id": text, "type": "user", "content": text, "timestamp": stamp(minute)})
        j.backfill()
    assert prompts(j) == ["One", "Three"]


@pytest.mark.parametrize("has_hooks", [True, False])
def test_codex_goes_on_in_a_new_file_after_a_rewind(j, db, has_hooks):
    send = Host("codex", db).send if has_hooks else lambda *_, **__: None

    def turn(name, text, ordinal):
        send("UserPromptSubmit", prompt=text)
        started = event("task_started", turn_id=text) | {"ordinal": ordinal}
        path = rollout(name, started, event("user_message", message=text), event("agent_message", message="Done."))
        send("Stop", last_assistant_message="Done.", transcript_path=str(path))

    for text, ordinal in (("One", 1), ("Two", 10), ("Three", 20)):
        turn("a", text, ordinal)
    second = rollout("b", history_base={"end_ordinal_exclusive": 10})
    for text, ordinal in (("Four", 12), ("Five", 20)):
        send("SessionStart", source="resume", transcript_path=str(second))
        turn("b", text, ordinal)
    assert not has_hooks or prompts(j) == ["One", "Four", "Five"]
    j.backfill()
    assert prompts(j) == ["One", "Four", "Five"]


def test_geminis_rewind_reaches_what_hooks_stored(j, db):
    gemini, path = Host("gemini", db), db.with_name("session.jsonl")
    for text, before in (("One", []), ("Two", []), ("Three", [{"$rewindTo": "Two"}])):
        append(path, *before)
        gemini.prompt(text)
        append(path, {"id": text, "type": "user", "content": text, "timestamp": now()})
        gemini.send("AfterAgent", prompt_response="Done.", transcript_path=str(path))
    assert prompts(j) == ["One", "Three"]


def test_opencodes_undo(j, db):
    opencode = Host("opencode", db)
    for text, removed in (("One", None), ("Two", None), ("Three", "Two")):
        opencode.prompt(text, turn_id=text, removed_from=removed)
        opencode.stop("Done.")
    assert prompts(j) == ["One", "Three"]
