"""Instruction and decision files as captured documents."""

import re
from pathlib import Path

from host_events import Host
from support import git, repository


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def documents(j):
    return {record.name: record.text for record in j.iter_records("document")}


def test_which_files_are_kept(j, tmp_path):
    shop = repository(tmp_path / "shop")
    kept = ["CLAUDE.md", "GEMINI.md", ".cursor/rules/go.mdc", "docs/adr/1.md", "api/AGENTS.md", "api/decisions/2.md"]
    for name in (*kept, "README.md", "vendor/lib/AGENTS.md", tmp_path / "outside.md"):
        write(name, "Use tabs. <private>Ada says so</private> password=hunter2hunter2")
    Path("AGENTS.md").symlink_to("CLAUDE.md")
    Path("docs/adr/link.md").symlink_to(tmp_path / "outside.md")
    write(Path.home() / ".claude/projects" / re.sub(r"[\W_]", "-", str(shop)) / "memory/MEMORY.md", "Likes tea.")
    git(shop, "add", "--all")
    assert j.backfill().projects[0].documents == 7
    assert sorted(documents(j)) == sorted([*kept, "memory:MEMORY.md"])
    assert not re.search("Ada|hunter2", documents(j)["CLAUDE.md"])
    assert j.search("tea")["results"][0]["automatic"]
    assert j.backfill().projects[0].documents == 0


def test_memory_files_of_one_name_in_two_folders_are_both_kept(j, tmp_path):
    memory = Path.home() / ".claude/projects" / re.sub(r"[\W_]", "-", str(repository(tmp_path / "shop"))) / "memory"
    for topic in ("api", "web"):
        write(memory / topic / "notes.md", f"About {topic}.")
    j.backfill()
    assert documents(j) == {"memory:api/notes.md": "About api.", "memory:web/notes.md": "About web."}


def test_documents_follow_their_files_at_a_start(j, db):
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(name, "Use tabs.")
    j.backfill()
    write("CLAUDE.md", "Use four spaces.")
    write("docs/adr/1.md", "# Use SQLite")
    Path("AGENTS.md").unlink()
    Host("claude", db).start()
    assert documents(j) == {"CLAUDE.md": "Use four spaces.", "docs/adr/1.md": "# Use SQLite"}
    assert j.search("tabs")["results"] == []


def test_forgotten_and_purged_documents_stay_away(j):
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(name, "Use tabs.")
    j.backfill()
    j.forget("CLAUDE.md")
    j.forget(j.get("AGENTS.md").ref, purge=True)
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(name, "Use four spaces.")
    j.backfill()
    assert documents(j) == {}


def test_they_are_not_injected_and_leave_saved_documents_and_the_db_toolset_alone(j, db):
    advice = "Run the flux migration before the capacitor deploy"
    write("CLAUDE.md", advice)
    j.save("CLAUDE.md", "My own copy")
    j.backfill()
    host = Host("claude", db)
    assert "capacitor" not in host.start() + (host.prompt(advice) or "")
    assert j.get("CLAUDE.md").text == "My own copy"
    assert len(j.search("capacitor", kinds=["document"])["results"]) == 1
    assert j.call("db_search", {"query": "capacitor"})["results"] == []
    assert len(j.call("db_entry_list")["results"]) == j.call("db_stats")["entry_count"] == 1


def test_a_document_saved_by_path_says_when_its_file_has_changed(j):
    write("docs/plan.md", "First")
    j.save("plan", path="docs/plan.md")
    assert "stale" not in j.read("plan")
    write("docs/plan.md", "Second")
    assert j.read("plan")["stale"] == ["docs/plan.md"]
    j.save("plan", "Third")
    assert "stale" not in j.read("plan")


def test_shared_records_are_not_taken_in_again(j, db, tmp_path, monkeypatch):
    shop = repository(tmp_path / "shop")
    j.share(j.log("Keep prices in cents", type="decision")["ref"])
    write("api/.journal/decisions/own.md", "Use SQLite")
    git(shop, "add", "--all")
    assert j.backfill().projects[0].documents == 0
    with monkeypatch.context() as earlier:  # as a backfill once did
        earlier.setattr("journal.team.folder.NAME", ".other")
        assert j.backfill().projects[0].documents == 2
    Host("claude", db).start()
    assert documents(j) == {}
