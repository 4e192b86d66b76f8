import json
import sys

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from support import command, refused, sql

from journal import Journal

CHUNK = 65_536
LONG = "".join(f"line {n} é😀 of the log\n" for n in range(6000))


def whole(j, name, **options):
    pages, offset = [], 0
    while offset is not None:
        page = j.read(name, offset=offset, **options)
        assert len(json.dumps(page, ensure_ascii=False, separators=(",", ":"))) <= 20_000
        pages.append(page)
        offset = page["next"]
    return pages


@pytest.mark.bare
@pytest.mark.parametrize("size", [1, CHUNK, CHUNK + 1, 2 * CHUNK])
def test_the_pages_add_up_to_the_text_with_zlib(j, db, monkeypatch, size):
    monkeypatch.setitem(sys.modules, "brotli", None)
    assert j.save("log", LONG[:size])["size"] == size
    pages = whole(j, "log")
    assert "".join(page["text"] for page in pages) == LONG[:size]
    assert (len(pages[0]["text"]), pages[0]["total"]) == (min(size, 8000), size)
    assert sql(db, "SELECT DISTINCT codec FROM chunks") == ([("zlib",)] if size > CHUNK else [])


def test_brotli_is_used_when_installed_and_named_when_missing(j, db, monkeypatch):
    pytest.importorskip("brotli")
    j.save("log", LONG)
    assert sql(db, "SELECT DISTINCT codec FROM chunks") == [("brotli",)]
    assert "".join(page["text"] for page in whole(j, "log", length=10**6)) == LONG
    monkeypatch.setitem(sys.modules, "brotli", None)
    with refused("missing_extra", "pip install", "brotli"):
        j.read("log")
    assert j.list("document")["total"] == 1 and "Journal of" in j.resume(focus="line 5000")["text"]


def test_a_page_unpacks_only_the_chunks_around_it(j, db):
    j.save("log", LONG)
    sql(db, "UPDATE chunks SET data = x'00' WHERE position = 0")
    middle = CHUNK + CHUNK // 2
    assert j.read("log", offset=middle, length=50)["text"] == LONG[middle : middle + 50]
    with refused("damaged"):
        j.read("log")


def test_text_that_json_escapes_comes_in_smaller_pages(j):
    text = '\x00\x01"\\\r\n' * 3000
    j.save("odd", text)
    assert "".join(page["text"] for page in whole(j, "odd", length=20_000)) == text
    assert j.read("odd", offset=10**9)["text"] == ""


def test_search_gives_an_offset_anywhere_in_the_body(j):
    j.save("log", LONG + "the walrus failed\n" + LONG[:5000])
    (hit,) = j.search("walrus")["results"]
    assert "walrus" in j.read("log", offset=hit["offset"], length=400)["text"]


def test_find_gives_each_matching_line_once_with_its_offset(j):
    j.save("log", LONG)
    matches = [match for page in whole(j, "log", find="OF THE") for match in page["matches"]]
    assert [match["text"] for match in matches] == LONG.splitlines()
    assert all(LONG.startswith(match["text"], match["offset"]) for match in matches)
    assert j.read("log", find=".*")["matches"] == []


@examples(max_examples=15)
@given(st.integers(-8, 2), st.sampled_from(["x", "x\n"]))
def test_find_sees_a_match_that_spans_two_chunks(shift, filler):
    text = (filler * CHUNK)[: CHUNK + shift] + "walrus" + filler * 500
    with Journal(":memory:") as j:
        j.save("log", text)
        (match,) = j.read("log", find="walrus")["matches"]
    assert "walrus" in match["text"] and text.startswith(match["text"], match["offset"])


def test_saving_again_keeps_the_title_and_the_earlier_text(j):
    j.save("log", LONG, title="The log", tags=["ci"])
    j.save("log", "Short now")
    read = j.read("log")
    assert (read["text"], read["title"], read["tags"]) == ("Short now", "The log", ["ci"])
    assert j.read("log", version=1, offset=100_000, length=40)["text"] == LONG[100_000:100_040]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_saved_as_people_save_it(j, tmp_path, encoding):
    (tmp_path / "shop" / "a.txt").write_bytes("naïve\r\ntext".encode(encoding))
    j.save("file", path="a.txt")
    assert j.read("file")["text"] == "naïve\r\ntext"


def test_what_cannot_be_saved_is_refused_with_the_cause(j, db, tmp_path):
    (tmp_path / "shop" / "a.bin").write_bytes(b"ok\xff\x00")
    j.log("The file exists now")
    (tmp_path / "shop" / "link.db").hardlink_to(db)
    for code, cause, arguments in (
        ("not_found", "missing.txt", {"path": "missing.txt"}),
        ("not_found", "file", {"path": "."}),
        ("invalid_argument", "journal itself", {"path": str(db)}),
        ("invalid_argument", "journal itself", {"path": "link.db"}),
        ("invalid_argument", "not both", {"path": "a.bin", "text": "x"}),
        ("invalid_argument", "either", {}),
    ):
        with refused(code, cause):
            j.save("file", **arguments)
    assert j.list("document")["total"] == 0


def test_a_byte_that_is_not_utf8_is_taken_by_path_as_when_piped(j, db, tmp_path):
    data = b"caf\xe9 failed\r\n"
    (tmp_path / "shop" / "a.log").write_bytes(data)
    for done in (command("--db", db, "save", "file", "a.log"), command("--db", db, "save", "pipe", stdin=data)):
        assert done.returncode == 0 and "U+FFFD" in str(done.stderr)
    assert j.read("file")["text"] == j.read("pipe")["text"] == "caf\ufffd failed\r\n"
