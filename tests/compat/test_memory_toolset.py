"""The memory toolset, beyond its recorded calls. Many of these tests pin a defect of memory-worth-mcp."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import refs, refused

from journal import Journal


@pytest.fixture
def call(j):
    return lambda tool, **args: j.call(f"memory_{tool}", args)


@pytest.fixture
def write(call):
    def write(content, score=None, **args):
        written = call("write", **{"content": content, "appliesWhen": "sailing", "scope": "project", **args})["id"]
        if score is not None:
            call("update", id=written, trustScore=score)
        return written

    return write


def ids(rows):
    return [row["id"] for row in rows]


def test_what_it_writes_shows_in_search_and_resume_and_the_reverse(j, call, write):
    written = write("Reef the mainsail early", 0.9)
    assert refs(j.search("mainsail")) == [written]
    assert "Reef the mainsail early" in j.resume()["text"]
    learned = j.learn("Coil the ropes", "docking")["ref"]
    assert call("get", id=learned)["applies_when"] == "docking"


def test_snake_case_names_a_missing_project_and_unknown_arguments(call):
    written = call("write", content="a", applies_when="b", session_id="s", colour="red")
    row = call("update", id=written["id"], trust_score=0.8)
    assert (row["project"], row["session_id"], row["trust_label"], written["ignored"]) == (
        "shop",
        "s",
        "high",
        ["colour"],
    )
    assert abs(row["created_at"] - time.time() * 1000) < 600_000
    assert ids(call("search", query="a", min_trust=0.8, colour="red")) == [written["id"]]


def test_writing_the_same_again_adds_another(write):
    assert write("Same") != write("Same")


@pytest.mark.parametrize(
    "args", [{"limit": "3"}, {"limit": None}, {"tags": "a"}, {"scope": "Global"}, {"scope": ""}, {"project": 7}]
)
def test_arguments_are_not_converted(call, args):
    with refused("invalid_argument", f"'{next(iter(args))}'"):
        call("search", query="x", **args)


def test_an_unknown_project_is_empty(call):
    assert call("search", query="x", project="nowhere") == []
    assert call("stats", project="nowhere")["projectStats"]["total"] == 0


def test_the_projects_own_come_strictly_first_then_the_trusted(call, write):
    elsewhere = write("retry", 1.0, project="other", scope="global")
    hidden = write("retry", 1.0, project="other")
    weak, strong = write("Retry once", 0.1), write("One might retry, after a long wait and much thought", 0.9)
    assert ids(call("search", query="retry")) == [strong, weak, elsewhere]
    assert ids(call("search", query="retry", limit=2)) == [strong, weak]
    assert hidden in ids(call("search", query="retry", scope="all"))[2:]


def test_whole_words_come_before_parts_of_words(call, write):
    part, word = write("Update the catalogue", 0.9), write("Rotate the log")
    assert ids(call("search", query="log")) == [word, part]


@pytest.mark.parametrize("tool", ["search", "get", "synthesize", "wakeup"])
def test_a_memory_that_was_shown_is_credited(j, call, write, tool):
    written = write("Reef early", project="ferry")
    args = {"search": {"query": "reef"}, "get": {"id": written}, "wakeup": {"sessionId": "s"}}
    call(tool, project="ferry", **args.get(tool, {"memoryIds": [written], "question": "reef"}))
    assert [lesson["ref"] for lesson in j.outcome("success")["lessons"]] == [written]


def test_wakeup_lists_are_bounded_and_ordered(j, call, write):
    trusted = [write(f"trusted {number}", 0.7 + number / 100) for number in range(6)]
    fresh = [write(f"fresh {number}") for number in range(7)]
    call("delete", id=fresh.pop())
    woken = call("wakeup", sessionId="morning")
    assert ids(woken["highTrustMemories"]) == trusted[:0:-1]
    assert ids(woken["needsReview"]) == fresh[:0:-1]
    assert ids(woken["recentActivity"]) == (trusted + fresh)[::-1][:10]
    assert j.log("Awake")["session"] == "morning"


def test_the_digest_cites_every_source_by_relevance_and_trust(call, write):
    old, unrelated = write("Retry the tide lookup forever", 0.95), write("Paint the hull", 0.99)
    doubted, trusted = write("Retry the tide lookup once", 0.2), write("Retry the tide lookup twice", 0.9)
    call("invalidate", id=old, supersededBy=trusted, reason="It hid\nan outage")
    asked = [old, unrelated, doubted, trusted, trusted, "", "nope"]
    made = call("synthesize", memoryIds=asked, question="How do we retry the tide lookup?")
    lines = made["digest"].splitlines()
    assert [line[3:15] for line in lines] == ids(made["sources"]) == [trusted, doubted, unrelated, old]
    assert "trust: low" in lines[1]
    assert f"superseded by {trusted}; reason: It hid an outage" in lines[3]


def test_an_empty_superseded_by_takes_the_link_away(call, write):
    old, new = write("old"), write("new")
    assert call("update", id=old, supersededBy=new)["superseded_by"] == new
    call("set_status", id=old, status="active")
    assert call("get", id=old)["superseded_by"] == new
    assert call("update", id=old, supersededBy="")["superseded_by"] is None


def test_outcomes_move_the_score_and_judge_the_wording_that_was_used(call, write):
    written = write("Reef early")
    rows = [call("update", id=written, outcome="success") for _ in range(9)]
    assert [round(row["trust_score"], 4) for row in (rows[3], rows[4], rows[8])] == [0.5, 0.5655, 0.7008]
    assert (rows[8]["trust_label"], rows[8]["successes"]) == ("high", 9)
    rewritten = call("update", id=written, outcome="failure", content="Reef late")
    assert rewritten["trust_score"] == 0.5 and "failures" not in rewritten
    assert call("search", query="reef", minTrust=0.51) == []


def test_retired_memories_are_found_only_when_asked_for(call, write):
    active, archived, superseded = write("tide"), write("tide"), write("tide zebra")
    call("delete", id=archived)
    call("invalidate", id=superseded, supersededBy=active, reason="r")
    assert ids(call("search", query="tide")) == [active]
    assert call("search", query="zebra") == []
    assert ids(call("search", query="tide", status="archived")) == [archived]
    assert ids(call("search", query="tide", status="superseded")) == [superseded]
    assert len(call("search", query="tide", status="all")) == 3


def test_scope_all_takes_filters(call, write):
    wanted = write("tide", 0.8, project="other", tags=["a"])
    write("tide", 0.8), write("tide", tags=["a"])
    assert ids(call("search", query="tide", scope="all", minTrust=0.6, tags=["a"])) == [wanted]


def test_no_wildcards_no_exact_phrase_and_relevance_counts(call, write):
    percent, both, one = write("Half is 50%"), write("The queue needs a retry"), write("A retry needs care", 0.6)
    assert ids(call("search", query="%")) == [percent]
    assert call("search", query="_") == call("search", query="q_eue") == []
    assert ids(call("search", query="retry queue")) == [both, one]
    assert ids(call("search", query="UE NEE")) == [both]


def test_tuning_is_sound(call, write):
    untouched = write("untouched")
    write("foreign", 0.01, project="other")
    before = call("get", id=untouched)
    tuned = call("tune")
    assert (tuned["newThresholds"], tuned["relabeledCount"]) == ({"high": 0.7, "low": 0.3}, 1)
    call("tune", highThreshold=0.4, lowThreshold=0.1)
    assert call("get", id=untouched) == before
    with refused("invalid_argument", "below"):
        call("tune", highThreshold=0.2, lowThreshold=0.6)


@pytest.mark.parametrize("content", ["Keep it small.", "Allow 1000000 rows", "A defaced page", "w" * 400_000], ids=len)
def test_punctuation_and_long_words_ground_nothing(call, content):
    assert call("write", content=content, appliesWhen="always")["scope"] == "global"


def test_wakeup_has_global_memories_of_other_projects(call, write):
    shared = write("Small commits", 0.9, project="other", scope="global")
    write("Private", 0.9, project="other")
    assert ids(call("wakeup", project="new", sessionId="s")["highTrustMemories"]) == [shared]


def test_links_and_content_are_checked_and_a_merge_keeps_tags(call, write):
    one, two = write("one", tags=["a"]), write("two", tags=["b", "a"])
    with refused("conflict", "itself"):
        call("invalidate", id=one, supersededBy=one, reason="r")
    with refused("not_found", "nope"):
        call("update", id=one, supersededBy="nope")
    with refused("invalid_argument", "'content'"):
        call("update", id=one, content="")
    merged = call("merge", memoryIds=[one, two], newContent="both", newAppliesWhen="w")["mergedId"]
    assert json.loads(call("get", id=merged)["tags"]) == ["a", "b"]
    with refused("conflict", "loop"):
        call("update", id=merged, supersededBy=one)


def test_a_failed_call_changes_nothing_and_two_writers_lose_no_evidence(db, call, write):
    successor, *replaced = (write(f"memory {number}") for number in range(9))
    with refused("not_found"):
        call("update", id=successor, outcome="success", supersededBy="nope")
    assert "successes" not in call("get", id=successor)

    def invalidate(old):
        with Journal(db) as other:
            other.call("memory_invalidate", {"id": old, "supersededBy": successor, "reason": "r"})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(invalidate, replaced))
    evidence = json.loads(call("get", id=successor)["evidence_refs"])
    assert sorted(evidence) == sorted(f"invalidated:{old}:r" for old in replaced)


def test_a_memory_with_outcomes_can_be_deleted_but_only_by_its_whole_id(call, write):
    written = write("Reef early")
    call("update", id=written, outcome="failure")
    with refused("invalid_argument", "whole"):
        call("delete", id=written[:8], hard=True)
    call("delete", id=written, hard=True)
    with refused("not_found"):
        call("get", id=written)


def test_three_successes_in_five_are_not_low_and_reach_the_digest(call, write):
    written = write("Reef early")
    for outcome in ["success"] * 3 + ["failure"] * 2:
        row = call("update", id=written, outcome=outcome)
    assert (row["trust_score"], row["trust_label"]) == (0.5, "unproven")
    assert "Reef early" in call("synthesize", memoryIds=[written], question="?")["digest"]


def test_tuning_by_one_score_keeps_the_thresholds(call, write):
    only = write("Reef early", 0.6)
    call("tune", highThreshold=0.8, lowThreshold=0.1)
    assert call("tune")["newThresholds"] == {"high": 0.8, "low": 0.1}
    assert call("get", id=only)["trust_label"] == "unproven"


def test_a_merge_names_the_tags_that_do_not_fit(call, write):
    tags = [f"tag{number}" for number in range(22)]
    sources = [write("Reef early", tags=tags[:15]), write("Reef twice", tags=tags[10:])]
    merged = call("merge", memoryIds=sources, newContent="Reef", newAppliesWhen="sailing")
    assert (json.loads(call("get", id=merged["mergedId"])["tags"]), merged["tagsLeftOut"]) == (tags[:20], tags[20:])
