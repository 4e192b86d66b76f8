"""A journal of each released format opens whole."""

import pytest
import stress
import swapping
from support import sql

from journal import Journal

pytestmark = pytest.mark.bare


def test_format_1_opens_whole(db):
    with Journal(swapping.sample(db), project="shop") as j:
        totals = {kind: j.list(kind)["total"] for kind in ("session", "todo", "fact", "lesson", "document", "note")}
        assert totals == {"session": 1, "todo": 2, "fact": 2, "lesson": 1, "document": 1, "note": 1}
        assert j.read("test command")["text"] == "pytest -q"
        assert j.call("journal_read", {"ref": "test command", "version": 1})["text"] == "make test"
        assert j.list("todo", status="blocked")["total"] == j.list("event", status="forgotten")["total"] == 1
        (found,) = j.search("libzebra")["results"]
        assert j.read(found["ref"], offset=found["offset"])["text"].endswith("linker gave up on libzebra\n")
        assert "RS256" in j.resume()["text"]
    assert swapping.exported_from(db) == swapping.FIXTURE.with_suffix(".jsonl").read_text(encoding="utf-8")
    stress.assert_sound(db)


def test_format_1_ends_up_with_the_schema_of_a_new_journal(db, tmp_path):
    schemas = []
    for path in (swapping.sample(db), tmp_path / "new.db"):
        with Journal(path) as j:
            j.log("one more")
        schemas.append(set(sql(path, "SELECT name, sql FROM sqlite_schema")))
    assert schemas[0] == schemas[1]
