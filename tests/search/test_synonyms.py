"""Synonyms help to order a question's matches, and do nothing else."""

import pytest
from support import refs

from journal.records import filters
from journal.search.engine import search

pytestmark = pytest.mark.bare


def test_a_record_with_only_synonyms_is_no_match(j):
    j.log("deleted the label", session="trip")
    assert refs(j.search("remove the caption")) == []
    literal = j.log("the caption is long", session="trip")["ref"]
    assert refs(j.search("remove the caption")) == [literal]


def test_a_word_of_the_vocabulary_is_not_taken_for_a_typo(j):
    j.log("board the ferry with caution")
    assert j.search("ferry cauton")["corrected"] == {"cauton": "caution"}
    assert "corrected" not in j.search("ferry caption")


def test_an_excerpt_prefers_the_place_with_a_synonym(j):
    j.log(f"The ferry is late. {'And so on. ' * 40}We deleted the ferry.")
    assert "We deleted the ferry" in j.search("why did we remove the ferry?")["results"][0]["excerpt"]


def test_coverage_counts_no_synonym(j):
    j.log("ferry deleted today", session="one")
    j.log("ferry painted red", session="two")
    ctx = j._ctx
    with ctx.db.read():
        everything = filters.Filter(filters.homes(ctx, "all"))
        first, second = search(ctx, "remove the ferry", everything, 5, broad=True).hits
    assert first.record.text == "ferry deleted today"
    assert first.coverage == second.coverage < 0.5
