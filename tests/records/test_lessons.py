"""A lesson's scope, twins, lifecycle and staleness."""

import pytest
from support import refs, refused, repository

from journal import Journal
from journal.text import words

GROUNDED = [
    "src/auth/token.py",
    "file.ts:42",
    "helper()",
    "db.connect(url)",
    "commit 9fceb02",
    'getenv("HOME")',
    "main.zig:42",
    "C:\\work\\api",
    "`config.yaml`.",
    "src\\a.cs",
]
GENERAL = [
    "Do it. Then stop.",
    "e.g. tests",
    "1000000 rows",
    "defaced",
    "and/or",
    "Node.js",
    "file(s)",
    "O(n^2) loops",
    "ed25519 keys",
    "version 3.11",
    "a" * 100_000,
]


@pytest.mark.parametrize("text", GROUNDED + GENERAL, ids=lambda text: text[:20])
def test_a_lesson_that_is_grounded_in_a_codebase_belongs_to_the_project(text):
    scope = "project" if text in GROUNDED else "global"
    with Journal(":memory:") as j:
        assert j.learn(f"Mind {text}", "always")["scope"] == j.learn("Take care", f"near {text}")["scope"] == scope


def test_only_global_lessons_show_in_another_project(j, db):
    own = j.learn("Feed the walrus", "at noon", scope="project")["ref"]
    shared = j.learn("Wash the walrus in pool.py", "at night", scope="global")["ref"]
    with Journal(db, project="blog") as blog:
        assert refs(blog.search("walrus")) == refs(blog.list("lesson")) == [shared]
        assert own in refs(blog.search("walrus", scope="all"))
        again = blog.learn("Feed the walrus", "at noon")
        assert again["ref"] != own and own not in str(again["similar"])


def test_the_same_lesson_again_is_the_existing_one(j):
    ref = j.learn("Freeze the clock", "testing expiry", tags=["time"])["ref"]
    assert j.learn("freeze  the clock.", "Testing expiry", tags=["tests"])["ref"] == ref
    assert j.list("lesson")["total"] == 1 and j.read(ref)["tags"] == ["time", "tests"]


def test_a_twin_or_contradiction_is_stored_and_points_to_the_other(j):
    first = j.learn("Retry failed uploads with backoff", "an upload fails")["ref"]
    assert j.learn("Name branches after tickets", "starting work")["similar"] == []
    for text, relation in (
        ("Retry the failed uploads using backoff", "twin"),
        ("Never retry failed uploads", "contradiction"),
    ):
        assert (first, relation) in [
            (one["ref"], one["relation"]) for one in j.learn(text, "an upload fails")["similar"]
        ]
    assert j.list("lesson")["total"] == 4


def test_a_replaced_lesson_leaves_lists_and_hands_on_no_trust(j):
    old = j.learn("Sleep between retries", "retrying")["ref"]
    for _ in range(9):
        j.outcome("success", refs=[old])
    new = j.learn("Do not sleep between retries", "retrying", replaces=old)
    assert new["similar"] == [] and refs(j.list("lesson")) == refs(j.search("sleep retries")) == [new["ref"]]
    assert refs(j.list("lesson", status="superseded")) == [old] and j.read(new["ref"])["score"] == 0.5


def test_no_lesson_supersedes_itself_directly_or_in_a_loop(j):
    a, b, c = (j.learn(text, "always")["ref"] for text in ("Alpha", "Beta", "Gamma"))
    with refused("conflict", "itself"):
        j.learn("Alpha", "always", replaces=a)
    for old, new in ((a, b), (b, c)):
        j.call("memory_invalidate", {"id": old, "superseded_by": new, "reason": "outdated"})
    with refused("conflict", "loop"):
        j.call("memory_invalidate", {"id": c, "superseded_by": a, "reason": "back again"})
    assert (j.read(a)["reason"], j.read(c)["status"]) == ("outdated", "active")


def test_an_archived_lesson_is_kept_out_of_the_way(j):
    ref = j.learn("Feed the walrus", "at noon")["ref"]
    j.call("memory_update", {"id": ref, "status": "archived"})
    assert not refs(j.search("walrus")) and ref not in j.resume()["text"]
    assert refs(j.list("lesson", status="archived")) == refs(j.search("walrus", history=True)) == [ref]


def test_a_merge_keeps_its_sources_tags_and_links_to_them(j):
    sources = [j.learn(text, "always", tags=[text])["ref"] for text in ("alpha", "beta")]
    j.call("memory_merge", {"memoryIds": sources, "newContent": "Both", "newAppliesWhen": "always"})
    (merged,) = map(j.read, refs(j.list("lesson")))
    assert (merged["tags"], merged["replaces"]) == (["alpha", "beta"], sources)


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_search_read_and_resume_say_when_a_cited_file_has_changed(j, tmp_path, change):
    cited, steady = tmp_path / "shop" / "pool.py", tmp_path / "shop" / "steady.py"
    for path in (cited, steady):
        path.write_bytes(b"size = 1\n")
    made = [
        j.learn("Size the walrus pool", "tuning", files=[str(cited), "steady.py", "never-existed.py"])["ref"],
        j.log("The walrus lives in pool.py:1", type="decision")["ref"],
    ]
    cited.write_bytes(b"size = 1\r\n")
    assert "stale" not in str([j.search("walrus"), j.resume()])
    cited.write_bytes(b"size = 2\n") if change == "edited" else cited.unlink()
    stale = made[:1] if change == "edited" else made
    for shown in (map(j.read, made), j.search("walrus")["results"]):
        assert {one["ref"]: one["stale"] for one in shown if "stale" in one} == {ref: ["pool.py"] for ref in stale}
    how = "changed since" if change == "edited" else "gone"
    assert j.resume()["text"].count(f'stale: "pool.py" {how}') == len(stale)


@pytest.mark.parametrize("cited", ["pool.py", "pool.py:3", "web/pool.py"])
def test_a_file_is_cited_from_a_subfolder_or_from_the_root(db, tmp_path, cited):
    folder = repository(tmp_path / "api") / "web"
    folder.mkdir()
    (folder / "pool.py").write_text("one")
    with Journal(db, folder=folder) as j:
        made = [j.learn("Size it", "tuning", files=[cited]), j.log(f"Size it in {cited}", type="decision")]
        made.append(j.log("Too small", type="failure", files=[cited]))
        (folder / "pool.py").unlink()
        assert [j.read(one["ref"])["stale"] for one in made] == [["web/pool.py"]] * 3


def test_learning_a_lesson_again_makes_it_fresh(j, tmp_path):
    for content in ("one", "two"):
        (tmp_path / "shop" / "pool.py").write_text(content)
        ref = j.learn("Size it in pool.py", "tuning")["ref"]
    assert "stale" not in j.read(ref)


def test_naming_the_project_from_another_folder_does_not_make_its_files_stale(db, tmp_path):
    cited = repository(tmp_path / "api") / "pool.py"
    cited.write_text("one")
    with Journal(db, folder=cited.parent) as inside, Journal(db, project="api") as outside:
        ref = inside.learn("Size it in pool.py", "tuning")["ref"]
        assert "stale" not in outside.read(ref)
        cited.write_text("two")
        assert outside.read(ref)["stale"] == ["pool.py"]


def test_learning_a_long_twin_cuts_its_text_into_terms_little_more_than_once(j, monkeypatch):
    text = " ".join(f"word{n % 500}" for n in range(25_000))
    first = j.learn(text, "building")["ref"]
    usual, cut = words.terms, []
    monkeypatch.setattr(words, "terms", lambda text: cut.append(len(text)) or usual(text))
    assert [other["ref"] for other in j.learn(f"{text} too", "building")["similar"]] == [first]
    assert sum(cut) < 2 * len(text)
