"""`journal import` as a command, and on files that are odd, bad or random."""

import gzip
import json
import random
import shutil
from contextlib import closing

import pytest
import stores
import syncing
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import CAMEL_TIMES, entity, imported, issue, lines_file
from support import command, refused

from journal import JournalError
from journal.context import Context
from journal.importers.runner import import_path
from journal.sync import export

TEXT = "Café 🚢 潮汐\r\nsecond\u2028line"
SAMPLES = {
    "issues.jsonl": [
        issue("bd-1", after=["bd-2"], description=TEXT, labels=["x"], comments=[{"author": "dev", "text": TEXT}]),
        issue("bd-2"),
        {"_type": "memory", "key": "port", "value": TEXT},
    ],
    "memory.jsonl": [entity("API", TEXT), {"type": "relation", "from": "API", "to": "Queue", "relationType": "uses"}],
    "export.json": [stores.engram(stores.observation(1, content=TEXT), stores.observation(2, topic_key="plan"))],
    "whim-mcp-store.json": [{"memory": {"a\x1fb": {"value": TEXT, **CAMEL_TIMES}}, "docs": {"d": {"text": TEXT}}}],
}


def as_lines(values, **options):
    return "".join(json.dumps(value, ensure_ascii=False, **options) + "\n" for value in values)


FORMS = {
    "BOM": lambda values: as_lines(values).encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda values: as_lines(values).replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda values: ("\ufeff" + as_lines(values)).encode("utf-16-be"),
    "blank lines": lambda values: ("\n \n" + as_lines(values).replace("\n", "\r\n\r\n")).encode(),
    "indented": lambda values: as_lines(values, indent=2).replace("\n", "\r\n").encode("utf-16"),
    "a list": lambda values: as_lines([values], indent=1).encode(),
    "gzip": lambda values: gzip.compress(as_lines(values).encode()),
}


def records_from(path):
    """In a journal whose clock and ids are fixed, so that two can be compared."""
    with closing(Context(":memory:", clock="2024-06-01", seed=1)) as ctx:
        report = import_path(ctx, str(path))
        with ctx.db.read():
            return report, [json.loads(line) for line in export.lines(ctx, None)]


@pytest.mark.bare
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_gives_what_the_clean_one_does(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(as_lines(SAMPLES[name]).encode())
    _, clean = records_from(path)
    assert any(line.get("text") == TEXT or TEXT in line.get("text", "") for line in clean)
    for form, save in FORMS.items():
        path.write_bytes(save(SAMPLES[name]))
        report, records = records_from(path)
        assert (records, report.errors) == (clean, []), form


def test_bad_lines_are_reported_by_number_and_the_rest_is_taken(tmp_path, db):
    bad = [
        b'{"id": "bd-cut", "tit',
        b"<<<<<<< HEAD",
        b"[1]",
        b'{"id": "a", "id": "b"}',
        b'{"id": "a", "priority": NaN}',
        b'{"id": "a", "priority": 1' + b"0" * 5000 + b"}",
        b'{"id": "caf\xe9"}',
        b"[" * 100_000,
        b'{"title": "No id"}',
    ]
    good = [json.dumps(issue(f"bd-{number}")).encode() for number in range(len(bad))]
    (tmp_path / "issues.jsonl").write_bytes(b"".join(b"%s\n%s\n" % pair for pair in zip(bad, good, strict=True)))
    report = imported(db, tmp_path / "issues.jsonl")
    assert report["added"] == {"todo": len(good)}
    for number, error in zip(range(1, 2 * len(bad), 2), report["errors"], strict=True):
        assert error.startswith((f"line {number}:", f"line {number} "))


def test_lone_surrogates_are_replaced_and_nul_is_kept(tmp_path, db, j):
    report = imported(db, lines_file(tmp_path / "issues.jsonl", issue("bd-1", title="a\ud83db", description="a\0b")))
    assert "U+FFFD" in report["warnings"][0]
    assert (j.read("bd-1")["title"], j.read("bd-1")["text"]) == ("a\ufffdb", "a\0b")


def test_a_gzip_file_that_is_cut_short_gives_its_first_lines(tmp_path, db):
    words = random.Random(1)
    data = gzip.compress(as_lines(issue(f"bd-{n}", notes=words.randbytes(400).hex()) for n in range(100)).encode())
    (tmp_path / "cut.gz").write_bytes(data[: len(data) // 2])
    report = imported(db, tmp_path / "cut.gz")
    assert 0 < report["added"]["todo"] < 100
    assert f"after line {report['added']['todo']}: the gzip data is damaged" in report["errors"][0]


def test_what_is_no_store_is_refused_by_name(tmp_path, db, j):
    j.log("Makes the file")
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "torn.db").write_bytes(b"SQLite format 3\0" + b"x" * 4000)
    stores.database(tmp_path / "shop.db", {"orders": "id, title"})
    command("--db", db, "backup", tmp_path / "copy.db")
    for name, code, cause in (
        ("absent", "not_found", "nothing to import"),
        ("home", "not_found", "holds no store"),
        ("empty", "bad_request", "is empty"),
        ("torn.db", "damaged", "damaged SQLite database"),
        ("shop.db", "bad_request", "format is unknown"),
        ("copy.db", "invalid_argument", "journal export"),
        (db.name, "invalid_argument", "the journal itself"),
    ):
        with refused(code, name, cause):
            imported(db, tmp_path / name)


@pytest.mark.bare
def test_the_command_reports_counts_and_exits_1_only_for_a_record_left_out(tmp_path, db):
    source = lines_file(
        tmp_path / "home/issues.jsonl", issue("bd-1", status="\x1b[2Jé", labels=list("abcdefghijklmnopqrst\x1b"))
    )
    done = command("import", "~/issues.jsonl", "--db", db, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    assert (done.returncode, done.stdout) == (0, "Added 1 record (1 todo) from beads.\n")
    assert "warning: line 1: the status" in done.stderr and "\x1b" not in done.stderr
    done = command("import", "-", "--db", db, "--json", stdin=source.read_text() + "\noops\n" + json.dumps(issue("b")))
    report = json.loads(done.stdout)
    assert (done.returncode, report["added"], report["skipped"], len(report["errors"])) == (1, {"todo": 1}, 1, 1)


def test_the_command_previews_a_database_from_stdin(tmp_path, db):
    source = stores.whimsicality_db(tmp_path / "old", memory=[{"key": "port", "value": "8080"}])
    done = command("import", "-", "--dry-run", "--db", db, stdin=source.read_bytes())
    assert done.returncode == 0 and "Would add 1 record (1 fact) from whimsicality-db" in done.stdout
    assert not db.exists()


def test_with_no_path_the_command_lists_the_stores_in_their_default_places(tmp_path, db):
    home = tmp_path / "home"
    assert "No store found" in command("import").stdout
    found = [
        stores.whimsicality_db(home / ".whimsicality/db-storage"),
        stores.memory_worth(home / ".local/share/memory-worth"),
        stores.json_file(home / ".whimsicality/storage/whim-mcp-store.json", {"facts": {"port": "8080"}}).parent,
    ]
    before = stores.snapshot(home)
    assert [store["path"] for store in json.loads(command("import", "--json").stdout)["stores"]] == list(
        map(str, found)
    )
    assert stores.snapshot(home) == before
    assert imported(db, "~/.whimsicality/mcp-storage")["added"] == {"fact": 1}


def survives(path):
    """The import gives a report or a refusal, and all that it stored can be exported and read back."""
    with closing(Context(":memory:", clock="2024-06-01", seed=1)) as ctx:
        try:
            report = import_path(ctx, str(path))
        except JournalError:
            return
        exported = syncing.exported(ctx)
    json.dumps(report.as_json(), ensure_ascii=False).encode()
    again, _ = records_from(lines_file(path.with_name("again.export"), exported))
    assert (again.errors, again.added) == ([], report.added)


ODD_SCALARS = st.sampled_from(
    [None, "", " ", "\0", "x" * 300, "t-0123456789", "[", '["a", 1]', "bd-2", "9999-12-31", "NaN", -1, 2**63 - 1, 1e308]
)
ODD_VALUES = ODD_SCALARS | st.sampled_from([True, "\ud800", 10**99, [], {}, [None, [], {}], {"a": {}}, ["\udc00"] * 30])


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(data=st.data())
def test_any_value_in_any_place_of_a_json_format(tmp_path, name, data):
    values = json.loads(json.dumps(SAMPLES[name]))
    for holder, key in data.draw(st.lists(st.sampled_from(list(places_in(values))), min_size=1, max_size=4)):
        holder[key] = data.draw(ODD_VALUES)
    survives(lines_file(tmp_path / name, *map(json.dumps, values)))


@pytest.mark.parametrize("tables", [*stores.WHIMSICALITY_TABLES.values(), stores.MEMORY_WORTH_TABLES])
def test_any_value_in_any_column(tmp_path, tables):
    chance = random.Random(7)
    odd = [
        None,
        "",
        " ",
        "a",
        "b",
        "\0",
        "x" * 300,
        "[",
        "[[]]",
        "success",
        b"\xff",
        -1,
        2**63 - 1,
        1e308,
        float("inf"),
    ]
    path = tmp_path / "odd.db"
    loose = {table: [column.split()[0] for column in columns.split(", ")] for table, columns in tables.items()}
    rows = {table: [{name: chance.choice(odd) for name in names} for _ in range(40)] for table, names in loose.items()}
    stores.database(path, {table: ", ".join(names) for table, names in loose.items()}, **rows)
    assert records_from(path)[0].added.total() > 20
    survives(path)


@pytest.mark.parametrize("name", [*SAMPLES, "whimsicality.db", "memory.db"])
def test_damaged_bytes(tmp_path, name):
    stores.whimsicality_db(tmp_path / "clean", todos=[{"title": TEXT}] * 50, memory=[{"key": "k", "value": TEXT}])
    stores.memory_worth(tmp_path / "clean", memories=[{"id": str(n), "content": TEXT} for n in range(50)])
    clean = as_lines(SAMPLES[name]).encode() if name in SAMPLES else (tmp_path / "clean" / name).read_bytes()
    shutil.rmtree(tmp_path / "clean")
    chance = random.Random(name)
    used = [position for position, byte in enumerate(clean) if byte]
    for _ in range(25):
        data = bytearray(clean[: chance.choice([len(clean)] * 3 + [chance.randrange(len(clean))])])
        for position in chance.choices(used, k=chance.choice([1, 3, 20])):
            data[position : position + 1] = chance.randbytes(1)
        (tmp_path / name).write_bytes(data)
        survives(tmp_path / name)


@pytest.mark.parametrize("first", ["{", "[warn] the lock was stale"])
def test_a_bad_first_line_that_looks_like_a_documents_opening_keeps_no_other_out(tmp_path, db, first):
    report = imported(db, stores.lines_file(tmp_path / "issues.jsonl", first, issue("bd-1"), issue("bd-2")))
    assert (report["added"], [error[:7] for error in report["errors"]]) == ({"todo": 2}, ["line 1:"])


def test_a_list_with_an_item_on_each_line_is_one_document(tmp_path, db):
    lines = "[", json.dumps(issue("bd-1")) + ",", issue("bd-2"), "]"
    report = imported(db, stores.lines_file(tmp_path / "issues.json", *lines))
    assert (report["added"], report["errors"]) == ({"todo": 2}, [])


def test_records_that_look_like_they_hold_a_credential_are_counted_and_masked(db, tmp_path):
    secret = "DB_PASSWORD=" + "Xk9(mP2vLq"
    rows = [issue("bd-1", description=secret), issue("bd-2", description="line\n" * 30_000 + secret), issue("bd-3")]
    path = tmp_path / "issues.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    assert json.loads(command("--db", db, "import", path, "--dry-run", "--json").stdout)["credentials"] == 2
    assert "2 records may hold a credential" in command("--db", db, "import", path).stdout
    assert secret not in command("--db", db, "export").stdout
    assert "credential" not in command("--db", db, "import", path).stdout


def test_an_import_says_when_transcripts_belong_to_another_project(j, tmp_path):
    line = {"type": "user", "sessionId": "one", "cwd": str(tmp_path / "blog"), "timestamp": "2025-01-01T10:00:00Z"}
    (tmp_path / "one.jsonl").write_text(
        json.dumps(line | {"message": {"role": "user", "content": "Fix the feed"}}) + "\n"
    )
    (warning,) = j.import_from(tmp_path / "one.jsonl").warnings
    assert "1 exchange took place in the project 'blog'" in warning
