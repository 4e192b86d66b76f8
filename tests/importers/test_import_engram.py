"""engram's decisions, deletions and relations."""

import gzip
import json

import pytest
from stores import engram, imported, json_file, observation

LATER = "2024-03-06 10:00:00"


@pytest.fixture
def take(tmp_path, db):
    """Imports a repository that has these chunks, in this order."""

    def run(*chunks):
        folder = tmp_path / "repository/.engram/chunks"
        folder.mkdir(parents=True, exist_ok=True)
        for number, chunk in enumerate(chunks):
            (folder / f"{number}.jsonl.gz").write_bytes(gzip.compress(json.dumps(chunk).encode()))
        return imported(db, tmp_path / "repository")

    return run


def mutation(entity, op, key, **payload):
    return {"entity": entity, "op": op, "entity_key": key, "payload": json.dumps(payload), "occurred_at": LATER}


def mutations(*listed):
    return {"sessions": None, "observations": None, "prompts": None, "mutations": listed}


def relation(name, new, old, status="judged"):
    ends = {"source_id": f"obs-{new}", "target_id": f"obs-{old}"}
    return {"sync_id": f"rel-{new}-{old}", "relation": name, "judgment_status": status, "updated_at": LATER} | ends


def test_the_latest_decision_of_a_topic_reaches_the_digest(take, j):
    take(engram(observation(1, topic_key="money", updated_at=LATER), observation(2, topic_key="money")))
    digest = j.resume()["text"]
    assert "Content 1" in digest and "Content 2" not in digest
    assert (j.get("obs-1").tags, j.get("obs-2").replaced_by) == (("money",), j.get("obs-1").ref)


@pytest.mark.parametrize("action", ["nothing", "edit", "forget", "purge"])
def test_a_decision_that_came_as_a_document_is_neither_doubled_nor_revived(take, j, action):
    take(engram(observation(1, topic_key="money", type="pattern")))
    if action == "edit":
        j.save("money", "My own words")
    elif action != "nothing":
        j.forget(j.get("money").ref, purge=action == "purge")
    for _ in range(2):
        assert take(engram(observation(1, topic_key="money")))["warnings"] == []
        counts = j.list("event")["total"], j.list("document")["total"]
        assert counts == {"nothing": (1, 0), "edit": (0, 1)}.get(action, (0, 0))
    if action == "nothing":
        assert j.get("obs-1").type == "decision"


@pytest.mark.parametrize("order", [1, -1])
def test_a_deletion_holds_whichever_chunk_comes_first(take, j, order):
    prompt = {"sync_id": "prompt-1", "session_id": "s1", "content": "Fix it", "created_at": "2024-03-04 09:30:00"}
    made = engram(observation(1), observation(2, topic_key="plan", type="pattern"), observation(3), prompts=[prompt])
    keys = ("observation", "obs-1"), ("observation", "obs-2"), ("prompt", "prompt-1"), ("session", "s1")
    deleted = mutations(*(mutation(entity, "delete", key) for entity, key in (*keys, ("observation", "obs-9"))))
    report = take(*[made, deleted][::order])
    assert (report["updated"], report["errors"]) == (4, [])
    assert [event.ref for event in j.iter_records("event")] == [j.get("obs-3").ref]
    assert j.list("document")["total"] == j.list("session")["total"] == 0
    j.forget("obs-1", restore=True)
    assert take(*[made, deleted][::order])["updated"] == 0 and not j.get("obs-1").forgotten


def test_a_deletion_spares_a_later_edit_and_a_namesake(take, j):
    j.session("mine", goal="Sail")
    ref = j.log("Mine", at="2020-01-01")["ref"]
    keys = ("observation", "obs-1"), ("observation", ref), ("session", "mine")
    deleted = mutations(*(mutation(entity, "delete", key, deleted_at="2999-01-01") for entity, key in keys[1:]))
    revived = engram(
        observation(1, updated_at="2024-03-07 10:00:00"), mutations=[mutation(keys[0][0], "delete", "obs-1")]
    )
    assert take(deleted, revived)["updated"] == 0


def test_a_record_that_only_a_mutation_has_is_taken_and_a_bad_mutation_is_named(take, j):
    upserts = [mutation("observation", "upsert", f"obs-{n}", **observation(n)) for n in (1, 2)]
    bad = [mutation("tag", "upsert", "x"), mutation("prompt", "upsert", "x") | {"payload": "{"}]
    report = take(engram(observation(1), mutations=[*upserts, *bad]))
    assert (report["added"], report["skipped"]) == ({"session": 1, "event": 2}, 0)
    assert [error.split(":")[0] for error in report["errors"]] == ["mutations item 3", "mutations item 4"]


def test_the_scope_global_is_global(take, j):
    take(engram(observation(1, scope="global")))
    assert j.get("obs-1").scope == "global"


def test_a_relation_replaces_an_event_or_is_reported(tmp_path, db, j):
    relations = [relation("supersedes", 2, 1), relation("supersedes", 1, 2), relation("supersedes", 2, 9)]
    relations += [relation("related", 1, 3), relation("supersedes", 2, 3, "pending")]
    export = engram(*map(observation, (1, 2, 3)), relations=relations)
    loop, missing, left_out = imported(db, json_file(tmp_path / "export.json", export))["warnings"]
    assert [j.get(f"obs-{n}").replaced_by for n in (1, 2, 3)] == [j.get("obs-2").ref, None, None]
    assert "loop" in loop and "no such record" in missing and left_out.endswith("1 'related', 1 'pending'")


def test_a_relation_may_come_in_an_earlier_chunk(take, j):
    judged = mutation("relation", "upsert", "rel-2-1", **relation("supersedes", 2, 1))
    take(mutations(judged), engram(observation(1), observation(2)))
    assert j.get("obs-1").status == "superseded"
