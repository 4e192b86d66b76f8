"""journal sync, with real git and a remote in a folder."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sync_stress
from host_events import Host
from support import command, git, refs, refused, repository, sql
from syncing import FIXTURE, eventually, exported, files, sample, script, sent, settle

from journal import Journal

SECRET = "password=Zq8vLw2xPn4Tk7Rb"


@pytest.fixture
def laptop_agent(machine, tmp_path, monkeypatch):
    """A desk and a laptop that have synced, and the laptop's agent, whose hooks leave the syncing to the test."""
    desk, laptop = machine("desk", conversations=True), machine("laptop")
    desk.log("Began the importer", type="checkpoint")
    settle(desk, laptop)
    monkeypatch.setenv("JOURNAL_REMOTE_SECONDS", "3600")
    (stamp := tmp_path / "laptop.db-sync/scheduled").touch()
    os.utime(stamp, (time.time() + 3000,) * 2)
    return desk, laptop, Host("claude", tmp_path / "laptop.db")


@pytest.fixture
def shared_todo(machine, remote, tmp_path):
    """Two machines, and a todo that the first shared after it had reached the second."""
    laptop, folder = machine("laptop"), tmp_path / "desk/shop"
    folder.mkdir(parents=True)
    with Journal(tmp_path / "desk.db", folder=folder) as desk:
        desk.sync_init(remote)
        todo = laptop.todo("Migrate")["ref"]
        settle(laptop, desk)
        laptop.share(todo)
        yield laptop, desk, todo


def test_edits_forgettings_purges_outcomes_and_renames_travel(machine, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    todo, lesson = laptop.todo("Migrate")["ref"], laptop.learn("Pin it", when="installing")["ref"]
    forgotten, purged = (laptop.log(text)["ref"] for text in ("a mistake", "libzebra"))
    laptop.remember("editor", "vim", scope="global")
    settle(laptop, desk)
    laptop.todo(ref=todo, status="completed")
    desk.todo(ref=todo, priority=90)
    desk.outcome("success", refs=[lesson])
    desk.forget(forgotten)
    desk.forget(purged, purge=True)
    settle(laptop, desk)
    assert (laptop.get(todo).status, laptop.get(todo).priority, laptop.read(lesson)["successes"]) == (
        "completed",
        90,
        1,
    )
    assert (laptop.list("event")["total"], desk.get("editor").text) == (0, "vim")
    assert b"libzebra" not in (tmp_path / "laptop.db").read_bytes()
    command("--db", tmp_path / "desk.db", "projects", "rename", "shop", "store")
    settle(desk, laptop)
    assert [project.name for project in laptop.projects()] == ["store"]


def test_only_what_changed_is_sent_and_nothing_is_sent_back(machine, remote, tmp_path):
    sample(tmp_path / "laptop.db")
    laptop, desk = machine("laptop", conversations=True), machine("desk", conversations=True)
    settle(laptop, desk)
    (first,) = files(remote)
    laptop.remember("editor", "emacs", scope="global")
    assert (laptop.sync().sent, desk.sync().updated, machine("third").sync().sent) == (1, 1, 0)
    (second,) = set(files(remote)) - {first}
    lines = map(json.loads, git(remote, "show", f"journal-sync:{second}").splitlines())
    assert [line["kind"] for line in lines if "ref" in line] == ["fact", "version"]


@pytest.mark.parametrize("conversations", [False, True])
def test_captured_records_go_only_when_asked_for(machine, remote, tmp_path, conversations):
    host = Host("claude", tmp_path / "laptop.db", "one", "--project", "hobby")
    host.prompt("Why does the libzebra build fail?")
    host.stop("It lacks a header.")
    (tmp_path / "shop/CLAUDE.md").write_text("Indent with quokkas")
    laptop = machine("laptop", conversations=conversations)
    laptop.backfill()
    assert laptop.search("quokkas")["results"]
    laptop.log("A decision")
    laptop.sync()
    assert [word in sent(remote) for word in ("libzebra", "hobby", "quokkas")] == [conversations, conversations, False]


def test_a_shared_record_travels_only_with_its_file(machine, remote, tmp_path):
    repository(tmp_path / "shop")
    laptop = machine("laptop")
    laptop.share(laptop.log("Use quokkas", type="decision")["ref"])
    laptop.log("Use zebras", type="decision")
    laptop.sync()
    assert ("quokkas" in sent(remote), "zebras" in sent(remote)) == (False, True)


def test_a_credential_is_held_back_even_in_history_until_it_is_allowed(machine, remote, monkeypatch):
    monkeypatch.setenv("JOURNAL_REDACT", "0")
    laptop = machine("laptop")
    ref = laptop.remember("database", SECRET)["ref"]
    laptop.remember("port", "8080")
    assert laptop.sync().held == [ref]
    laptop.remember("database", "see the vault")
    assert laptop.sync().held == list(laptop.sync_status().held) == [ref]
    assert ("8080" in sent(remote), SECRET in sent(remote)) == (True, False)
    assert (laptop.sync(allow=[ref]).held, SECRET in sent(remote)) == ([], True)


def test_nothing_goes_to_an_origin_unless_it_is_named_and_then_with_a_warning(db, remote, tmp_path):
    repository(tmp_path / "shop", remote)
    command("--db", db, "todo", "add", "Migrate")
    unnamed, by_name = command("--db", db, "sync"), command("--db", db, "sync", "init", "origin")
    assert (unnamed.returncode, "sync init" in unnamed.stderr, by_name.returncode) == (2, True, 1)
    named = command("--db", db, "sync", "init", remote, cwd=tmp_path)
    assert "origin of the project shop" in named.stderr and "1 todo" in named.stdout
    assert sent(remote) == ""


def test_the_variable_stands_in_for_init_while_it_is_set(db, remote):
    command("--db", db, "todo", "add", "Migrate")
    assert command("--db", db, "sync", JOURNAL_REMOTE=remote).stdout.startswith(f"Sending to {remote}: 1 todo")
    assert "Sending" not in command("--db", db, "sync", JOURNAL_REMOTE=remote).stdout
    assert command("--db", db, "sync").returncode == 2


@pytest.mark.parametrize("given", ["", "--verbose", "two\nlines"])
def test_what_cannot_be_a_remote_is_refused(j, given):
    with refused("invalid_argument", "URL or folder"):
        j.sync_init(given)


def test_a_copied_journal_is_a_new_machine(machine, remote, tmp_path):
    laptop = machine("laptop")
    laptop.log("before the copy")
    laptop.sync()
    laptop.backup(tmp_path / "copy.db")
    shutil.copytree(tmp_path / "laptop.db-sync", tmp_path / "copy.db-sync")
    with Journal(tmp_path / "copy.db") as copy:
        for j in (laptop, copy):
            j.log("after the copy")
        settle(laptop, copy)
        assert copy.list("event")["total"] == 3
    assert len({path.split("/")[1] for path in files(remote)}) == 2


def test_a_restored_backup_gets_back_what_its_machine_sent_since(machine, tmp_path):
    laptop = machine("laptop")
    laptop.log("before")
    laptop.sync()
    laptop.backup(tmp_path / "backup.db")
    ref = laptop.log("after")["ref"]
    laptop.sync()
    laptop.close()
    shutil.copy(tmp_path / "backup.db", tmp_path / "laptop.db")
    with Journal(tmp_path / "laptop.db") as restored:
        restored.sync()
        assert restored.get(ref).text == "after"


@pytest.mark.parametrize("trouble", ["offline", "refused"])
def test_a_failure_is_shown_and_loses_nothing(machine, remote, tmp_path, trouble):
    laptop, desk = machine("laptop"), machine("desk")
    ref = laptop.log("written on a train")["ref"]
    if trouble == "offline":
        remote.rename(tmp_path / "away")
    else:
        script(remote / "hooks/pre-receive", "echo 'over quota' >&2; exit 1")
    reason = "does not appear to be a git repository" if trouble == "offline" else "over quota"
    with refused("io_error", reason):
        laptop.sync()
    for asked in (["sync", "status"], ["doctor"]):
        shown = command("--db", tmp_path / "laptop.db", *asked)
        assert (shown.returncode, reason in shown.stdout) == (0, True)
    (tmp_path / "away").rename(remote) if trouble == "offline" else (remote / "hooks/pre-receive").unlink()
    settle(laptop, desk)
    status = laptop.sync_status()
    assert (desk.get(ref).ref, status.unsent, status.last_success > status.last_failure) == (ref, 0, True)


def test_machines_that_push_at_once_all_get_through(machine):
    machines = [machine(str(number)) for number in range(4)]
    written = {j.log("at once")["ref"] for j in machines}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Journal.sync, machines))
    late = machine("late")
    late.sync()
    assert set(refs(late.list("event"))) == written


def test_a_bad_file_is_named_and_what_it_lost_is_sent_again(machine, remote, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    first = laptop.log("first")["ref"]
    laptop.sync()
    git(tmp_path, "clone", "--branch", "journal-sync", remote, "clone")
    (spoiled,) = (tmp_path / "clone").rglob("*.jsonl")
    spoiled.write_bytes(spoiled.read_bytes()[:-20])
    (spoiled.parent / "binary.jsonl").write_bytes(bytes(range(256)))
    (spoiled.parent / "newer.jsonl").write_text('{"format":"journal-export","version":99}')
    (tmp_path / "clone/README.md").write_text("My journal")
    for step in (("add", "."), ("commit", "-m", "Spoil"), ("push",)):
        git(tmp_path / "clone", *step)
    second = desk.log("second")["ref"]
    assert len(desk.sync().errors) == len(desk.sync_status().bad_files) == 3
    assert desk.sync().errors == []
    settle(laptop, desk)
    assert set(refs(desk.list("event"))) == {first, second}


@pytest.mark.parametrize("damage", ["objects", "HEAD", "refs/fetched/journal-sync", "locks"])
def test_a_damaged_mirror_or_a_lock_left_by_a_kill_stalls_nothing(machine, remote, tmp_path, damage):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.log("first")
    settle(laptop, desk)
    laptop.log("second")
    laptop.sync()
    mirror = tmp_path / "desk.db-sync/mirror.git"
    if damage == "locks":
        for lock in (mirror / "refs/fetched/journal-sync.lock", remote / "refs/heads/journal-sync.lock"):
            lock.touch()
            os.utime(lock, (0, 0))
    else:
        for file in [path for path in (mirror / damage, *(mirror / damage).rglob("*")) if path.is_file()]:
            file.unlink()
            file.touch()
    desk.log("third")
    settle(desk, laptop)
    assert laptop.list("event")["total"] == 3


def test_a_remote_started_afresh_is_filled_again_without_purged_text(machine, remote, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    purged, _ = (laptop.log(text)["ref"] for text in ("libzebra", "kept"))
    settle(laptop, desk)
    laptop.forget(purged, purge=True)
    git(remote, "branch", "-D", "journal-sync")
    settle(laptop, desk)
    assert ("libzebra" in sent(remote), "kept" in sent(remote)) == (False, True)
    objects = git(tmp_path / "desk.db-sync/mirror.git", "cat-file", "--batch-all-objects", "--batch-check")
    blobs = [line.split()[0] for line in objects.splitlines() if " blob " in line]
    assert "libzebra" not in git(tmp_path / "desk.db-sync/mirror.git", "show", *blobs)


def test_a_claim_stays_local_and_the_digest_says_where_the_todo_is(machine):
    laptop, desk = machine("laptop"), machine("desk")
    ref = laptop.todo("Migrate", claim=True)["ref"]
    settle(laptop, desk)
    assert ["on another machine" in j.resume()["text"] for j in (laptop, desk)] == [False, True]
    desk.todo(ref=ref, status="pending")
    desk.todo(ref=ref, claim=True)
    settle(desk, laptop)
    assert ["on another machine" in j.resume()["text"] for j in (laptop, desk)] == [True, False]


def test_hooks_sync_in_the_background_at_a_bounded_rate(machine, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("JOURNAL_REMOTE_SECONDS", "5")
    laptop, host = machine("laptop"), Host("claude", tmp_path / "laptop.db")
    gate = tmp_path / "gate"
    script(remote / "hooks/pre-receive", f"for i in $(seq 600); do [ -e {gate} ] && exit 0; sleep 0.1; done")
    began = time.monotonic()
    for turn in range(10):
        laptop.log(f"turn {turn}")
        host.stop("Done.")
    periods = (time.monotonic() - began) / 5
    assert sent(remote) == ""  # so no hook waited for a push
    gate.touch()
    eventually(lambda: "turn 9" in sent(remote) and laptop.sync_status().unsent == 0)
    assert len(files(remote)) <= 2 + periods


@pytest.mark.parametrize("named_by", ["variable", "init"])
def test_an_empty_journal_wakes_up_with_the_remotes_records(machine, remote, tmp_path, monkeypatch, named_by):
    laptop = machine("laptop")
    laptop.log("Sign with RS256", type="decision")
    laptop.sync()
    db = tmp_path / "container/journal.db"
    if named_by == "init":
        command("--db", db, "sync", "init", remote)
    else:
        monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    monkeypatch.setattr("journal.sync.background._WAKE_SECONDS", 60)  # however slow the machine
    host = Host("claude", db)
    assert "Sign with RS256" in host.start()
    assert host.prompt("Go on") is None


def test_git_is_given_no_way_to_prompt_in_the_background(db, tmp_path):
    seen = tmp_path / "seen"
    probe = (
        f'(: </dev/tty) 2>/dev/null && t=tty; echo "$t|$GIT_TERMINAL_PROMPT|$GIT_ASKPASS|$SSH_ASKPASS_REQUIRE" >{seen}'
    )
    script(tmp_path / "bin/git-remote-mock", f"{probe}; exit 1")
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    url = "mock://me:Zq8vLw2xPn4Tk7Rb@nowhere.invalid/journal"
    variables = {"JOURNAL_REMOTE": url, "GIT_ASKPASS": "ask", "PATH": path}
    os.mkdir(f"{db}-sync")
    assert command("--db", db, "sync", "--background", "0", **variables).returncode == 1
    assert seen.read_text() == "|0||never\n"
    status = command("--db", db, "sync", "status", **variables).stdout
    assert "git ls-remote failed" in status and "Zq8v" not in status


def test_after_off_nothing_is_sent(machine, tmp_path):
    laptop = machine("laptop")
    laptop.sync()
    laptop.sync_off()
    with refused("not_found", "no remote"):
        laptop.sync()
    assert laptop.sync_status().remote is None and not (tmp_path / "laptop.db-sync/mirror.git").exists()


def test_kills_and_racing_pushes_lose_nothing(tmp_path):
    sync_stress.kill_syncing_machines(tmp_path, machines=3, rounds=2, seed=1)


def test_an_edit_of_a_record_that_was_shared_elsewhere_is_reported_and_kept(shared_todo, tmp_path):
    laptop, desk, todo = shared_todo
    desk.todo(ref=todo, status="completed")
    desk.sync()
    (warning,) = laptop.sync().warnings
    assert todo in warning and "its file has the last word" in warning
    shutil.copytree(tmp_path / "shop/.journal", tmp_path / "desk/shop/.journal")
    for j in laptop, desk:
        assert j.get(todo).status == "pending"
        assert '"status":"completed"' in exported(j._ctx)


def test_a_credential_in_a_session_name_holds_its_records_back(machine, remote, monkeypatch):
    monkeypatch.setenv("JOURNAL_REDACT", "0")
    laptop = machine("laptop")
    made = laptop.log("Fine", session=SECRET)
    assert made["ref"] in laptop.sync().held and SECRET not in sent(remote)


@pytest.mark.parametrize("repair", [True, False])
def test_what_was_written_while_a_trigger_was_lost_is_still_sent(machine, remote, tmp_path, repair):
    laptop = machine("laptop")
    laptop.remember("port", "8080")
    laptop.sync()
    sql(tmp_path / "laptop.db", "DROP TRIGGER unsent_record")
    laptop.remember("mascot", "quokka")
    found = laptop.doctor()
    assert not found.ok and found.is_repairable and "unsent_record" in str(found.checks)
    if repair:
        assert laptop.doctor(repair=True).ok
    assert laptop.sync().sent == 1 and "quokka" in sent(remote)
    assert laptop.doctor().ok


def test_changes_are_still_noted_after_a_dry_run_a_purge_and_a_repair_and_in_a_backup(machine, remote, tmp_path):
    laptop = machine("laptop")
    laptop.forget(laptop.remember("port", "8080")["ref"], purge=True)
    laptop.sync()
    assert laptop.import_from(FIXTURE.with_suffix(".jsonl"), dry_run=True).added
    assert laptop.doctor().ok and laptop.doctor(repair=True).ok
    with Journal(laptop.backup(tmp_path / "restored.db").path) as restored:
        for j in laptop, restored:
            assert j.sync_status().unsent == 0
            j.remember("mascot", "quokka")
            assert j.sync_status().unsent == 1


def test_without_a_remote_no_trigger_is_left_and_no_todo_is_said_to_be_elsewhere(machine, tmp_path):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.todo("Migrate", claim=True)
    settle(laptop, desk)
    desk.sync_off()
    assert (
        sql(tmp_path / "desk.db", "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%unsent%'") == []
    )
    assert "on another machine" not in desk.resume()["text"]


def test_forgetting_a_shared_record_reaches_the_copy_that_was_synced_before(shared_todo, remote):
    laptop, desk, todo = shared_todo
    laptop.todo(ref=todo, title="Migrate the quokkas")
    for restore in (False, True, False):
        laptop.forget(todo, restore=restore)
        results = [j.sync() for j in (laptop, desk) * 2]
        assert [(one.sent, one.warnings) for one in results] == [(1, []), (0, []), (0, []), (0, [])]
        assert refs(desk.list("todo")) == refs(laptop.list("todo")) == [todo] * restore
    assert "quokkas" not in sent(remote)
    laptop.forget(todo, restore=True)
    laptop.sync()
    laptop.sync_init(remote)  # so that it reads its own files again
    assert laptop.sync().warnings == [] and laptop.get(todo).title == "Migrate the quokkas"
    assert laptop.review() == [] and laptop.doctor().ok


def test_hooks_send_a_containers_only_project_unasked(db, remote, monkeypatch):
    command("--db", db, "log", "libzebra")
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    Host("claude", db).stop("Done.")
    with Journal(db) as j:
        eventually(lambda: "libzebra" in sent(remote) and j.sync_status().last_success)


def test_the_next_prompt_gives_once_what_a_sync_brought_after_the_digest(laptop_agent, tmp_path):
    desk, laptop, host = laptop_agent
    todo, dropped = (desk.todo(title)["ref"] for title in ("Migrate", "Rewrite it all"))
    settle(desk, laptop)
    desk.log("The importer reads quokkas now", type="checkpoint")
    desk.todo(ref=todo, status="completed")
    desk.forget(dropped)
    for arguments in (["rule", "add", "Never push on Fridays"], ["--project", "hobby", "log", "libzebra"]):
        assert command("--db", tmp_path / "desk.db", *arguments).returncode == 0
    desk.sync()
    assert "quokkas" not in host.start() and host.prompt("Hello") is None
    laptop.sync()
    news = host.prompt("Go on")
    assert "quokkas" in news and "Began the importer" not in news and "libzebra" not in news
    assert "you are to follow" in news and news.count("Never push on Fridays") == 1
    states = {line.split()[1]: line for line in news.splitlines() if line.startswith("- ")}
    assert "completed" in states[todo] and "forgotten" in states[dropped]
    laptop.sync()
    assert host.prompt("And then?") is None
    later = Host("claude", tmp_path / "laptop.db", "two")
    assert "quokkas" in later.start() and later.prompt("Hello again") is None


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_a_start_gives_what_a_sync_brought_though_it_was_written_before(laptop_agent, source):
    desk, laptop, host = laptop_agent
    desk.log("The importer reads quokkas now", type="checkpoint")
    host.start()
    settle(desk, laptop)
    assert host.start(source).count("quokkas") == 1 and host.prompt("Go on") is None


def test_news_of_a_sync_leaves_a_prompt_its_reminder(laptop_agent):
    desk, laptop, host = laptop_agent
    host.start()
    laptop.learn("Pin libzebra to 2.1", when="the libzebra build fails")
    desk.todo("Feed the quokkas")
    settle(desk, laptop)
    said = host.prompt("The libzebra build fails")
    assert "Pin libzebra" in said and "Feed the quokkas" in said


@pytest.mark.parametrize("has_begun", [False, True])
def test_another_machines_conversation_is_news_only_once(laptop_agent, tmp_path, has_begun):
    desk, laptop, host = laptop_agent
    Host("claude", tmp_path / "desk.db", "other").prompt("Teach the importer to read quokkas")
    host.start()
    if has_begun:
        host.prompt("Hello")
    desk.sync()
    laptop.sync()
    assert "read quokkas" in host.prompt("Go on")
    Host("claude", tmp_path / "desk.db", "other").prompt("Now the exporter")
    assert (desk.sync().sent, laptop.sync().added) == (1, {"event": 1})
    assert host.prompt("And then?") is None


def test_a_sync_that_brings_very_much_gives_the_digest_anew(laptop_agent, monkeypatch):
    desk, laptop, host = laptop_agent
    monkeypatch.setattr("journal.records.arrivals._KEPT", 2)
    host.start()
    for title in ("One", "Two", "Three"):
        desk.todo(title)
    settle(desk, laptop)
    said = host.prompt("Go on")
    assert said.startswith("# Journal of") and '"One"' in said and host.prompt("And then?") is None


def test_a_conversation_that_began_before_there_was_a_remote_gets_the_news(machine, tmp_path):
    desk, host = machine("desk"), Host("claude", tmp_path / "laptop.db")
    desk.todo("Feed the quokkas")
    desk.sync()
    command("--db", tmp_path / "laptop.db", "log", "A note")
    host.start()
    machine("laptop").sync()
    assert "Feed the quokkas" in host.prompt("Go on")


def test_init_says_what_git_keeps_and_what_does_not_go(db, remote):
    said = command("--db", db, "sync", "init", remote).stdout
    assert "nothing so far" in said and "even after a purge" in said and "--conversations" in said
    said = command("--db", db, "sync", "init", remote, "--conversations").stdout
    assert "even after a purge" in said and "--conversations" not in said


def test_a_purge_says_whether_the_remote_has_the_text(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("JOURNAL_REDACT", "0")
    laptop, purge = machine("laptop"), ("--db", tmp_path / "laptop.db", "forget", "--purge")
    one, two, edited, last, held = (laptop.todo(title)["ref"] for title in ("A", "B", "C", "D", SECRET))
    laptop.sync()
    laptop.todo(ref=edited, priority=90)
    unsent = laptop.log("Never sent")["ref"]
    assert command(*purge, unsent, held).stderr == ""
    said = command(*purge, one).stderr
    assert f"{one} was sent" in said and "next sync erases it" in said and "unreachable commits" in said
    assert f"{edited} was sent" in command(*purge, edited, laptop.log("Never sent")["ref"]).stderr
    assert f"{two} was sent" in laptop.forget(two, purge=True)["warning"]
    laptop.sync_off()
    assert "if it was ever synced" in command(*purge, last).stderr
