"""journal export, importing an export, and journal backup."""

import codecs
import json
import os
import re
import subprocess
from contextlib import closing

import pytest
import stress
import syncing
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMMAND, command, environment, refs, refused, repository

from journal import Journal
from journal.__main__ import main
from journal.context import Context
from journal.records import lookup, store
from journal.sync import merge
from journal.sync.report import Report

SAMPLE = syncing.SAMPLE


def imported(db, file, *options):
    done = command("--db", db, "--json", "import", file, *options)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.bare
def test_a_round_trip_gives_the_same_bytes(db, tmp_path):
    with Journal(syncing.sample(db), project="shop") as j:
        j.log('NUL \0, "quotes", \x1b[31m, \x9b, \u2028, \r\n and 🙂', at="0001-01-01")
        metadata = {"z": [0.1 + 0.2, None], "a": {}}
        j.call("db_event_log", {"session_id": "auth", "event_type": "note", "content": "x", "metadata": metadata})
        for text in ("one " * 20_000, "two " * 20_000, "one " * 20_000):
            j.save("twice", text)
    first, copy = tmp_path / "first.jsonl", tmp_path / "copy.db"
    assert command("--db", db, "export", first).returncode == 0
    status, report = imported(copy, first)
    assert (status, report["added"]["document"], report["updated"], report["skipped"]) == (0, 2, 0, 0)
    assert command("--db", copy, "export", LC_ALL="C", PYTHONIOENCODING="ascii").stdout.encode() == first.read_bytes()
    assert len(first.read_text(encoding="utf-8").splitlines()) == first.read_bytes().count(b"\n")
    stress.assert_sound(copy)
    _, again = imported(copy, first)
    assert (again["added"], again["updated"], again["skipped"]) == ({}, 0, sum(report["added"].values()))


def test_one_project_can_be_exported_alone(db):
    done = command("--db", syncing.sample(db), "--project", "blog", "export")
    assert [json.loads(line).get("name") for line in done.stdout.splitlines()] == [None, "blog", "test command"]
    mistyped = command("--db", db, "--project", "blogg", "export")
    assert (mistyped.returncode, mistyped.stdout, "'blog'" in mistyped.stderr) == (2, "", True)


def test_a_new_record_adds_one_line_at_the_end(db):
    with Journal(syncing.sample(db), project="blog") as j:
        j.remember("theme", "dark")
    assert syncing.exported_from(db).removeprefix(SAMPLE).count("\n") == 1


@pytest.mark.parametrize("verb", ["export", "backup"])
def test_the_journal_is_never_the_destination(db, tmp_path, verb):
    Journal(syncing.sample(db)).close()  # which upgrades it
    before = db.read_bytes()
    (tmp_path / "link").symlink_to(db)
    for target in (db, f"{db}-wal", tmp_path / "link", tmp_path):
        assert command("--db", db, verb, target).returncode == 2
    done = command("--db", db, verb, tmp_path / "no folder" / "file")
    assert (done.returncode, "no folder" in done.stderr) == (1, True)
    assert db.read_bytes() == before


@pytest.mark.parametrize("verb", ["export", "backup"])
def test_a_damaged_journal_does_not_replace_a_good_copy(db, tmp_path, verb):
    good = tmp_path / "copies" / "good"
    good.parent.mkdir()
    command("--db", syncing.sample(db), verb, good)
    before = good.read_bytes()
    stress.overwrite_table(db, "versions")
    done = command("--db", db, verb, good)
    assert (done.returncode, "damaged" in done.stderr) == (1, True)
    assert [file.read_bytes() for file in good.parent.iterdir()] == [before]


def test_an_export_overwrites_no_database(db, tmp_path):
    other = syncing.sample(tmp_path / "other.db")
    assert "is a database" in command("--db", syncing.sample(db), "export", other).stderr
    assert other.read_bytes() == syncing.FIXTURE.read_bytes()


def test_a_closed_pipe_ends_an_export_quietly(db):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        arguments = [*COMMAND, "--db", syncing.sample(db), "export"]
        done = subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE, env=environment())
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_backup_is_consistent_while_others_write(db, tmp_path):
    copy = tmp_path / "copy.db"
    code = "with Journal(path) as j:\n    say(j.log('first')['ref'])\n    while True: j.log('more', tags=['t'])"
    with stress.process(code, db) as writer:
        first = writer.stdout.readline().strip()
        assert command("--db", db, "backup", copy).returncode == 0
    assert [file.name for file in tmp_path.glob("copy.db*")] == ["copy.db"]
    assert os.name != "posix" or copy.stat().st_mode & 0o777 == 0o600
    assert first in stress.stored_refs(copy, "event")
    stress.assert_sound(copy)


def test_a_backup_needs_a_journal_and_a_destination_not_in_use(j, db, tmp_path):
    assert "no journal" in command("--db", db, "backup", tmp_path / "copy.db").stderr
    j.log("keeps its log open")
    assert "in use" in command("--db", syncing.sample(tmp_path / "other.db"), "backup", db).stderr


def test_a_backup_replaces_an_earlier_one_but_no_other_programs_database(db, tmp_path):
    earlier, foreign = syncing.sample(tmp_path / "earlier.db"), tmp_path / "invoices.db"
    stress.tamper(foreign, "CREATE TABLE invoices (total)")
    before = foreign.read_bytes()
    with Journal(db) as j:
        ref = j.log("new")["ref"]
    assert [main(["--db", str(db), "backup", str(target)]) for target in (earlier, foreign)] == [0, 2]
    assert (stress.stored_refs(earlier, "event"), foreign.read_bytes()) == ({ref}, before)


class TestMerging:
    """Two journals that start alike. The workstation's clock is years behind."""

    @pytest.fixture(autouse=True)
    def journals(self):
        self.laptop, self.workstation = self.both = [
            Journal(":memory:", project="shop", clock=clock) for clock in ("2027-01-01", "2020-01-01")
        ]
        for j in self.both:
            syncing.merged(j._ctx, syncing.VERSION_1)
        with self.laptop, self.workstation:
            yield

    def swap(self):
        exports = [syncing.exported(j._ctx) for j in self.both]
        reports = [syncing.merged(j._ctx, text) for j, text in zip(self.both, exports[::-1], strict=True)]
        assert syncing.exported(self.laptop._ctx) == syncing.exported(self.workstation._ctx)
        return reports

    def test_the_later_edit_wins_and_the_other_stays_in_history(self):
        self.workstation.remember("test command", "tox")
        self.laptop.remember("test command", "nox")
        assert [report.updated for report in self.swap()] == [1, 1]
        assert self.workstation.read("test command")["text"] == "nox"
        assert self.laptop.call("journal_read", {"ref": "test command", "version": 3})["text"] == "tox"

    def test_a_slow_clock_does_not_undo_an_edit(self):
        self.laptop.remember("test command", "nox")
        self.swap()
        self.workstation.remember("test command", "tox")
        self.swap()
        assert self.laptop.read("test command")["text"] == "tox"

    def test_two_records_with_one_name_become_one(self):
        made = [j.remember("port", text)["ref"] for j, text in zip(self.both, ("8080", "9090"), strict=True)]
        self.swap()
        found = [j.read(ref) for j in self.both for ref in made]
        assert {(record["ref"], record["text"]) for record in found} == {(made[1], "8080")}

    def test_an_old_export_revives_nothing(self):
        purged = self.laptop.read("test command")["ref"]
        self.laptop.forget(purged, purge=True)
        again = self.laptop.remember("test command", "a new record")["ref"]
        self.laptop.forget("editor")
        self.swap()
        for j in self.both:
            report = syncing.merged(j._ctx, SAMPLE)
            assert (report.added, report.updated, report.errors) == ({}, 0, [])
            assert refs(j.list("fact")) == [again]
            assert "pytest -q" not in syncing.exported(j._ctx)

    def test_an_old_export_does_not_move_an_automatic_event_back(self):
        ctx = self.laptop._ctx
        with ctx.db.write():
            (event,) = lookup.select(ctx, "WHERE automatic")
            store.revise(ctx, event, created=ctx.clock.now())
        self.swap()
        assert syncing.merged(ctx, SAMPLE).updated == 0
        assert self.workstation.read(event.ref)["at"].startswith("2027")

    def test_outcomes_add_up(self):
        (lesson,) = refs(self.laptop.list("lesson"))
        for j in self.both:
            j.outcome("success", refs=[lesson])
        self.swap()
        assert syncing.exported(self.laptop._ctx).count('"result":"success"') == 4

    def test_a_cycle_loses_its_newest_link(self):
        one, other = (self.workstation.todo(title)["ref"] for title in ("one", "other"))
        self.swap()
        self.workstation.todo(ref=one, after=[other])
        self.laptop.todo(ref=other, after=[one])
        for report in self.swap():
            assert report.warnings == [f"{other} lost its link to {one}, the newest in a cycle"]
        assert {one, other} & set(refs(self.workstation.list("todo", status="ready"))) == {other}

    def test_an_edited_line_loses_neither_text(self):
        syncing.merged(self.laptop._ctx, SAMPLE.replace('"vim"', '"emacs"'))
        self.swap()
        assert all(f'"{editor}"' in syncing.exported(self.workstation._ctx) for editor in ("vim", "emacs"))


def test_projects_match_by_origin_before_name(tmp_path):
    def remember(machine, folder, origin, text):
        checkout = repository(tmp_path / machine / folder, f"https://example.com/{origin}.git")
        with Journal(tmp_path / f"{machine}.db", folder=checkout) as j:
            j.remember(text, text)
        return checkout

    ours = remember("laptop", "api", "acme/api", "ours here")
    remember("desk", "api", "other/api", "theirs")
    remember("desk", "backend", "acme/api", "ours there")
    with closing(Context(tmp_path / "laptop.db")) as ctx:
        syncing.merged(ctx, syncing.exported_from(tmp_path / "desk.db"))
    with Journal(tmp_path / "laptop.db", folder=ours) as j:
        assert {j.read(ref)["text"] for ref in refs(j.list("fact"))} == {"ours here", "ours there"}


def test_an_older_export_of_a_merged_project_lands_in_its_heir(db):
    assert command("--db", syncing.sample(db), "projects", "merge", "blog", "shop").returncode == 0
    joined = syncing.exported_from(db)
    with closing(Context(db)) as ctx:
        assert syncing.merged(ctx, SAMPLE).added == {}
    assert syncing.exported_from(db) == joined
    with Journal(db, project="shop") as j:
        assert (j.read("test command")["text"], len(j.search("npm")["results"])) == ("npm test", 1)
    stress.assert_sound(db)


def test_an_export_saved_by_windows_with_conflict_markers_is_taken(db, tmp_path):
    lines, file = SAMPLE.splitlines(), tmp_path / "export.jsonl"
    spoiled = [*lines[:4], "<<<<<<< HEAD", lines[4], "=======", lines[4], ">>>>>>> theirs", "", *lines[5:]]
    file.write_bytes(codecs.BOM_UTF16_LE + "\r\n".join(spoiled).encode("utf-16-le"))
    status, report = imported(db, file)
    assert (status, [re.search(r"line (\d+)", error)[1] for error in report["errors"]]) == (1, ["5", "7", "9"])
    assert syncing.exported_from(db) == SAMPLE


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"priority":50', '"priority":500', "'priority' must be an integer from 0 to 100"),
        ('"name":"editor"', '"nmae":"editor"', "Did you mean 'name'?"),
        ('"text":"vim"', '"text":"\\ud800"', "surrogate"),
        ('"after":["t-', '"after":["e-', "it lists todos"),
        ('"text":"vim"', '"text":"vim","details":{"names":["main"]}', "'details.names' must be an object"),
        ('"text":"vim"', '"text":"vim","details":{"absent":[5]}', "'details.absent' must be a list"),
        ('"text":"vim"', '"text":"vim","details":{"reinstated":5}', "'details.reinstated' must be a list"),
        ('"text":"vim"', '"text":"vim","details":{"shared_id":[]}', "'details.shared_id' must be a whole ref"),
        ("step 0007", "step 0070", "cut short or was changed"),
        ('"text":"Edited src/keys.py","status":"active"', '"status":"done"', "not a status"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_taken(old, new, complaint):
    with closing(Context(":memory:")) as ctx:
        report = syncing.merged(ctx, SAMPLE.replace(old, new))
        assert complaint in report.errors[0] and report.errors[0].startswith("line ")
        assert report.added.total() == SAMPLE.count('"created"') - 1


def test_an_export_whose_first_line_is_spoiled_is_taken(db, tmp_path):
    file = tmp_path / "export.jsonl"
    file.write_text(SAMPLE[5:], encoding="utf-8")
    status, report = imported(db, file)
    assert (status, len(report["errors"]), report["errors"][0][:7]) == (1, 1, "line 1:")
    assert syncing.exported_from(db) == SAMPLE


def test_large_records_are_stored_as_they_are_read():
    fact = next(line for line in LINES if line.get("name") == "editor")
    stored = []

    def lines():
        for number in range(5):
            stored.append(report.added.total())
            yield number, fact | {"ref": f"f-{number:010}", "name": str(number), "text": " " * 1_000_000}

    with closing(Context(":memory:")) as ctx:
        merge.merge_export(ctx, lines(), report := Report())
    assert stored == [0, 0, 1, 2, 3]  # one line is read ahead, to see whether text follows


def test_records_outlive_their_projects_line_and_find_it_later():
    with Journal(":memory:", project="blog") as j:
        j.remember("theme", "dark")
        report = syncing.merged(j._ctx, SAMPLE.replace('"name":"blog"', '"name":7'))
        assert (len(report.errors), len(report.warnings), report.added.total()) == (1, 1, SAMPLE.count('"created"'))
        syncing.merged(j._ctx, SAMPLE)
        assert [j.read(key)["text"] for key in ("theme", "test command")] == ["dark", "npm test"]


def test_a_newer_export_is_refused_whole():
    with closing(Context(":memory:")) as ctx, refused("newer_format", "version 3"):
        syncing.merged(ctx, SAMPLE.replace('"version":2', '"version":3', 1))


LINES = [json.loads(line) for line in SAMPLE.splitlines()]
KEYS = sorted({key for line in LINES for key in line})
VALUES = [
    *(None, True, -1, 2**70, 0.5, "", " ", "x" * 300, "\udc00", [], [[]], {}, "9999-12-31T23:59:59.999999"),
    *("0001-01-01", {"body": "x"}, {"after": 1}, {"set_score": "high"}, {"files": [1]}, [LINES[4]["ref"]]),
    *(value for line in LINES for value in line.values() if len(str(value)) < 200),
]


@settings(max_examples=20)
@given(st.randoms(use_true_random=True))
def test_no_edit_of_an_export_damages_the_journal(chance):
    lines = [dict(line) for line in LINES]
    for _ in range(12):
        line = chance.choice(lines[1:])
        key = chance.choice([*line, chance.choice(KEYS)])
        line[key] = chance.choice(chance.choice([VALUES, [other[key] for other in LINES if key in other]]))
    with Journal(":memory:", project="shop") as j, closing(Context(":memory:")) as copy:
        for text in chance.sample([SAMPLE, "\n".join(map(json.dumps, lines))], 2):
            syncing.merged(j._ctx, text)
        assert stress.findings(j._ctx) == []
        assert j.resume()["text"]
        whole = syncing.exported(j._ctx)
        assert syncing.merged(copy, whole).errors == []
        assert syncing.exported(copy) == whole


def test_an_exchange_with_malformed_commands_does_not_stop_the_digest(j, tmp_path):
    j.log("Rotate the keys", type="exchange")
    file = tmp_path / "export.jsonl"
    j.export(file)
    odd = '"type":"exchange","automatic":true,"details":{"conversation":"claude:one","commands":{"make":[]}}'
    file.write_text(file.read_text().replace('"type":"exchange"', odd))
    with Journal(":memory:") as other:
        assert not other.import_from(file).errors
        assert "1 exchange" in other.resume()["text"]
