"""What is ready in beads is ready after an import, and nothing else."""

import pytest
from stores import WEDNESDAY, imported, issue, lines_file

FAR = "2099-01-01T00:00:00Z"


def linked(name, link, *targets, **fields):
    return issue(name, dependencies=[{"depends_on_id": target, "type": link} for target in targets], **fields)


def child(name, parent, **fields):
    return linked(name, "parent-child", parent, **fields)


@pytest.fixture
def take(tmp_path, db):
    return lambda *lines: imported(db, lines_file(tmp_path / "issues.jsonl", *lines))


def ready(j):
    return {todo.title.removeprefix("Mend ") for todo in j.iter_records("todo", status="ready")}


@pytest.mark.parametrize(
    ("fields", "until"),
    [
        ({"status": "deferred", "defer_until": "2099-01-01T02:00:00.5+02:00"}, FAR),
        ({"defer_until": FAR}, FAR),
        ({"status": "deferred"}, "someday"),
        ({"status": "Deferred "}, "someday"),
        ({"status": "pinned"}, "someday"),
        ({"pinned": True}, "someday"),
        ({"status": "blocked"}, "someday"),
    ],
)
def test_an_issue_that_is_put_off_is_never_claimed(take, j, fields, until):
    take(issue("held", priority=0, **fields), issue("work", defer_until="2020-01-01T00:00:00Z"))
    assert j.read("held")["until"] == until and ready(j) == {"work"}
    assert j.todo(claim=True)["title"] == "Mend work"


def test_a_blocked_issue_with_a_blocker_waits_only_for_that(take, j):
    take(issue("a", status="blocked", after=["b"]), issue("b"))
    j.todo(ref="b", status="completed")
    assert ready(j) == {"a"}


def test_descendants_wait_with_their_epic(take, j):
    report = take(
        *(child("grandchild", "child"), child("child", "epic"), issue("epic", after=["first"]), issue("first")),
        *(child("later", "deferred"), issue("deferred", status="deferred", defer_until=FAR)),
        *(child("stuck", "blocked"), issue("blocked", status="blocked")),
        *(child("free", "pinned"), issue("pinned", status="pinned")),
        *(child("left", "closed"), issue("closed", status="closed", after=["first"])),
    )
    assert report["warnings"] == [] and ready(j) == {"first", "free", "left"}
    assert j.read("later")["until"] == FAR
    j.todo(ref="first", status="completed")
    assert ready(j) == {"epic", "child", "grandchild", "free", "left"}


def test_an_epic_that_waits_for_its_children_leaves_them_ready(take, j):
    assert take(issue("epic", after=["a", "b"]), child("a", "epic"), child("b", "epic"))["warnings"] == []
    assert ready(j) == {"a", "b"}


def test_a_loop_of_parents_ends(take, j):
    take(child("a", "b", status="deferred"), child("b", "a"), child("c", "c"))
    assert ready(j) == {"c"}


def test_gates_and_conditions_block(take, j):
    take(
        *(linked("gate", "waits-for", "fan"), issue("fan", status="closed"), child("one", "fan")),
        *(linked("plain", "waits-for", "one"), linked("fallback", "conditional-blocks", "one")),
        linked("aside", "related", "one"),
    )
    assert ready(j) == {"one", "aside"}
    j.todo(ref="one", status="completed")
    assert ready(j) == {"gate", "plain", "fallback", "aside"}


def test_an_unchanged_child_follows_its_epic_from_import_to_import(take, j):
    for day, status in enumerate(("open", "deferred", "open", "deferred"), 1):
        lines = issue("epic", status=status, updated_at=f"2024-04-0{day}"), child("child", "epic")
        assert take(*lines)["updated"] == (0 if day == 1 else 2)
        assert ready(j) == ({"epic", "child"} if status == "open" else set())
        assert take(*lines)["updated"] == 0


def test_a_deferral_that_was_cleared_here_stays_cleared(take, j):
    line = issue("a", status="deferred", updated_at=WEDNESDAY)
    take(line)
    j.todo(ref="a", until="")
    take(line)
    assert ready(j) == {"a"}


@pytest.mark.parametrize("issues", [[], [issue("a")]])
def test_the_header_is_skipped(take, issues):
    report = take({"_schema": "beads-jsonl/1", "_sort": "stable-v1"}, *issues)
    assert (report["format"], sum(report["added"].values()), report["errors"]) == ("beads", len(issues), [])
