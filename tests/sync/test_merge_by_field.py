"""Edits that two journals made apart: what stands, what the merge says, and what stays open."""

import json
import random
from contextlib import ExitStack

import pytest
import stress
from support import command, refs
from syncing import as_version_1, exported, merged

from journal import Journal
from journal.conversations import model, store
from journal.records import conflicts, lookup


@pytest.fixture
def pair():
    """Two journals, of which the second has the later clock."""
    with (
        Journal(":memory:", project="shop", clock="2026-01-01") as early,
        Journal(":memory:", project="shop", clock="2026-02-01") as late,
    ):
        yield early, late


def swap(*pair):
    """Merge each journal's export into the other, and return the warnings, which both must give alike."""
    texts = [exported(j._ctx) for j in pair]
    reports = [merged(j._ctx, text) for j, text in zip(pair, texts[::-1], strict=True)]
    assert exported(pair[0]._ctx) == exported(pair[1]._ctx)
    assert [report.errors for report in reports] == [[], []]
    return reports[0].warnings + reports[1].warnings


def open_conflicts(j):
    with j._ctx.db.read():
        found = conflicts.open_conflicts(j._ctx)
    return [(one.record.ref, [*(rival.ref for rival in one.replacements), *one.fields]) for one in found]


def shared_todo(pair, **fields):
    ref = pair[0].todo("Run the prod migration", **fields)["ref"]
    swap(*pair)
    return ref


def test_edits_to_different_fields_both_stand(pair):
    early, late = pair
    ref = shared_todo(pair)
    early.todo(ref=ref, status="completed")
    late.todo(ref=ref, priority=90, until="2030-01-01")
    assert swap(*pair) == open_conflicts(late) == []
    assert [late.read(ref)[field] for field in ("status", "priority")] == ["completed", 90]
    early.todo(ref=ref, status="pending")
    swap(*pair)
    assert refs(late.list("todo", status="deferred")) == [ref]


def test_tags_and_blockers_are_added_and_removed_one_by_one(pair):
    early, late = pair
    first, second, third = (early.todo(title)["ref"] for title in "123")
    ref = shared_todo(pair, tags=["old", "kept"], after=[first])
    early.todo(ref=ref, tags=["kept", "db"], after=[second])
    late.todo(ref=ref, tags=["old", "kept", "prod"], after=[first, third])
    assert swap(*pair) == []
    assert (early.read(ref)["tags"], early.read(ref)["after"]) == (["kept", "db", "prod"], [second, third])


def test_more_tags_than_a_record_may_have_are_a_conflict(pair):
    ref = shared_todo(pair)
    for side, j in enumerate(pair):
        j.todo(ref=ref, tags=[f"{side}-{number}" for number in range(15)])
    assert "changed the tags of" in swap(*pair)[0]
    assert len(pair[0].read(ref)["tags"]) == 20
    assert swap(*pair) == []


def test_of_two_changes_to_one_field_the_later_stands_and_the_merge_says_so_once(pair):
    early, late = pair
    ref = shared_todo(pair)
    early.todo(ref=ref, title="Migrate on Monday", priority=70, status="cancelled")
    late.todo(ref=ref, title="Migrate on Friday", priority=70)
    warning = f"both sides changed the title of {ref}; the later change stands, and the other is in its history"
    assert swap(*pair) == [warning, warning]
    todo = early.read(ref)
    assert (todo["title"], todo["status"]) == ("Migrate on Friday", "cancelled")
    assert "Migrate on Monday" in [version["title"] for version in todo["versions"]]
    assert (swap(*pair), open_conflicts(early)) == ([], [(ref, ["title"])])
    early.todo(ref=ref, title="Migrate on Tuesday")
    assert swap(*pair) == open_conflicts(early) == open_conflicts(late) == []
    assert late.read(ref)["title"] == "Migrate on Tuesday"


def test_forgetting_outlasts_a_later_edit_elsewhere(pair):
    early, late = pair
    ref = shared_todo(pair)
    early.forget(ref)
    late.todo(ref=ref, priority=90)
    swap(*pair)
    assert late.list("todo")["total"] == 0


def test_a_long_text_and_its_title_merge(pair):
    early, late = pair
    early.save("notes", "short")
    swap(*pair)
    early.save("notes", "long " * 30_000)
    late.save("notes", "short", title="Notes")
    swap(*pair)
    assert (late.get("notes").title, late.get("notes").text) == ("Notes", "long " * 30_000)


def test_a_session_started_in_both_places_keeps_its_goal(pair):
    early, late = pair
    early.session("auth", goal="Rotate the keys")
    late.log("Began", session="auth")
    assert swap(*pair) == []
    assert late.get("auth").text == "Rotate the keys"


def test_two_replacements_of_one_decision_are_a_conflict_until_one_goes(pair):
    early, late = pair
    old = early.log("Sign with RS256", type="decision")["ref"]
    swap(*pair)
    one, other = (j.log(text, replaces=old)["ref"] for j, text in zip(pair, ("Use ES256", "Use EdDSA"), strict=True))
    assert set(swap(*pair)) == {f"{old} was replaced by both {one} and {other}"}
    for j in pair:
        assert open_conflicts(j) == [(old, [one, other])]
        assert f'{one} "Use ES256" and {other} "Use EdDSA" each replaced {old}' in j.resume()["text"]
    early.forget(other)
    swap(*pair)
    assert open_conflicts(late) == [] and "Conflicts" not in late.resume()["text"]


def test_an_edit_in_an_export_of_version_1_merges_by_field_too(pair):
    early, late = pair
    ref = shared_todo(pair)
    early.todo(ref=ref, status="completed")
    late.todo(ref=ref, priority=90)
    merged(early._ctx, as_version_1(exported(late._ctx)))
    assert [early.read(ref)[field] for field in ("status", "priority")] == ["completed", 90]


def capture(j, *texts):
    ctx, ref = j._ctx, next(model.refs_for("claude:one", "exchange", "Why?"))
    with j.transaction():
        draft = store.draft(ctx, "exchange", ref, {"conversation": "claude:one"}, 1_000_000)
        exchange = model.Exchange(lookup.by_ref(ctx, ref) or draft)
        exchange.parts += [model.Part("agent" if exchange.parts or n else "user", t) for n, t in enumerate(texts)]
        store.put(ctx, exchange.record, *exchange.content())
    return ref


def test_the_fuller_state_of_an_exchange_stands(pair):
    early, late = pair
    ref = capture(early, "Why?", "Because.")
    capture(late, "Why?")
    late.forget(ref), late.forget(ref, restore=True), early.forget(ref), early.forget(ref, restore=True)
    assert swap(*pair) == []
    assert late.get(ref).text.endswith("Because.")


def test_a_forgotten_exchange_stays_so_when_it_grows_elsewhere(pair):
    early, late = pair
    ref = capture(early, "Why?")
    swap(*pair)
    early.forget(ref)
    capture(late, "Because.")
    swap(*pair)
    assert late.get(ref, forgotten=True).forgotten


def test_an_export_of_written_records_has_no_conversation(j, db):
    capture(j, "Why?")
    j.log("A decision")
    whole, written = (command("--db", db, "export", *flag).stdout for flag in ((), ("--written",)))
    assert ("Why?" in whole, "Why?" in written, "A decision" in written) == (True, False, True)


FIELDS = {"title": "title", "details": "text", "priority": "priority"}


def check_no_field_is_lost(seed, steps=60, *, with_version_1=False):
    """Three machines with skewed clocks edit todos and take each other's exports, old and new, in a random order.

    The test keeps its own account of which changes each machine had seen when it made one.
    """
    chance = random.Random(seed)
    clocks = [f"{chance.choice((2019, 2026, 2026, 2031))}-01-01" for _ in range(3)]
    with ExitStack() as stack:
        machines = [
            stack.enter_context(Journal(":memory:", project="shop", clock=clock, seed=3 * seed + number))
            for number, clock in enumerate(clocks)
        ]
        todos = [machines[0].todo(title)["ref"] for title in ("one", "two")]
        seen, changes, past = [set(), set(), set()], [], [(exported(machines[0]._ctx), set())]
        for j in machines:
            merged(j._ctx, past[0][0])
        for step in range(steps):
            who, ref = chance.randrange(3), chance.choice(todos)
            j, action = machines[who], chance.choice([*FIELDS, "tag", "untag", "pull", "pull", "pull"])
            if action == "pull":
                giver = chance.randrange(3)
                past.append((exported(machines[giver]._ctx), set(seen[giver])))
                text, known = chance.choice([past[-1], past[-1], chance.choice(past)])
                assert merged(j._ctx, as_version_1(text) if with_version_1 and step % 2 else text).errors == []
                seen[who] |= known
                continue
            tags = list(j.get(ref).tags)
            if action in FIELDS:
                value = 51 + step % 50 if action == "priority" else f"{action} {step}"
                if getattr(j.get(ref), FIELDS[action]) == value:
                    continue
                j.todo(ref=ref, **{action: value})
            elif action == "tag" and len(tags) < 6:
                j.todo(ref=ref, tags=[*tags, value := f"tag-{step}"])
            elif action == "untag" and tags:
                value = tags.pop(chance.randrange(len(tags)))
                j.todo(ref=ref, tags=tags)
            else:
                continue
            changes.append((ref, action, value, j.get(ref).updated, set(seen[who])))
            seen[who].add(len(changes) - 1)

        for taker, giver in [*chance.sample([(0, 1), (0, 2)], 2), *chance.sample([(1, 0), (2, 0)], 2)]:
            merged(machines[taker]._ctx, exported(machines[giver]._ctx))
        (final,) = {exported(j._ctx) for j in machines}
        for text, _ in past:
            merged(machines[1]._ctx, text)
        assert exported(machines[1]._ctx) == final
        assert open_conflicts(machines[0]) == open_conflicts(machines[1]) == open_conflicts(machines[2])
        assert stress.findings(machines[1]._ctx) == []
        for ref in todos:
            _check_todo(machines[2], ref, changes, final, exactly=not with_version_1)


def _check_todo(j, ref, changes, export, *, exactly):
    todo = j.get(ref)
    versions = [line for line in map(json.loads, export.splitlines()) if line.get("ref") == ref]
    made = {
        action: {number: change[2:] for number, change in enumerate(changes) if change[:2] == (ref, action)}
        for action in (*FIELDS, "tag", "untag")
    }
    clashes = dict(open_conflicts(j)).get(ref, [])
    for action, field in FIELDS.items():
        assert {value for value, *_ in made[action].values()} <= {version.get(field) for version in versions}
        overwritten = set().union(*(known for *_, known in made[action].values()))
        last = [change for number, change in made[action].items() if number not in overwritten]
        if last and exactly:
            latest = max(at for _, at, _ in last)
            assert getattr(todo, field) in [value for value, at, _ in last if at == latest]
            assert len(last) > 1 or field not in clashes
    if exactly:
        added, removed = ({value for value, *_ in made[action].values()} for action in ("tag", "untag"))
        assert set(todo.tags) == added - removed


@pytest.mark.parametrize("with_version_1", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_three_machines_converge_and_lose_no_field(seed, with_version_1):
    check_no_field_is_lost(seed, with_version_1=with_version_1)
