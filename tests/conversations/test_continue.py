"""`journal continue` starts the right program, in the right folder, with nothing that stored text could bend."""

import json
import os
import shlex
import sys

import pytest
from host_events import Host
from past import Claude
from support import command, repository

from journal import Journal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in hosts are scripts")


@pytest.fixture
def journal(db, tmp_path):
    """Run `journal` in a repository, with stand-ins for the hosts that print how they were started."""
    folder, programs = tmp_path / "shop", tmp_path / "bin"
    repository(folder), (folder / "web").mkdir(), programs.mkdir()
    for name in ("claude", "codex"):
        script = f"import json, os, sys; print(json.dumps([os.getcwd(), '{name}', *sys.argv[1:]]))"
        (programs / name).write_text(f"#!{sys.executable}\n{script}")
        (programs / name).chmod(0o755)

    def run(*words):
        return command("--db", db, *words, cwd=folder, PATH=f"{programs}{os.pathsep}{os.environ['PATH']}")

    run.folder = folder
    return run


@pytest.fixture
def talk(journal):
    talk = Claude("abc", journal.folder / "web").turn("Add coupons to the basket; $(touch x)", "Tax is still to do.")
    Claude("later", journal.folder, minute=30).turn("Rename the blog's feed to something shorter")
    assert journal("backfill").returncode == 0
    return talk


def test_it_reopens_a_conversation_in_its_host_and_folder(journal, talk):
    assert json.loads(journal("continue").stdout) == [str(journal.folder), "claude", "--resume", "later"]
    hit = json.loads(journal("search", "coupons", "--json").stdout)["results"][0]["ref"]
    assert json.loads(journal("continue", hit).stdout) == [str(journal.folder / "web"), "claude", "--resume", "abc"]
    printed = journal("continue", "claude:abc", "--print").stdout
    assert shlex.split(printed) == ["cd", str(journal.folder / "web"), "&&", "claude", "--resume", "abc"]


@pytest.mark.parametrize("host", ["codex", None])
def test_another_host_or_a_deleted_transcript_gets_the_digest(journal, talk, db, host):
    if not host:
        talk.path.unlink()
    done = journal("continue", "claude:abc", *(["--with", host] if host else []))
    _, program, prompt = json.loads(done.stdout)
    assert program == (host or "claude") and "A new conversation" in done.stderr
    digest = journal("resume", "--conversation", "claude:abc").stdout
    for text in (prompt, digest):
        taken_up = text.partition("## Other conversations")[0]
        assert "$(touch x)" in taken_up and "Tax is still to do." in taken_up and "feed" not in taken_up
    Host("codex", db).prompt(prompt)
    with Journal(db) as j:
        assert j.conversations()[0].exchanges[0].request == prompt.partition("\n")[0]


def test_an_imported_id_or_folder_chooses_no_option_and_no_strange_folder(journal, talk, db, tmp_path):
    exported = journal("export").stdout.replace("claude:abc", "claude:--dangerous")
    (tmp_path / "bent.jsonl").write_text(exported.replace(str(journal.folder / "web"), str(tmp_path / "bin")))
    talk.path.rename(talk.path.with_name("--dangerous.jsonl"))
    other = ("--db", tmp_path / "other.db")
    assert journal(*other, "import", tmp_path / "bent.jsonl").returncode == 0
    folder, _, prompt = json.loads(journal(*other, "--project", "shop", "continue", "claude:--dangerous").stdout)
    assert folder == str(journal.folder) and prompt.startswith("Continue conversation c-")


def test_what_cannot_be_continued_says_why(journal):
    assert "no conversation to continue" in journal("continue").stderr
    Claude("abc", journal.folder).turn("Add coupons")
    journal("backfill")
    assert "cannot be started from a terminal" in journal("continue", "--with", "vscode").stderr
    assert "neither a conversation" in journal("continue", "c-zzzz").stderr


def test_a_host_with_hooks_gets_the_digest_from_them_and_not_in_its_arguments(journal, talk, db, monkeypatch):
    assert journal("setup", "codex").returncode == 0
    folder, _, prompt = json.loads(journal("continue", "claude:abc", "--with", "codex").stdout)
    assert "coupons" not in prompt
    monkeypatch.chdir(folder)
    told = Host("codex", db).prompt(prompt).partition("## Other conversations")[0]
    assert "Add coupons" in told and "Tax is still to do." in told
    assert not Host("codex", db, "two").prompt("Continue conversation c-zzzzzzzzzz")
    assert journal("off").returncode == 0
    assert "Add coupons" in json.loads(journal("continue", "claude:abc", "--with", "codex").stdout)[2]
