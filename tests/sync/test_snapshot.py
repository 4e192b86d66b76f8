"""A purge, or a long history, makes a sync replace the remote's branch with a snapshot."""

import json
import random
import shlex
import subprocess
from pathlib import Path

import pytest
from host_events import Host
from support import COMMAND, command, environment, git, refs
from syncing import exported, files, sample, script, sent, settle

from journal import JournalError
from journal.git.mirror import Mirror
from journal.records import remote as remote_state


def in_mirror(j):
    """Return every object of the journal's copy of the remote, whether or not anything leads to it."""
    listing = ["git", f"--git-dir={j._ctx.db.path}-sync/mirror.git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(listing, check=True, capture_output=True).stdout.decode(errors="replace")


def commits(remote):
    return int(git(remote, "rev-list", "--count", "journal-sync"))


def push_by_hand(remote, clone, contents):
    """Write files in the remote's branch, and delete those whose content is None."""
    git(clone.parent, "clone", "--branch", "journal-sync", remote, clone)
    for path, content in contents.items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).unlink() if content is None else (clone / path).write_text(content)
    for step in (("add", "."), ("commit", "-m", "By hand"), ("push",)):
        git(clone, *step)


def test_a_purge_leaves_the_branch_and_every_copy_and_an_offline_machine_loses_nothing(machine, remote, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    purged = laptop.todo("Call libzebra")["ref"]
    settle(laptop, desk)
    desk.todo(ref=purged, details="libzebra again")
    offline = desk.log("written on a train")["ref"]
    command("--db", tmp_path / "laptop.db", "forget", "--purge", purged)
    assert "one snapshot" in command("--db", tmp_path / "laptop.db", "sync").stdout
    assert commits(remote) == 1 and "libzebra" not in sent(remote) + in_mirror(laptop)
    assert "libzebra" in in_mirror(desk)
    result = desk.sync()
    assert (result.snapshot, "libzebra" in sent(remote) + in_mirror(desk) + exported(desk._ctx)) == (False, False)
    settle(laptop, desk)
    assert laptop.get(offline).text == "written on a train" and commits(remote) == 2


@pytest.mark.parametrize("after_a_snapshot", [False, True])
def test_a_purged_sessions_name_leaves_every_machine_and_the_remote(machine, remote, tmp_path, after_a_snapshot):
    laptop, desk = machine("laptop", conversations=True), machine("desk", conversations=True)
    session = laptop.session("libzebra")["ref"]
    note, moved = laptop.log("Tried the cache")["ref"], laptop.todo("First title", session="libzebra")["ref"]
    laptop.todo("Second title", ref=moved, session="other")
    Host("claude", tmp_path / "laptop.db").prompt("Why do quokkas smile?")
    settle(laptop, desk)
    desk.export(tmp_path / "before.jsonl")
    if after_a_snapshot:  # which makes the laptop read all its records again
        purged = desk.log("libokapi")["ref"]
        desk.sync(), desk.forget(purged, purge=True)
        assert desk.sync().snapshot
    laptop.forget(session, purge=True)
    assert laptop.sync().snapshot and "libzebra" not in sent(remote) + in_mirror(laptop)
    desk.todo(ref=moved, priority=90)
    settle(desk, laptop)
    laptop.import_from(tmp_path / "before.jsonl")
    for j in (laptop, desk):
        assert "libzebra" not in exported(j._ctx) + in_mirror(j) + sent(remote)
        assert (j.get(note).session, j.get(moved).session, j.get(moved).priority) == (None, "other", 90)
        assert j.read(moved, version=1)["title"] == "First title" and "quokkas" in exported(j._ctx)


def assert_erased(name, remote, *machines):
    assert name not in sent(remote)
    for j in machines:
        path = Path(j._ctx.db.path)
        assert name not in in_mirror(j)
        assert not any(name.encode() in file.read_bytes() for file in (path, path.with_name(f"{path.name}-wal")))


@pytest.mark.parametrize("edit_after_the_merge", [False, True])
def test_a_sessions_purge_changes_no_merged_record_but_for_the_name(machine, remote, edit_after_the_merge):
    laptop, desk = machine("laptop"), machine("desk")
    session = laptop.session("libzebra")["ref"]
    todo = laptop.todo("First", session="libzebra", status="completed")["ref"]
    settle(laptop, desk)
    desk.todo("Second", ref=todo), laptop.todo(ref=todo, priority=70)
    desk.sync(), desk.todo("Third", ref=todo), laptop.sync()
    if edit_after_the_merge:
        laptop.todo(ref=todo, priority=80), laptop.sync()
    laptop.forget(session, purge=True)
    assert laptop.sync().snapshot
    assert_erased("libzebra", remote, laptop)
    assert desk.sync().warnings == []
    settle(laptop, desk)
    assert (laptop.get(todo).title, laptop.get(todo).priority) == ("Third", 80 if edit_after_the_merge else 70)
    assert_erased("libzebra", remote, laptop, desk)


def test_a_record_that_came_after_its_sessions_purge_loses_the_name_everywhere(machine, remote):
    laptop, desk = machine("laptop"), machine("desk")
    session = laptop.session("libzebra")["ref"]
    settle(laptop, desk)
    late = desk.log("Written meanwhile", session="libzebra")["ref"]
    desk.sync(), laptop.forget(session, purge=True)
    laptop.sync(), desk.sync(), laptop.sync()
    assert laptop.get(late).text == "Written meanwhile"
    assert_erased("libzebra", remote, laptop, desk)


def test_a_snapshot_has_all_that_the_remote_had_though_its_maker_would_send_none_of_it(machine, remote, tmp_path):
    sample(tmp_path / "desk.db")
    desk, laptop = machine("desk", conversations=True), machine("laptop")
    Host("claude", tmp_path / "desk.db").prompt("Why do quokkas smile?")
    purged = laptop.log("libokapi")["ref"]
    settle(desk, laptop)
    later = [{"format": "journal-export", "version": 99}, {"kind": "dream", "ref": "e-0000000000", "text": "of yaks"}]
    later.append({"details": {"ref": "e-0000000000"}, "kind": "dream", "ref": purged, "text": "of libokapi"})
    cut = f'{{"kind":"event","ref":"{purged}","text":"libokapi is cut\n<<<<<<< a marker\n'
    by_hand = {'machines/a "b"/later.jsonl': "\n".join(map(json.dumps, later)), "machines/cut.jsonl": cut}
    push_by_hand(remote, tmp_path / "clone", {**by_hand, "README.md": "My journal"})
    command("--db", tmp_path / "laptop.db", "--project", "hobby", "log", "libyak")
    laptop.forget(purged, purge=True)
    assert laptop.sync().snapshot
    assert [word for word in ("libokapi", "libyak", "hobby") if word in sent(remote)] == []
    assert all(words in sent(remote) for words in ("quokkas smile", "of yaks", "a marker", "My journal"))
    newcomer = machine("newcomer")
    assert (newcomer.sync().sent, desk.sync().sent) == (0, 0)
    assert exported(newcomer._ctx) == exported(desk._ctx)


def test_a_push_that_lands_while_the_snapshot_is_made_is_kept(machine, remote, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    purged = laptop.log("libzebra")["ref"]
    settle(laptop, desk)
    racing = desk.log("just in time")["ref"]
    laptop.forget(purged, purge=True)
    # The desk pushes after the server has taken the laptop's second push, the snapshot, and before it moves the branch.
    count, sync = tmp_path / "count", shlex.join([*map(str, COMMAND), "--db", str(tmp_path / "desk.db"), "sync"])
    path = shlex.quote(environment().get("PYTHONPATH", ""))
    race = f"cd {tmp_path}/shop; unset $(env | grep -o '^GIT_[A-Z_]*'); PYTHONPATH={path} {sync}"
    script(remote / "hooks/pre-receive", f"echo >>{count}; if [ $(wc -l <{count}) = 2 ]; then {race}; fi")
    assert laptop.sync().warnings == []
    assert laptop.get(racing).text == "just in time" and "just in time" in sent(remote)
    assert "libzebra" not in sent(remote) + in_mirror(laptop) + in_mirror(desk)


def test_a_snapshot_does_not_replace_a_push_that_came_before_its_own(machine, remote, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    purged = laptop.log("libzebra")["ref"]
    settle(laptop, desk)
    laptop.forget(purged, purge=True)
    make = Mirror.commit_alone

    def raced(*arguments):
        monkeypatch.undo()
        push_by_hand(remote, tmp_path / "clone", {"README.md": "just in time"})
        return make(*arguments)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Mirror, "commit_alone", raced)
        assert laptop.sync().snapshot
    assert (commits(remote), "just in time" in sent(remote), "libzebra" in sent(remote)) == (1, True, False)


def test_a_remote_that_refuses_forced_pushes_is_named_and_syncing_goes_on(machine, remote, tmp_path):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    laptop, desk = machine("laptop"), machine("desk")
    purged = laptop.log("libzebra")["ref"]
    settle(laptop, desk)
    laptop.forget(purged, purge=True)
    laptop.log("life goes on")
    for asked in (["sync"], ["sync", "status"], ["doctor"]):
        done = command("--db", tmp_path / "laptop.db", *asked)
        assert (done.returncode, "Allow forced pushes" in done.stdout + done.stderr) == (0, True)
    settle(laptop, desk)
    assert "life goes on" in exported(desk._ctx) and "libzebra" not in exported(desk._ctx)
    git(remote, "config", "receive.denyNonFastForwards", "false")
    assert (desk.sync().warnings, laptop.sync().warnings, laptop.sync_status().warnings) == ([], [], ())
    assert "libzebra" not in sent(remote) + in_mirror(laptop) + in_mirror(desk)


@pytest.mark.parametrize(
    ("owner", "step", "call"),
    [
        (remote_state, "begin_sending", 1),
        (Mirror, "push", 1),
        (remote_state, "end_sending", 1),
        (Mirror, "commit_alone", 1),
        (Mirror, "push", 2),
        (Mirror, "discard", 1),
        (remote_state, "note_clean", 1),
    ],
)
def test_the_next_sync_finishes_one_that_ended_after_any_step(machine, remote, owner, step, call):
    laptop = machine("laptop")
    purged, kept = (laptop.log(text)["ref"] for text in ("libzebra", "kept"))
    laptop.sync()
    laptop.forget(purged, purge=True)
    original, calls = getattr(owner, step), []

    def ending(*arguments, **options):
        calls.append(original(*arguments, **options))
        if len(calls) == call:
            raise KeyboardInterrupt
        return calls[-1]

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, ending)
        laptop.sync()
    laptop.sync()
    assert "libzebra" not in sent(remote) + in_mirror(laptop) and kept in sent(remote) and purged in sent(remote)


def test_a_purge_that_came_without_a_snapshot_is_erased_even_from_a_deleted_file(machine, remote, tmp_path):
    laptop = machine("laptop")
    purged = laptop.log("libzebra")["ref"]
    laptop.sync()
    header, project, *_ = exported(laptop._ctx).splitlines()
    tombstone = {"kind": "tombstone", "ref": purged, "project": json.loads(project)["id"], "at": "2026-01-05T09:00:00Z"}
    purge = f"{header}\n{project}\n{json.dumps(tombstone)}\n"
    push_by_hand(remote, tmp_path / "clone", {files(remote)[0]: None, "machines/older/purge.jsonl": purge})
    assert laptop.sync().snapshot and "libzebra" not in sent(remote) + in_mirror(laptop)


def test_text_that_a_failed_push_left_in_the_mirror_is_erased_without_a_snapshot(machine, remote):
    laptop = machine("laptop")
    laptop.log("first")
    laptop.sync()
    purged, hook = laptop.log("libzebra")["ref"], script(remote / "hooks/pre-receive", "exit 1")
    with pytest.raises(JournalError):
        laptop.sync()
    hook.unlink()
    assert "libzebra" in in_mirror(laptop)
    laptop.forget(purged, purge=True)
    assert not laptop.sync().snapshot and "libzebra" not in in_mirror(laptop)


def test_a_purge_removes_the_mirror_when_no_sync_is_to_come(db, remote, tmp_path):
    ref = command("--db", db, "log", "libzebra").stdout.split()[0]
    command("--db", db, "sync", JOURNAL_REMOTE=remote)
    assert "Syncing is off" in command("--db", db, "forget", "--purge", ref).stderr
    assert not (tmp_path / "journal.db-sync/mirror.git").exists()
    command("--db", db, "sync", JOURNAL_REMOTE=remote)
    assert "libzebra" not in sent(remote)


def test_a_long_history_becomes_a_snapshot_with_one_copy_of_each_record(machine, remote, tmp_path, monkeypatch):
    monkeypatch.setattr("journal.operations.syncing._MAX_COMMITS", 4)
    laptop, host = machine("laptop", conversations=True), Host("claude", tmp_path / "laptop.db")
    todo = laptop.todo("Migrate")["ref"]
    for priority in range(5):
        laptop.todo(ref=todo, priority=priority)
        host.prompt(f"Part {priority} of the question")
        assert laptop.sync().snapshot == (priority == 4)
    (only,) = files(remote)
    lines = [json.loads(line) for line in git(remote, "show", f"journal-sync:{only}").splitlines()]
    heads = [line["ref"] for line in lines if "created" in line]
    assert commits(remote) == 1 and todo in heads and len(heads) == len(set(heads))
    newcomer = machine("newcomer")
    newcomer.sync()
    assert exported(newcomer._ctx) == exported(laptop._ctx)


@pytest.mark.parametrize("seed", range(3))
def test_machines_that_edit_purge_and_sync_in_any_order_end_up_alike(machine, remote, monkeypatch, seed):
    monkeypatch.setattr("journal.operations.syncing._MAX_COMMITS", 3)
    chance, machines = random.Random(seed), [machine(str(number)) for number in range(3)]
    written, purged = {}, set()
    for number in range(70):
        j, word = chance.choice(machines), f"word{number}x"
        action = chance.choice(["add", "add", "edit", "edit", "remember", "purge", "sync", "sync", "sync"])
        todos = sorted(refs(j.list("todo")))
        if action == "sync":
            assert j.sync().errors == []
        elif action == "remember":
            j.remember("one key", word)
            written[word] = None
        elif action == "add" or not todos:
            written[word] = j.todo(word)["ref"]
        elif action == "edit":
            written[word] = j.todo(ref=chance.choice(todos), details=word)["ref"]
        else:
            purged.add(ref := chance.choice(todos))
            j.forget(ref, purge=True)
    settle(*machines)
    newcomer = machine("newcomer")
    newcomer.sync()
    assert exported(newcomer._ctx) == exported(machines[0]._ctx) and purged
    standing = {word for word, ref in written.items() if ref not in purged}
    for text in (exported(newcomer._ctx), sent(remote), *map(in_mirror, machines)):
        assert {word for word in written if word in text} == standing
