"""Conversations whose worktrees are gone, linked folders, and compressed transcripts."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from past import Claude, codex, prompts, stamp, stored
from support import command, git, repository

from journal import Journal

FILES = ("src/cart.py", "src/tax.py")
FOREIGN_LOG = "1111111 One\n2222222 Two\n3333333 Three"
needs_zstd = pytest.mark.skipif(not shutil.which("zstd"), reason="no zstd on PATH")


@pytest.fixture(autouse=True)
def shop(tmp_path, scratch):
    folder = repository(tmp_path / "shop", "git@example.invalid:team/shop.git")
    commit(folder, "Count the cart", 60, *FILES, "README.md", "go.mod")
    for branch in ("fix/coupons", "develop"):
        git(folder, "branch", branch)
    return folder


def commit(folder, subject, minute, *files):
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(subject)
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", subject, "--date", stamp(minute))


def talk(name, folder, branch="topic", edits=(), ran=None, minute=0):
    """Write a conversation. `ran` is a command and its output, in which {} is the hash of the shop's last commit."""
    said = Claude(name, folder, minute, gitBranch=branch).user(name)
    for path in edits:
        said.edit(path)
    if ran:
        said.call("Bash", command=ran[0]).result(ran[1].format(git(".", "rev-parse", "--short", "HEAD")))
    return said.agent("Done.")


LOG, MADE = ("git log --oneline", "{} Count the cart"), ("git commit -am x", "[topic {}] Count the cart")


@pytest.mark.parametrize(
    ("folder", "signs"),
    [
        ("/gone/shop/lisbon", {"branch": "fix/coupons"}),
        ("/gone/a1/shop", {"ran": LOG}),
        ("/gone/shop/lisbon", {"edits": FILES}),
        ("/gone/lisbon", {"ran": MADE}),
        ("/gone/lisbon", {"branch": "fix/coupons", "edits": FILES}),
        ("/gone/lisbon", {"ran": LOG, "edits": FILES}),
    ],
)
def test_two_signs_or_a_commit_of_its_own_place_a_conversation(j, folder, signs):
    talk("Mine", folder, **signs)
    assert (j.backfill().warnings, prompts(j)) == ([], ["Mine"])


@pytest.mark.parametrize(
    ("folder", "signs"),
    [
        ("/gone/shop/lisbon", {}),
        ("/gone/lisbon", {"branch": "fix/coupons"}),
        ("/gone/from-the-template", {"ran": LOG}),
        ("/gone/lisbon", {"edits": FILES}),
        ("/gone/shop-docs", {"branch": "fix/coupons"}),
        ("/gone/shop", {"branch": "develop"}),
        ("/gone/shop", {"edits": ("README.md", "go.mod")}),
        ("/gone/shop", {"edits": FILES, "minute": 500}),
        ("/gone/shop", {"edits": FILES, "minute": -50_000}),
        ("/gone/shop", {"branch": "fix/coupons", "ran": ("git log --oneline", FOREIGN_LOG)}),
        ("/gone/shop", {"branch": "fix/coupons", "edits": ("a/1", "a/2", "a/3")}),
        ("/gone/blog", {"ran": ("git commit -am x", "[topic {}] A hash that fits by chance")}),
        ("/gone/blog", {"ran": ("cd ../shop && git commit -am x", MADE[1])}),
        ("/gone/blog", {"ran": ("git -C /srv/shop commit -am x", MADE[1])}),
        ("/gone/blog", {"ran": ("cat git.log", MADE[1])}),
    ],
)
def test_what_another_repository_could_share_places_nothing(j, folder, signs):
    talk("Theirs", folder, **signs)
    assert "1 transcript of folders that are gone" in j.backfill().warnings[0]
    assert [each.project for each in j.backfill(all=True).projects] == prompts(j) == []


def test_shared_history_does_not_outweigh_another_remote(j):
    noted = {"repository_url": "git@example.invalid:team/blog.git", "commit_hash": git(".", "rev-parse", "HEAD")}
    for city in ("lisbon", "oslo"):
        codex(city, city, f"/gone/{city}", git=noted)
    j.backfill()
    assert prompts(j) == []
    assert j.backfill(all=True)[1:] == ([("blog", 2, 2, 0, 0)], [], [])


def test_between_two_repositories_with_one_history_only_a_further_sign_decides(j, db, tmp_path, shop):
    git(tmp_path, "clone", shop, "blog")
    Claude("live", tmp_path / "blog").turn("Live")
    talk("Either", "/gone/lisbon", ran=MADE)
    talk("Blog's", "/gone/blog/oslo", ran=MADE, minute=10)
    j.backfill()
    assert prompts(j) == []
    j.backfill(all=True)
    with Journal(db, folder=tmp_path / "blog") as blog:
        assert prompts(blog) == ["Live", "Blog's"]


def test_a_deleted_branch_is_known_from_its_merge(j):
    git(".", "checkout", "-b", "side")
    commit(Path(), "Ship", 70)
    git(".", "checkout", "-")
    git(".", "merge", "--no-ff", "side", "-m", "Merge pull request #4 from team/dev/free-shipping")
    talk("Mine", "/gone/shop/oslo", "dev/free-shipping")
    j.backfill()
    assert prompts(j) == ["Mine"]


def test_neighbours_speak_for_a_conversation_that_has_one_sign(j, tmp_path):
    for city in ("lisbon", "oslo"):
        talk(city, f"/gone/shop/{city}", "fix/coupons")
        talk(f"{city} at home", tmp_path / city, ran=MADE)
    talk("Beside", "/gone/shop/rome")
    talk("Same folder", tmp_path / "oslo", ran=LOG)
    talk("Reused folder", tmp_path / "oslo")
    talk("Beside the repository", tmp_path / "blog", ran=LOG)
    j.backfill()
    assert set(prompts(j)) == {"lisbon", "oslo", "lisbon at home", "oslo at home", "Beside", "Same folder"}


def test_files_count_from_the_worktrees_top_and_a_leftover_folder_is_no_project(j, tmp_path):
    talk("Below", "/gone/shop/lisbon/src", edits=("cart.py", "tax.py"))
    (tmp_path / "trees/shop/oslo/node_modules").mkdir(parents=True)
    talk("Leftover", tmp_path / "trees/shop/oslo", "fix/coupons", minute=10)
    assert j.backfill(all=True).projects == [("shop", 2, 2, 2, 0)]
    assert j.read(stored(j)[0].ref)["files"] == list(FILES)


def test_a_conversation_stays_where_it_was_put_once_the_signs_are_gone(j):
    said = talk("First", "/gone/shop/lisbon", "fix/coupons")
    j.backfill()
    git(".", "branch", "-D", "fix/coupons")
    said.turn("Second")
    assert (j.backfill(all=True).warnings, prompts(j)) == ([], ["First", "Second"])


def test_those_that_cannot_be_placed_are_counted_and_taken_by_their_folder(j, db):
    for city in ("lisbon", "oslo", "rome"):
        talk(city, f"/gone/trees/{city}")
    talk("Other", "/gone/trees-2/x")
    talk("A repository of its own", "/gone/wiki", "main")
    talk("Its branch", "/gone/wiki", "fix/links", minute=10)
    done = command("backfill", "--all", "--db", db)
    assert done.stdout.startswith("wiki: took in 2 exchanges") and len(j.projects()) == 1
    assert (
        "4 transcripts" in done.stderr
        and "3 in /gone/trees, 1 in /gone/trees-2/x; `journal backfill --from" in done.stderr
    )
    assert command("backfill", "--from", "/gone/trees/", "--db", db).returncode == 0
    assert sorted(prompts(j)) == ["lisbon", "oslo", "rome"]
    assert j.backfill().warnings[0].startswith("1 transcript ")
    assert "lacks a project" in command("backfill", "--from", "/gone/wiki", "--db", db).stderr


def test_linked_folders_are_read_once_and_a_loop_ends(j, tmp_path):
    folder = Claude().turn("Linked").path.parent
    folder.rename(tmp_path / "stowed")
    for link, target in ((folder, "stowed"), (folder.with_name("twice"), "stowed"), (folder / "up", ".")):
        link.symlink_to(tmp_path / target)
    (tmp_path / "outside.jsonl").write_text((folder / "one.jsonl").read_text().replace("one", "two"))
    assert j.backfill().projects[0][1:3] == (1, 1)


def compressed(path):
    subprocess.run(["zstd", "-q", "--rm", path], check=True)
    return Path(f"{path}.zst")


@needs_zstd
def test_a_transcript_is_taken_once_whether_or_not_it_is_compressed(j):
    earlier = codex("a", "Earlier")
    j.backfill()
    compressed(earlier), compressed(codex("b", "Packed"))
    assert (j.backfill().errors, sorted(prompts(j))) == ([], ["Earlier", "Packed"])


@needs_zstd
def test_a_compressed_file_that_is_cut_or_swells_is_named(j):
    cut = compressed(codex("a", "Cut"))
    cut.write_bytes(cut.read_bytes()[:-9])
    swelling = codex("b", "Swells")
    swelling.write_text(swelling.read_text() + "{}\n" * 200_000)
    compressed(swelling)
    errors = " ".join(j.backfill(all=True).errors)
    assert "a.jsonl.zst: the Zstandard data is damaged" in errors and "past the limit" in errors


def test_without_zstd_one_warning_says_what_is_needed(j, tmp_path, monkeypatch):
    for name in "abc":
        os.rename(path := codex(name, name), f"{path}.zst")
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    (warning,) = j.backfill().warnings
    assert "and 2 more" in warning and "zstd, which is not on PATH" in warning


def test_python_takes_a_deleted_folder_by_its_path(j):
    talk("Mine", "/gone/lisbon")
    assert j.backfill(from_folder=Path("/gone/lisbon")).projects == [("shop", 1, 1, 0, 0)]


def test_two_clones_that_are_gone_and_had_one_remote_are_one_project(j):
    for folder in ("/gone/blog", "/gone/second/blog"):
        talk(f"Claude in {len(folder)}", folder, "main")
        codex(
            len(folder) * "c", f"Codex in {len(folder)}", folder, git={"repository_url": "git@example.invalid:a/blog"}
        )
    assert j.backfill(all=True).warnings == []
    assert [one.project for one in stored(j, scope="all")] == ["blog"] * 4
