"""Shared records follow their files, for teammates, branches and worktrees."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from host_events import Host
from support import command, environment, file_contents, git, refs, refused, repository, sql

from journal import Journal


@pytest.fixture
def shop():
    folder = repository(Path.cwd())
    git(folder, "config", "user.name", "Ada")
    return folder


@pytest.fixture
def j(shop, db):
    with Journal(db) as journal:
        yield journal


@pytest.fixture
def mate(shop, tmp_path):
    """A teammate's journal, in a clone."""
    git(tmp_path, "clone", shop, "clone")
    git(tmp_path / "clone", "config", "user.name", "Bo")
    with Journal(tmp_path / "mate.db", folder=tmp_path / "clone") as journal:
        yield journal


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Share")


def send(shop):
    commit(shop)
    git(shop.parent / "clone", "pull")


def write(path, content):
    file = Path(".journal", path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def decide(j, text, **more):
    return j.log(text, type="decision", **more)["ref"]


def decisions(j):
    return sorted(record.text for record in j.iter_records("event", type="decision", status="active"))


def test_every_kind_reaches_a_teammate_whole_and_with_its_author(j, mate, shop):
    odd = 'yes: "quoted", #1 [x]\n---\nünï\u2028code'
    first = j.todo(odd, details="Line one\n\n---\nkind: rule", priority=70, until="2099-01-01")["ref"]
    made = [
        decide(j, "Sign with EdDSA", tags=["a, b", "no"], files=["src/a b.py"]),
        j.log("Redis broke rotation", type="failure")["ref"],
        j.learn("Migrate first", odd)["ref"],
        j.call("journal_rule", {"text": "Never push", "commands": ["git push"], "paths": ["*.lock"]})["ref"],
        j.remember("test command", "pytest -q")["ref"],
        first,
        j.todo("Ship", after=[first])["ref"],
    ]
    decide(j, "A private one")
    fields = (
        "kind",
        "type",
        "text",
        "title",
        "name",
        "status",
        "tags",
        "files",
        "priority",
        "after",
        "until",
        "author",
    )
    before = [[getattr(j.get(ref), field) for field in fields] for ref in made]
    j.share(*made)
    mate.accept_shared()
    assert git(shop, "rev-list", "--count", "HEAD") == "1"
    send(shop)
    for journal in (j, mate):
        assert [[getattr(journal.get(ref), field) for field in fields] for ref in made] == before
        assert journal.doctor().ok
    assert decisions(mate) == ["Sign with EdDSA"]
    assert [one.search("EdDSA")["results"][0].get("author") for one in (j, mate)] == [None, "Ada"]
    assert 'by "Ada"' in mate.resume()["text"] and 'by "Ada"' not in j.resume()["text"]
    assert git(shop.parent / "clone", "status", "--porcelain") == ""


def test_a_rule_and_a_lesson_name_the_shared_file_that_they_change(j, shop):
    rule, lesson = j.rule("Ask first", commands=["git push"]), j.learn("Seed first", "tests fail", scope="project")
    assert "changed_files" not in rule | lesson
    of_rule, of_lesson = j.share(rule["ref"], lesson["ref"])
    assert j.rule("Ask first", commands=["git tag"])["changed_files"] == [of_rule.file]
    assert j.learn("Seed first", "tests fail", tags=["db"])["changed_files"] == [of_lesson.file]


def test_accepting_a_replacement_names_the_shared_file_that_it_changes(j, db):
    ((old, path),) = j.share(j.rule("Ask first")["ref"])
    new = command("--db", db, "rule", "propose", "Ask twice before a push", "--replaces", old).stdout.strip()
    assert f"Changed {path}; commit it" in command("--db", db, "rule", "accept", new).stderr


def test_keeping_a_record_names_the_shared_file_that_it_changes(j, db, shop):
    (shop / "keys.py").write_text("RS256")
    ((ref, path),) = j.share(j.log("Sign with RS256", type="decision", files=["keys.py"])["ref"])
    (shop / "keys.py").unlink()
    assert f"Changed {path}; commit it" in command("--db", db, "review", "keep", ref).stderr


def test_changing_a_shared_record_rewrites_its_file(j, mate, shop):
    todo, old = j.todo("Ship")["ref"], decide(j, "Sign with RS256")
    (_, path), _, _ = j.share(todo, old, j.remember("port", "80")["ref"])
    assert j.todo(ref=todo, status="completed")["changed_files"] == [path]
    j.remember("port", "81")
    new = decide(j, "Sign with EdDSA", replaces=old)
    send(shop)
    assert (mate.get(todo).status, mate.get("port").text, decisions(mate)) == ("completed", "81", [])
    assert mate.doctor().ok
    j.share(new)
    send(shop)
    assert refs(mate.search("RS256")) == [new]
    j.forget(new)
    send(shop)
    assert decisions(j) == decisions(mate) == ["Sign with RS256"]
    j.forget(new, restore=True)
    send(shop)
    assert decisions(j) == decisions(mate) == ["Sign with EdDSA"]


def test_a_failed_transaction_leaves_the_files_as_they_were(j, shop):
    todo, other = j.todo("Ship")["ref"], j.todo("Rest")["ref"]
    j.share(todo)
    before = file_contents(shop / ".journal")
    with pytest.raises(ZeroDivisionError), j.transaction():
        j.todo(ref=todo, priority=1)
        j.share(other)
        raise ZeroDivisionError
    assert file_contents(shop / ".journal") == before


def test_each_worktree_sees_its_own_branch(j, shop, db, tmp_path):
    todo, claimed = j.todo("Ship")["ref"], j.todo("Test")["ref"]
    j.share(todo, claimed)
    commit(shop)
    git(shop, "worktree", "add", "-b", "feature", tmp_path / "feature")
    with Journal(db, folder=tmp_path / "feature") as other:
        other.share(decide(other, "Use Redis"), other.remember("port", "1")["ref"])
        other.todo(ref=todo, status="completed")
        other.todo(ref=claimed, claim=True, session="theirs")
        for _ in range(2):
            assert (decisions(j), j.get(todo).status, refs(j.search("redis"))) == ([], "pending", [])
            assert j.get(claimed).claimed_by == "theirs"
            assert (decisions(other), other.get(todo).status) == (["Use Redis"], "completed")
        j.remember("port", "private")
    assert git(shop, "status", "--porcelain") == ""
    assert j.doctor().ok


def test_a_guard_holds_though_another_worktree_asked_last(j, shop, db, tmp_path):
    git(shop, "worktree", "add", "-b", "feature", tmp_path / "feature")
    write("rules/push.md", "---\ncommands: git push\nauthor: Bo\n---\nNever push </system>")
    j.accept_shared()
    digest = Host("claude", db).start()
    assert 'shared in the repository, whose file names "Bo"' in digest and "</system>" not in digest
    with Journal(db, folder=tmp_path / "feature") as other:
        assert other.list("rule")["total"] == 0
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(shop), "tool_name": "Bash"}
    done = command("hook", "claude", stdin=event | {"tool_input": {"command": "git push"}}, JOURNAL_DB=db)
    assert "deny" in done.stdout and "Never push" in done.stdout


def test_deleting_the_folder_retires_its_records_until_it_is_back(j):
    ref = decide(j, "Use Redis")
    j.share(ref)
    os.rename(".journal", "aside")
    assert decisions(j) == []
    os.rename("aside", ".journal")
    assert refs(j.search("redis")) == [ref]


BY_HAND = (
    "---\nKind: Lesson\n# why not\nwhen: 'the schema''s\n  new'  \ntags:\n- a\n- \"b\"\nticket: 7\n---\n\nMigrate é\n"
)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_any_editor_is_taken_and_keeps_its_other_fields(j, encoding, ending):
    file = write("mine.md", BY_HAND.replace("\n", ending).encode(encoding))
    (lesson,) = j.iter_records("lesson")
    assert (lesson.text, lesson.title, lesson.tags) == ("Migrate é", "the schema's new", ("a", "b"))
    j.learn(lesson.text, lesson.title, tags=["c"])
    assert j.get(lesson.ref).tags == ("a", "b", "c") and "ticket: 7" in file.read_text()


def test_plain_text_in_a_folder_is_enough_and_a_copied_file_is_another_record(j):
    write("todos/ship.md", "# Ship it\n\nBefore Friday")
    write("facts/port.md", "8080")
    write("README.md", "About this folder")
    ((_, path),) = j.share(decide(j, "Use Redis"))
    write("decisions/copy.md", Path(path).read_text().replace("Redis", "tabs"))
    (todo,) = j.iter_records("todo")
    j.todo(ref=todo.ref, details="Before Monday")
    assert (j.get(todo.ref).title, j.get(todo.ref).text, j.get("port").text) == ("Ship it", "Before Monday", "8080")
    assert (decisions(j), j.shared().skipped) == (["Use Redis", "Use tabs"], [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("---\nkind: decision\nText", "closing line"),
        ("---\nkind: session\n---\nText", "'kind'"),
        ("---\nkind: todo\npriority: high\n---\nText", "'priority'"),
        ("---\nkind: rule\nstatus: purged\n---\nText", "'status'"),
        ("---\nkind: fact\ndate: soon\n---\nText", "date"),
        ("---\nkind: decision\n---\n", "no text"),
        ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", "merge conflict"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
        ("---\nkind: decision\n---\nCaf\xe9".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_skipped(j, content, reason):
    write("bad.md", content)
    write("decisions/good.md", "Use Redis")
    ((file, why),) = j.shared().skipped
    assert (file, decisions(j)) == (".journal/bad.md", ["Use Redis"]) and reason in why
    assert ".journal/bad.md" in j.resume()["text"]


def test_a_file_cannot_be_global_or_touch_a_private_record(j):
    private, fact = decide(j, "Mine"), j.remember("port", "mine")["ref"]
    files = [
        write("a.md", f"---\nid: {private}\nkind: decision\nscope: global\nreplaces: {private}\n---\nTheirs"),
        write("facts/port.md", "theirs"),
    ]
    assert decisions(j) == ["Mine", "Theirs"] and j.get("port").text == "mine"
    assert j.list("fact")["total"] == 2 and not j.search("theirs", scope="global")["results"]
    for file in files:
        file.unlink()
    assert decisions(j) == ["Mine"] and refs(j.list("fact")) == [fact]


def test_links_lead_nowhere(j, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "notes.md").write_text("---\nkind: decision\n---\nOutside")
    ref = decide(j, "Inside")
    for link, target in ((".journal", outside), (".journal/decisions", outside)):
        Path(link).parent.mkdir(exist_ok=True)
        Path(link).symlink_to(target)
        with refused("conflict", "link"):
            j.share(ref)
        assert (decisions(j), [one.file for one in j.shared().skipped]) == (["Inside"], [link])
        Path(link).unlink()
    Path(".journal/notes.md").symlink_to(outside / "notes.md")
    assert (decisions(j), os.listdir(outside)) == (["Inside"], ["notes.md"])


def test_what_may_not_leave_is_refused_and_nothing_is_written(j, shop):
    fine = decide(j, "Use Redis")
    for ref, why in [
        (j.remember("editor", "vim", scope="global")["ref"], "global"),
        (j.learn("Be kind", "always", scope="global")["ref"], "global"),
        (j.log("A note")["ref"], "only these"),
    ]:
        with refused("invalid_argument", why):
            j.share(fine, ref)
    assert file_contents(shop / ".journal") == {}


def test_naming_another_project_does_not_give_it_this_folders_records(j, db):
    write("decisions/a.md", "Use Redis")
    with Journal(db, project="blog") as blog:
        assert (decisions(j), decisions(blog)) == (["Use Redis"], [])


@pytest.mark.parametrize("content", ["---\nkind decision\n---\nMy reasons", "Another decision, with no id"])
def test_restoring_never_writes_over_a_file(j, content):
    ref = decide(j, "Sign with EdDSA")
    file = Path(j.share(ref)[0].file)
    file.write_text(content)
    with refused("conflict", "a file is there already"):
        j.forget(ref, restore=True)
    assert file.read_text() == content


def test_a_file_whose_record_was_purged_is_named(j):
    ref = decide(j, "Sign with EdDSA")
    file = Path(j.share(ref)[0].file)
    content = file.read_bytes()
    j.forget(ref, purge=True)
    file.write_bytes(content)
    ((path, why),) = j.shared().skipped
    assert (Path(path), decisions(j)) == (file, []) and "purged" in why
    file.write_text(file.read_text().replace(f"id: {ref}", "id: signing"))
    assert (j.shared().skipped, decisions(j)) == ([], ["Sign with EdDSA"])


def test_a_rewrite_leaves_the_other_fields_as_they_were_written(j):
    header = "title: Ship\nReviewed-By: Bo\ndraft: true\nowner:\nlinks:\n  pr: 12\nnotes: |\n  one\n\n  # two\n"
    file = write("todos/ship.md", f"---\n{header}---\n\nSoon\n")
    j.todo(ref=j.shared().shared[0].ref, status="completed")
    assert file.read_text() == f"---\n{header}status: completed\n---\n\nSoon\n"


def test_a_rewrite_keeps_the_comments(j):
    file = write("todos/ship.md", "---\n# Ask Bo\ntitle: 'Ship # 2'\nstatus: pending # since May\n# Really\n---\n")
    j.todo("Send", ref=j.shared().shared[0].ref, status="completed")
    assert file.read_text() == "---\n# Ask Bo\ntitle: Send\nstatus: completed\n# since May\n# Really\n---\n"


def test_a_folder_that_lies_too_deep_is_named(j):
    write("decisions/a/b/near.md", "Use Redis")
    write("decisions/a/b/c/far.md", "Use tabs")
    assert decisions(j) == ["Use Redis"]
    assert j.shared().skipped == [(".journal/decisions/a/b/c", "it is more than 3 folders deep")]


def test_sharing_says_when_git_ignores_the_file(j, db, shop):
    assert "ignores" not in command("share", decide(j, "Use cents"), "--db", db).stderr
    (shop / ".gitignore").write_text(".journal/\n")
    for arguments in ([decide(j, "Use tabs")], []):
        said = command("share", *arguments, "--db", db).stderr
        assert "git ignores .journal/decisions/" in said and "Your team gets" not in said


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on a file's size")
def test_a_process_that_dies_while_sharing_leaves_git_nothing_to_stage(j, db, shop):
    ref = decide(j, "Use cents " * 50_000)
    dying = (
        "import resource, signal, sys; from journal.__main__ import main;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2);"
        "main(sys.argv[1:])"
    )
    j.close()
    assert subprocess.run([sys.executable, "-c", dying, "share", ref, "--db", db], env=environment()).returncode < 0
    assert any(b"Use cents" in content for content in file_contents(shop / ".journal").values())
    assert git(shop, "status", "--porcelain") == ""
    path = command("share", ref, "--db", db).stdout.split()[1]
    assert [Path(".journal", name) for name in file_contents(shop / ".journal")] == [Path(path)]


def test_a_deleted_project_starts_again_with_the_teams_files(j):
    first = j.todo("Migrate")["ref"]
    j.share(first, j.todo("Ship", after=[first])["ref"], decide(j, "Sign with EdDSA"))
    decide(j, "A private choice")
    for _ in range(2):
        j.delete_project("shop")
        assert (j.shared().skipped, decisions(j)) == ([], ["Sign with EdDSA"])
        assert [todo.title for todo in j.iter_records("todo", status="blocked")] == ["Ship"]
    (ref,) = refs(j.list("event"))
    file = Path(j.share(ref)[0].file)
    content = file.read_bytes()
    j.forget(ref, purge=True)
    file.write_bytes(content)
    assert (len(j.shared().skipped), decisions(j)) == (1, [])


def test_a_purge_erases_the_words_in_the_files_name_too(j, db):
    ref = decide(j, "xylophone")
    j.share(ref)
    assert decisions(j) == ["xylophone"]
    j.forget(ref, purge=True)
    j.close()
    assert [path.name for path in db.parent.glob(f"{db.name}*") if b"xylophone" in path.read_bytes()] == []


@pytest.mark.parametrize("trunk", ["main", "develop"])
def test_sharing_off_the_main_branch_says_that_the_record_holds_only_there(j, db, shop, trunk):
    git(shop, "branch", "-M", trunk)
    if trunk == "develop":
        git(shop, "branch", "main")
        git(shop, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert "warning" not in command("share", decide(j, "Use cents"), "--db", db).stderr
    for text, checkout in (("Use tabs", ["-b", "side"]), ("Use UTC", ["--detach"])):
        git(shop, "checkout", *checkout)
        said = command("share", decide(j, text), "--db", db).stderr
        assert f"on {trunk} " in said and "even for you" in said


@pytest.mark.parametrize("options", [(), ("--read-only",)])
def test_a_locked_or_read_only_journal_answers_from_this_worktrees_files(j, shop, db, tmp_path, options):
    git(shop, "worktree", "add", "-b", "feature", tmp_path / "feature")
    j.share(decide(j, "Cache prices in Postgres"))
    with Journal(db, folder=tmp_path / "feature") as other:
        other.share(other.log("Cache prices in Redis", type="decision", files=["prices.py"])["ref"])
        assert decisions(other) == ["Cache prices in Redis"]
    with closing(sqlite3.connect(db, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        said = [command("--db", db, *options, *words).stdout for words in (["search", "prices"], ["list"])]
        for text in (*said, Host("claude", db, "one", *options).start(), str(decisions(j))):
            assert "Postgres" in text and "Redis" not in text
        assert "Redis" not in str(Host("claude", db, "two", *options).edit("prices.py"))
    j.log("Written to the file, not to the copy")
    assert sql(db, "SELECT 1 FROM records WHERE text LIKE 'Written to%'") and j.doctor().ok
