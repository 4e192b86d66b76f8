"""Refs, prefixes and names; history; forgetting and purging."""

import re

from support import refs, refused

import journal
from journal import Journal


def test_a_ref_is_the_kinds_letter_and_ten_characters_and_never_changes(j):
    def write(text):
        return [j.session("work", goal=text), j.remember("key", text), j.save("doc", text)]

    named = write("first")
    made = [*named, j.log("x"), j.todo("x"), j.learn("x", "y")]
    assert all(
        re.fullmatch(f"{kind}-[0-9a-hjkmnp-tv-z]{{10}}", one["ref"]) for kind, one in zip("sfdetl", made, strict=True)
    )
    assert [one["ref"] for one in write("second")] == [one["ref"] for one in named]


def test_a_prefix_of_four_characters_is_enough_except_to_purge(j):
    ref = j.log("Found by its start")["ref"]
    assert j.read(ref[:4])["ref"] == j.read(f" {ref.upper()} ")["ref"] == ref
    with refused("not_found"):
        j.read(ref[:3])
    with refused("invalid_argument", ref):
        j.forget(ref[:8], purge=True)


def test_an_ambiguous_prefix_names_the_choices():
    with Journal(":memory:", seed=1) as j:
        first_with = {}
        while True:
            ref = j.log("x")["ref"]
            if first_with.setdefault(ref[:4], ref) != ref:
                break
        with refused("ambiguous", ref, first_with[ref[:4]]):
            j.read(ref[:4])


def test_a_key_wins_over_a_prefix_and_a_shared_name_is_ambiguous(j):
    prefix = j.log("An event")["ref"][:6]
    fact = j.remember(prefix, "A fact")["ref"]
    assert j.read(prefix)["ref"] == fact
    document = j.save(prefix, "A document")["ref"]
    with refused("ambiguous", fact, document):
        j.read(prefix)


def test_a_sessions_ref_stands_for_its_name(j):
    session = j.session("work")["ref"]
    event, todo = j.log("Walrus", session=session), j.todo("Job", session=session)["ref"]
    assert event["session"] == j.session(session, status="paused")["name"] == "work"
    assert refs(j.search("walrus", session=session)) == [event["ref"]]
    assert refs(j.list("todo", session=session)) == [todo] and refs(j.list("session")) == [session]


def test_a_ref_of_the_wrong_kind_is_refused(j):
    with refused("invalid_argument", "event", "todo"):
        j.todo(ref=j.log("An event")["ref"], status="completed")


def test_overwriting_keeps_each_earlier_version(j):
    for text in ("one", "two", "two", "three"):
        j.remember("count", text)
    read = j.read("count")
    assert (read["text"], read["version"]) == ("three", 3)
    assert [(old["version"], old["text"]) for old in read["versions"]] == [(2, "two"), (1, "one")]
    assert j.read("count", version=1)["text"] == "one"
    with refused("invalid_argument", "version", "3"):
        j.read("count", version=4)


def test_a_history_that_is_cut_says_how_to_get_the_rest(j):
    for key, texts in (("short", "ab"), ("many", "abcdefg"), ("long", ["word " * 100, "b"])):
        for text in texts:
            j.remember(key, text)
        assert ("version" in j.read(key).get("versions_cut", "")) == (key != "short")
        assert j.read(key, version=1)["text"] == texts[0]


def test_replacing_links_both_ways_and_happens_once(j):
    old = j.log("Use HS256", type="decision")["ref"]
    new = j.log("Use RS256", type="decision", replaces=old)["ref"]
    assert (j.read(old)["status"], j.read(old)["replaced_by"], j.read(new)["replaces"]) == ("superseded", new, [old])
    with refused("conflict", new):
        j.log("Use EdDSA", replaces=old)
    assert j.list("event")["total"] == 2


def test_a_replacement_has_the_type_of_what_it_replaces_unless_it_names_one(j):
    second = j.log("Use RS256", replaces=j.log("Use HS256", type="Decision")["ref"])["ref"]
    assert refs(j.list("event", type="decision", status="active")) == [second]
    assert j.read(j.log("No longer matters", type="note", replaces=second)["ref"])["type"] == "note"


def test_forgetting_hides_until_restored(j):
    ref = j.log("A wrong turn", type="decision")["ref"]
    j.forget(ref)
    assert j.list("event")["total"] == 0 and not refs(j.search("wrong turn"))
    assert refs(j.list("event", status="forgotten")) == [ref]
    with refused("not_found", "restore"):
        j.read(ref)
    j.forget(ref, restore=True)
    assert refs(j.list("event")) == refs(j.search("wrong turn")) == [ref]


def test_purging_leaves_no_bytes_and_frees_the_key(j, db):
    ref = j.remember("key", "zanzibar first")["ref"]
    j.remember("key", "zanzibar second")
    with refused("invalid_argument", "not both"):
        j.forget(ref, purge=True, restore=True)
    assert j.forget(ref, purge=True) == {"ref": ref, "erased": True}
    assert b"zanzibar" not in db.read_bytes() + db.with_name("journal.db-wal").read_bytes()
    with refused("not_found", "purged"):
        j.forget(ref, restore=True)
    assert j.remember("key", "new")["ref"] != ref and "versions" not in j.read("key")


def test_a_purge_in_a_request_is_erased_once_it_commits(db):
    calls = [
        {"tool": "journal_log", "args": {"text": "zanzibar"}, "as": "a"},
        {"tool": "journal_forget", "args": {"ref": {"$from": "a.ref"}, "purge": True}},
    ]
    assert journal.run({"calls": calls}, database=db)["results"][1]["erased"] is True
    assert b"zanzibar" not in db.read_bytes()
