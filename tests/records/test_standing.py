"""Which records still stand: staleness, forgetting, and statements that disagree."""

import os
import time
from pathlib import Path

import pytest
from support import refs, repository

from journal.operations import trust
from journal.operations.opening import open_context


def decide(j, text, **more):
    return j.log(text, type="decision", **more)["ref"]


def gone(j, ref):
    return j.read(ref).get("stale", [])


def standing(j):
    return refs(j.list("event", type="decision", status="active"))


def test_a_decision_is_fresh_while_it_is_carried_out_and_stale_once_that_is_undone(j):
    code = Path("a.py")
    code.write_text("import time\n")
    ref = decide(j, "Add a retry() helper to a.py")
    for content, expected in [("import os\n", []), ("def retry(): ...\n", []), ("def retrying(): ...\n", ["retry()"])]:
        assert gone(j, ref) == []
        code.write_text(content)
        assert gone(j, ref) == expected
    code.unlink()
    assert j.read(ref)["gone"] == ["a.py"]


def test_a_revert_is_noticed_though_nobody_looked_in_between(j):
    Path("a.py").write_text("import time\n")
    ref = decide(j, "Add a retry() helper to a.py")
    os.utime("a.py", (time.time() + 5,) * 2)
    assert gone(j, ref) == ["retry()"]


def test_a_file_that_is_yet_to_be_written_is_gone_only_after_it_was_there(j):
    ref = decide(j, "Put the pool in pool.py")
    assert gone(j, ref) == []
    Path("pool.py").touch()
    assert gone(j, ref) == []
    Path("pool.py").unlink()
    assert gone(j, ref) == ["pool.py"]


def test_what_a_decision_says_to_remove_may_go(j):
    Path("a.py").write_text("old_pool = new_pool = 1")
    Path("b.py").touch()
    ref = decide(j, "Replace old_pool with new_pool in a.py, and delete b.py")
    Path("a.py").write_text("new_pool = 1")
    Path("b.py").unlink()
    assert gone(j, ref) == []
    Path("a.py").write_text("")
    assert gone(j, ref) == ["new_pool"]


def test_a_name_cited_without_a_file_may_move_but_not_vanish(j):
    repository(Path.cwd())
    Path("a.py").write_text("def withRetry(): ...")
    ref = decide(j, "Every request goes through withRetry, as on GitHub")
    Path("a.py").rename("b.py")
    assert gone(j, ref) == []
    Path("b.py").unlink()
    assert gone(j, ref) == ["withRetry"]


@pytest.mark.parametrize("purge", [False, True])
def test_forgetting_a_replacement_brings_the_original_back(j, purge):
    first = decide(j, "Sign with RS256")
    j.forget(decide(j, "Sign with none", replaces=first), purge=purge)
    assert standing(j) == refs(j.search("RS256")) == [first]
    assert "replaced_by" not in j.read(first)


def test_a_chain_of_replacements_unwinds_and_is_restored(j):
    first = decide(j, "Sign with HS256")
    second = decide(j, "Sign with RS256", replaces=first)
    third = decide(j, "Sign with EdDSA", replaces=second)
    for ref, restore, expected in [(second, False, third), (third, False, first), (third, True, third)]:
        j.forget(ref, restore=restore)
        assert standing(j) == [expected]
    j.forget(second, purge=True)
    assert j.read(first)["replaced_by"] == third


def test_a_forgotten_session_takes_its_decisions_and_todos_along(j):
    kept = decide(j, "Use Postgres", session="main")
    j.session("spike")
    wrong = decide(j, "Use Mongo", replaces=decide(j, "Use Redis", replaces=kept))
    todo, dropped = (j.todo(title)["ref"] for title in ("Port the schema", "Never mind"))
    j.forget(dropped)
    j.forget("spike")
    assert (standing(j), refs(j.list("todo", status="ready"))) == ([kept], [])
    j.forget("spike", restore=True)
    assert (standing(j), refs(j.list("todo", status="ready"))) == ([wrong], [todo])


@pytest.mark.parametrize(
    "statements",
    [
        ["port is 8080", "port is now 9090"],
        ["The staging port is 80", "The staging port is 81", "The staging port is now 82 again"],
    ],
)
def test_of_nearly_equal_statements_the_newer_comes_first(j, statements):
    made = [j.log(text)["ref"] for text in statements]
    assert refs(j.search("port")) == made[::-1]
    assert refs(j.search(statements[0]))[0] == made[0]


@pytest.mark.parametrize(
    ("later", "relation"),
    [
        ("Use Redis for the job queue, since polling was too slow under load", "contradiction"),
        ("Don't use Postgres for the job queue", "contradiction"),
        ("Queue with SQS instead of Postgres", "contradiction"),
        ("Use Postgres for the job queue.", "twin"),
        ("Use OpenSearch for the job queue", "contradiction"),
        ("Retry a failed job twice instead of dropping it", None),
        ("Show the job's age on the dashboard because we already run it", None),
    ],
)
def test_a_decision_returns_those_that_it_may_contradict(j, later, relation):
    first = decide(j, "Use Postgres for the job queue because we already run it")
    similar = j.log(later, type="decision").get("similar", [])
    assert [(one["ref"], one["relation"]) for one in similar] == ([(first, relation)] if relation else [])


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("Stopgap: cache", "Stopgap: theme", None),
        ("Temporary workaround: cache", "Temporary workaround: theme", None),
        ("Decision for now: retry uploads", "Decision for now: dark theme", None),
        ("Stopgap: use Redis for the job queue", "Decision: use Postgres for the job queue", "contradiction"),
        ("Database: Postgres", "Database: MySQL", "contradiction"),
    ],
)
def test_a_heading_relates_decisions_only_if_it_names_their_subject(j, earlier, later, relation):
    decide(j, earlier)
    similar = j.log(later, type="decision").get("similar", [])
    assert [one["relation"] for one in similar] == ([relation] if relation else [])


def test_stale_records_and_contradictions_are_listed_until_they_are_settled(j, db):
    Path("a.py").touch()
    failure = j.log("It drops the header", type="failure", files=["a.py"])["ref"]
    older, newer = (decide(j, f"Use {name} for the job queue") for name in ("Postgres", "Redis"))
    Path("a.py").unlink()
    ctx = open_context(db)
    assert [(record.ref, gone) for record, _, gone in trust.stale_records(ctx)] == [(failure, ["a.py"])]
    assert [(pair[0].ref, pair[1].ref) for pair in trust.contradictions(ctx)] == [(newer, older)]
    j.forget(older)
    j.forget(failure)
    assert (trust.stale_records(ctx), trust.contradictions(ctx)) == ([], [])
    ctx.close()


def test_a_contradiction_is_found_among_many_that_share_its_words(j, db):
    older = j.learn("Mock the clock", "a test is flaky", scope="global")["ref"]
    with j.transaction():
        for number in range(40):
            j.learn(f"Mock the clock a{number} b{number} c{number} d{number} e{number}", f"test{number} is slow")
    newer = j.learn("Never mock the clock", "a test is flaky", scope="global")["ref"]
    for project, expected in (("shop", [(newer, older)]), ("another", [])):
        ctx = open_context(db, project=project)
        assert [(pair[0].ref, pair[1].ref) for pair in trust.contradictions(ctx)] == expected
        ctx.close()
