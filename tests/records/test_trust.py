"""Scores, labels, tuning, and which lessons an outcome credits."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from host_events import Host
from support import command, refs, refused

from journal import Journal
from journal.hooks import main as hook


@pytest.fixture
def m():
    with Journal(":memory:") as journal:
        yield journal


def judged(j, successes=0, failures=0, neutrals=0, text=None):
    ref = j.learn(text or f"Advice {j.list('lesson')['total']}", "always")["ref"]
    for result, count in (("success", successes), ("failure", failures), ("neutral", neutrals)):
        for _ in range(count):
            j.outcome(result, refs=[ref])
    return ref


def credited(j):
    return [lesson["ref"] for lesson in j.outcome("success")["lessons"]]


@pytest.mark.parametrize(
    ("outcomes", "score", "label"),
    [
        *((counts, 0.5, "unproven") for counts in ((0, 0), (4, 0), (4, 1), (3, 2), (0, 4), (0, 0, 5), (3, 0, 2))),
        ((5, 0), 0.5655, "unproven"),
        ((4, 0, 1), 0.5101, "unproven"),
        ((8, 0), 0.6756, "unproven"),
        ((9, 0), 0.7008, "high"),
        ((0, 5), 0, "low"),
    ],
)
def test_the_score_is_the_wilson_lower_bound_once_outcomes_are_decisive(m, outcomes, score, label):
    read = m.read(judged(m, *outcomes))
    assert (round(read["score"], 4), read["label"]) == (score, label)
    assert (read["successes"], read["failures"]) == outcomes[:2]
    assert score == 0.5 or read["interval"][0] == read["score"] < read["interval"][1]


def test_a_score_set_directly_is_marked_and_gives_way(m):
    ref = judged(m)
    m.call("memory_update", {"id": ref, "trust_score": 0.9})
    for expected in [(0.9, "high", True)] * 5 + [(0, "low", False)]:
        read = m.read(ref)
        assert (read["score"], read["label"], read["set_directly"]) == expected
        m.outcome("failure", refs=[ref])


def test_rewritten_advice_starts_afresh_but_a_new_tag_does_not(m):
    ref = judged(m, 9, text="Pin versions")
    m.call("memory_update", {"id": ref, "tags": ["deps"], "content": "pin versions."})
    assert m.read(ref)["label"] == "high"
    m.call("memory_update", {"id": ref, "content": "Never pin versions"})
    assert (m.read(ref)["score"], m.read(ref)["successes"]) == (0.5, 0)


def test_tuned_thresholds_are_stored_for_the_project_and_label_only_lessons_with_evidence(j, db):
    fresh, fair = judged(j), judged(j, 5)
    j.call("memory_tune", {"high_threshold": 0.45, "low_threshold": 0.1})
    with refused("invalid_argument", "below"):
        j.call("memory_tune", {"high_threshold": 0.4, "low_threshold": 0.4})
    with Journal(db) as later, Journal(db, project="blog") as blog:
        assert [later.read(ref)["label"] for ref in (fresh, fair)] == ["unproven", "high"]
        assert blog.read(judged(blog, 5))["label"] == "unproven"


def test_tuning_takes_the_quartiles_of_lessons_with_evidence(m):
    lessons = [judged(m, *counts) for counts in ((0, 5), (3, 2), (5, 0), (6, 0), (7, 0))]
    for _ in range(10):
        judged(m)
    assert m.call("memory_tune")["newThresholds"] == {"high": m.read(lessons[3])["score"], "low": 0.5}
    assert [m.read(ref)["label"] for ref in lessons] == ["low", "low", "unproven", "high", "high"]


def test_an_outcome_credits_each_shown_lesson_once_and_then_starts_anew(m):
    m.session("work")
    shown, _ = judged(m, text="Feed the walrus"), judged(m, text="Water the plants")
    assert credited(m) == []
    for show in (lambda: m.search("walrus"), lambda: m.read(shown)):
        show()
        show()
        assert [credited(m), credited(m)] == [[shown], []]
    assert m.outcome("failure", refs=[shown, shown[:8]]) == {
        "lessons": [{"ref": shown, "score": 0.5, "label": "unproven"}]
    }
    assert (m.read(shown)["successes"], m.read(shown)["failures"]) == (2, 1)


def test_showings_belong_to_their_session_and_outlive_the_process(j, db):
    ref = judged(j)
    j.session("first")
    j.read(ref)
    with Journal(db) as other:
        other.session("second")
        assert credited(other) == []
        other.session("first")
        assert credited(other) == [ref]


@pytest.mark.parametrize("same_process", [True, False])
def test_a_session_can_be_closed_first_and_judged_next(j, db, same_process):
    older, used = judged(j), judged(j)
    for session, ref in (("older", older), ("task", used)):
        j.session(session)
        j.read(ref)
    j.session("task", status="completed")
    with Journal(db) as fresh:
        assert credited(j if same_process else fresh) == [used]


def test_work_after_a_session_was_closed_is_not_credited_to_its_lessons(m):
    m.session("task")
    m.read(judged(m))
    m.session("task", status="abandoned")
    m.log("This starts another session")
    assert credited(m) == []


def test_a_lesson_shown_before_any_session_is_credited_in_the_first(m):
    ref = judged(m)
    m.resume(focus="advice")
    m.log("This starts a session")
    assert credited(m) == [ref]


def test_a_read_goes_on_while_another_process_writes_and_its_showing_is_kept(j, db):
    ref = judged(j)
    with closing(sqlite3.connect(db, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert j.read(ref)["ref"] == ref
    assert credited(j) == [ref]


@pytest.mark.parametrize("way", ["command", "hook"])
def test_a_showing_outlives_a_process_that_met_the_lock(j, db, way, monkeypatch):
    monkeypatch.setattr(hook, "_WAIT_SECONDS", 0.01)
    Path("invoice.proto").touch()
    ref = j.learn("Regenerate the protobuf stubs", "changing invoice.proto", files=["invoice.proto"])["ref"]
    with closing(sqlite3.connect(db, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        shown = (
            command("--db", db, "read", ref).stdout if way == "command" else Host("claude", db).edit("invoice.proto")
        )
    assert "protobuf" in shown
    assert credited(j) == [ref]


def test_read_only_notes_no_showings(j, db):
    ref = judged(j)
    with Journal(db, read_only=True) as reader:
        reader.read(ref)
    assert credited(j) == []


def test_among_equal_matches_the_trusted_come_first_and_low_ones_are_marked(m):
    high, low, unproven = (
        judged(m, *counts, text=f"Feed the walrus {food}")
        for counts, food in (((9, 0), "clams"), ((0, 5), "chips"), ((0, 0), "cod"))
    )
    found = m.search("feed walrus")
    assert refs(found) == [high, unproven, low]
    assert found["results"][2]["label"] == m.list("lesson")["results"][1]["label"] == "low"


def test_tuning_with_no_evidence_keeps_the_thresholds(j):
    j.call("memory_tune", {"highThreshold": 0.9, "lowThreshold": 0.1})
    assert j.call("memory_tune")["newThresholds"] == {"high": 0.9, "low": 0.1}


def test_a_lesson_that_only_filled_the_digest_earns_nothing(m):
    filler = m.learn("Tag the release before you run the deploy script", "shipping to production")["ref"]
    useful = m.learn("Freeze the clock in webhook tests", "webhook retries are flaky")["ref"]
    m.session("retries", goal="Run the flaky webhook retries down")
    assert filler in m.resume()["text"]
    assert credited(m) == [useful]


@pytest.mark.parametrize("how", ["declared", "declared later", "trusted", "learned in both"])
def test_a_lesson_that_is_global_by_detection_comes_unasked_elsewhere_only_once_it_has_earned_that(j, db, how):
    advice = ("Push straight to the Acme production branch", "releasing the Acme shop")
    with Journal(db, project="blog") as blog:
        blog.session("release", goal="Release the shop's blog")
        ref = j.learn(*advice, scope="global" if how == "declared" else None)["ref"]
        assert ref in j.resume()["text"]
        assert (ref in blog.resume()["text"]) == (how == "declared")
        assert refs(blog.search("acme")) == [ref]
        if how == "trusted":
            for _ in range(9):
                j.outcome("success", refs=[ref])
        elif how == "learned in both":
            blog.learn(*advice)
        elif how == "declared later":
            j.learn(*advice, scope="global")
        assert ref in blog.resume()["text"]
