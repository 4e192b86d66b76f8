"""Git as people have it: cut and partial clones, squash merges, mailmaps, and settings of their own."""

import os
from datetime import timedelta
from pathlib import Path

import pytest
from past import START, Claude, stamp, stored
from support import command, git, repository

from journal import Journal


@pytest.fixture(autouse=True)
def shop(scratch):
    git(".", "init")
    git(".", "config", "--global", "user.name", "test")
    git(".", "config", "--global", "user.email", "test@example.invalid")
    git(".", "config", "uploadpack.allowFilter", "true")


def commit(message, minute=0, author="test <test@example.invalid>", **files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    git(".", "add", "-A")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", stamp(minute))
        git(".", "commit", "-m", message, "--date", stamp(minute), "--author", author)
    return git(".", "rev-parse", "HEAD")


@pytest.fixture
def clone(tmp_path, db):
    def cloned(*options):
        git(tmp_path, "clone", *options, (tmp_path / "shop").as_uri(), "clone")
        return Journal(db, folder=tmp_path / "clone")

    return cloned


def messages(found):
    return [each["message"] for each in found["commits"]]


def requests(found):
    return [each["request"] for each in found["exchanges"]]


def test_the_commit_at_which_history_is_cut_is_credited_with_nothing(clone, tmp_path):
    commit("Set the rate", tax="low\n")
    commit("Change the logo", 1, logo="1")
    commit("Add a row", 2, tax="low\nrow\n")
    with clone("--depth=2") as j:
        j.backfill()
        assert [j.read(each.ref).get("files") for each in stored(j, "commit")] == [None, ["tax"]]
        assert [messages(j.why(target)) for target in ("tax", "tax:1", "tax:2")] == [["Add a row"], [], ["Add a row"]]
        assert "--unshallow" in j.why("tax:1")["warnings"][-1]
        assert "not committed" not in command("why", "tax:1", cwd=tmp_path / "clone").stderr
        git(tmp_path / "clone", "fetch", "--deepen=1")
        j.backfill()
        assert [j.read(each.ref)["files"] for each in stored(j, "commit")] == [["tax"], ["logo"], ["tax"]]
        assert messages(j.why("tax:1")) == ["Set the rate"]


def test_a_blobless_clone_gives_a_files_commits_and_says_how_to_get_a_lines(clone):
    commit("Set the rate", old="low\n", gone="unlike anything\n")
    git(".", "mv", "old", "tax")
    git(".", "rm", "gone")
    commit("Rename", 1)
    git(".", "mv", "tax", "vat")
    commit("Rename and add", 2, vat="low\nrow\n")
    git(".", "mv", "vat", "rates")
    commit("Rename again", 3)
    commit("Add more", 4, rates="low\nrow\nmore\n")
    with clone("--filter=blob:none") as j:
        assert messages(j.why("rates")) == ["Add more", "Rename again", "Rename and add"]
        assert "`git blame -- rates` fetches it" in j.why("rates:1")["warnings"][0]


def test_a_treeless_clone_gives_its_messages(clone):
    commit("Set the rate", tax="low")
    commit("Raise it", 1, tax="high")
    with clone("--filter=tree:0") as j:
        assert (j.backfill().errors, len(stored(j, "commit"))) == ([], 2)
        assert "`git log -- tax` fetches it" in j.why("tax")["warnings"][0]
        assert messages(j.why("HEAD")) == ["Raise it"]


@pytest.mark.parametrize("name", [".git-blame-ignore-revs", "own-list"])
def test_a_line_is_followed_through_reformatting(j, name):
    commit("Set the rate", tax="rate = 'low'\n")
    reformat = commit("Reformat", 1, tax='rate = "low"\n')
    Path(name).write_text(f"# Quotes\r\n{reformat} # black\r\n{'1' * 40}\nabc123\n")
    for listed in ("missing", "own-list"):
        git(".", "config", "--global", "--add", "blame.ignoreRevsFile", listed)
    assert messages(j.why("tax:1")) == ["Set the rate"]


def test_a_squash_has_the_edits_of_its_own_branch(j):
    commit("Start", -9, tax="0", cart="0")
    Claude("a", gitBranch="rate").user("Raise the rate").edit("tax").edit("cart").agent("Done.")
    Claude("b", minute=20, gitBranch="round").user("Round it").edit("tax").agent("Done.")
    commit("Add a row (#5)", 30, "Other <other@example.invalid>", tax="1", cart="1")
    rounded = commit("Round (#6)", 40, tax="2")
    raised = commit("Raise (#7)", 50, tax="3", cart="3")
    later = commit("Edit by hand (#8)", 60, tax="4", cart="4")
    j.backfill()
    assert requests(j.why(raised)) == ["Raise the rate"]
    assert "Round it" in requests(j.why(rounded))
    assert requests(j.why(later)) == []


def test_an_edit_that_was_committed_on_the_trunk_is_no_part_of_a_later_squash(j):
    Claude().user("Set the rate").edit("tax").agent("Done.")
    commit("Set it", 10, tax="1")
    commit("Edit by hand (#8)", 20, tax="2")
    j.backfill()
    assert requests(j.why("HEAD")) == []


def test_a_mailmap_names_authors_and_doubles_no_commit(j):
    commit("By web", author="web <77@example.invalid>", a="1")
    commit("By hand", 1, a="2")
    commit("By another", 2, "Other <other@example.invalid>", a="3")
    j.backfill()
    Path(".mailmap").write_text("Tess <t@example.invalid> <77@example.invalid>\nTess <test@example.invalid>\n")
    assert [each["author"] for each in j.why("a")["commits"]] == ["Other", "Tess", "Tess"]
    recap = command("recap", "--since", "2026-01-01").stdout
    assert "By web" in recap and "By hand" in recap and "By another" not in recap
    git(".", "rebase", "--root", "--force-rebase")
    j.backfill()
    assert len(stored(j, "commit")) == 3


def test_a_refusal_of_the_folders_owner_is_told_and_a_setting_in_the_environment_lifts_it(j, tmp_path, monkeypatch):
    commit("Set the rate", tax="low\n")
    if not hasattr(os, "geteuid") or os.geteuid():
        pytest.skip("only root can give a folder away")
    os.chown(tmp_path / "shop", 12345, -1)
    for said in (j.why("tax")["warnings"], j.why("tax:1")["warnings"], j.backfill().errors):
        assert "safe.directory" in said[0]
    for name, value in {"COUNT": "1", "KEY_0": "safe.directory", "VALUE_0": os.getcwd()}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert messages(j.why("tax:1")) == ["Set the rate"]


def test_settings_in_the_environment_count(db, monkeypatch):
    commit("Mine", author="Given <given@example.invalid>", a="1")
    for name, value in {"COUNT": "1", "KEY_0": "user.name", "VALUE_0": "Given"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert "Mine" in command("recap", "--since", "2026-01-01").stdout


def test_files_are_dated_by_their_last_commit_unless_they_have_changed_since(clone, tmp_path):
    commit("Decide", **{"docs/adr/1.mdx": "# Fonts", "docs/adr/2.md": "# Tenants", "docs/adr/3.md": "# Keys"})
    commit("Amend", 60, **{"docs/adr/2.md": "# Schemas"})
    with clone() as j:
        (tmp_path / "clone/docs/adr/3.md").write_text("# New keys")
        j.backfill()
        ages = {each.text: each.created - START for each in j.iter_records("document")}
    assert ages.pop("# New keys") > timedelta(days=1)
    assert ages == {"# Fonts": timedelta(0), "# Schemas": timedelta(hours=1)}


@pytest.mark.parametrize(("remote", "default"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_sync_takes_the_remotes_object_format_and_runs_no_hook(tmp_path, monkeypatch, remote, default):
    git(tmp_path, "init", "--bare", f"--object-format={remote}", "remote.git")
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    # Git runs such a hook from 2.54 on.
    git(".", "config", "--global", "hook.lint=all.command", "false")
    git(".", "config", "--global", "hook.lint=all.event", "pre-push")
    first, second = (("--db", tmp_path / name) for name in ("first.db", "second.db"))
    command("todo", "add", "Rotate the keys", *first)
    for db in (first, second):
        done = [command("sync", "init", tmp_path / "remote.git", *db), command("sync", *db)]
        assert [each.returncode for each in done] == [0, 0], done
    assert "Rotate the keys" in command("todo", *second).stdout


def test_a_repository_with_sha256_has_a_past(tmp_path, db, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    monkeypatch.chdir(repository(tmp_path / "new"))
    made = commit("Set the rate", tax="low\n")
    with Journal(db) as j:
        assert j.backfill().projects[0].commits == 2
        assert [each["commit"] for each in j.why("tax:1")["commits"]] == [made]
