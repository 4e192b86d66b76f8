"""A replacement shows where the record that it replaces did."""

import json

import pytest
from support import command

from journal import Journal


def run(db, *arguments):
    done = command("--db", db, "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("scope", "text"), [("project", "Clear the cache"), ("global", "Call clear() first"), (None, "Call clear() first")]
)
def test_a_corrected_lesson_keeps_its_scope(j, db, scope, text):
    old = j.learn("Install twice", "the install fails", scope=scope)
    assert run(db, "learn", text, "--replaces", old["ref"])["scope"] == old["scope"]
    with Journal(db, project="blog") as other:
        assert bool(other.search("install fails")["results"]) == (scope != "project")
        assert (text in other.resume()["text"]) == (scope == "global")


def test_a_scope_that_is_given_wins(j, db):
    old = j.learn("Install twice", "the install fails", scope="project")["ref"]
    assert run(db, "learn", "Clear the cache", "--replaces", old, "--scope", "global")["scope"] == "global"


def test_a_known_lesson_in_the_place_of_a_global_one_is_global(j):
    old = j.learn("Install twice", "the install fails", scope="global")["ref"]
    known = j.learn("Clear the cache", "the install fails", scope="project")["ref"]
    new = j.learn("Clear the cache", "the install fails", replaces=old)
    assert (new["ref"], new["scope"]) == (known, "global")


def test_a_replacement_written_elsewhere_stays_in_the_project(j, db):
    lesson = j.learn("Install twice", "the install fails", scope="project")["ref"]
    decision = j.log("Use HS256", type="decision")["ref"]
    for words in (("learn", "Clear the cache", "--replaces", lesson), ("log", "Use RS256", "--replaces", decision)):
        assert j.get(run(db, "--project", "blog", *words)["ref"]).project == "shop"
    assert "Use RS256" in j.resume()["text"]
