"""Requests and streams as people really save them, and as nobody should."""

import codecs
import io
import json
import os
import random
import subprocess
from contextlib import closing

import pytest
import stress
from support import COMMAND, command, environment, refused

import journal
from journal import JournalError, limits, request
from journal.context import Context
from journal.util import jsonio

SETTINGS = {"database": ":memory:", "project": "shop", "clock": "2026-01-05T09:00:00Z", "seed": 1}
CALLS = [
    {"tool": "journal_remember", "args": {"key": "café", "text": "日本語 🙂\u2028two\r\nlines"}},
    {"tool": "journal_read", "args": {"ref": "café"}},
]
PRETTY = json.dumps({**SETTINGS, "calls": CALLS}, indent=2, ensure_ascii=False)
LINES = "".join(json.dumps(call, ensure_ascii=False) + "\n" for call in CALLS)
SAVED = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\t\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


def run_file(data):
    return journal.run(request.from_values(jsonio.parse_all(jsonio.read_text(io.BytesIO(data), "the request"))))


def run_stream(data):
    answers = []
    with closing(Context(":memory:", project="shop", clock=SETTINGS["clock"], seed=1)) as ctx:
        request.stream(ctx, io.BufferedReader(io.BytesIO(data)), answers.append)
    return answers


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_clean_result(form):
    clean = run_file(PRETTY.encode())
    assert clean["results"][1]["text"] == CALLS[0]["args"]["text"]
    assert run_file(SAVED[form](PRETTY)) == run_file(SAVED[form](json.dumps(SETTINGS) + "\n" + LINES)) == clean
    assert run_stream(SAVED[form](LINES)) == [{"result": result} for result in clean["results"]]


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_the_locale_changes_nothing(locale):
    assert json.loads(command("-", stdin=PRETTY, **locale).stdout) == run_file(PRETTY.encode())
    last = command("--lines", "--db", ":memory:", stdin=LINES, **locale).stdout.split("\n")[1]
    assert json.loads(last)["result"]["text"] == CALLS[0]["args"]["text"]


BAD = [
    (b'{"tool": "journal_log",\n  "args": {"text": "x" 1}}', "bad_request", "line 2, column 24"),
    (b'{"tool": "a",\n "args": {"k": {"k": "\\"{"},\n  "\\u006b": 2}}', "bad_request", "line 1 has the key 'k' twice"),
    (b'{"tool": "NaN",\n "args": [1.5, NaN]}', "bad_request", "line 1 has NaN"),
    (b'{"seed": -1e999}', "bad_request", "'-1e999', which is too large"),
    (b'{"seed": ' + b"9" * 5000 + b"}", "bad_request", "5,000 digits"),
    (b'{"tool": "journal_list", "args": {"kind": "todo", "limit": 18446744073709551616}}', "invalid_argument", "limit"),
    (b'{"tool": "journal_log", "args": {"text": "\\ud800"}}', "invalid_argument", "surrogate"),
    (b'{"tool": "journal_log", "args": {"text": "caf\xe9"}}', "bad_request", "UTF-8"),
    (b'\0{"tool": "journal_resume"}', "bad_request", "line 1, column 1"),
    (b"[" * 100_000, "too_large", "64"),
    (b'"journal_resume"', "bad_request", "object"),
]


@pytest.mark.parametrize(("data", "code", "fragment"), BAD, ids=range(len(BAD)))
def test_bad_input_is_named_and_ends_no_stream(data, code, fragment):
    with refused(code, fragment):
        run_file(data)
    bad, *good = run_stream(data.replace(b"\n", b" ") + b"\n" + LINES.encode())
    assert (bad["error"]["code"], [list(answer) for answer in good]) == (code, [["result"]] * 2)


def test_a_refusal_in_json_lines_names_its_line():
    data = LINES.encode() + b'\n{"tool": "journal_log", "tool": "journal_resume"}\n'
    with refused("bad_request", "line 4 has the key 'tool' twice"):
        run_file(data)
    assert "line 4 has the key 'tool' twice" in run_stream(data)[-1]["error"]["message"]


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"[{": ', "}"), ('[1, "]", ', "]")])
def test_nesting_is_allowed_up_to_the_limit(opening, closing):
    def nested(depth):
        return opening * depth + "0" + closing * depth

    assert jsonio.parse(nested(limits.NESTING)) == json.loads(nested(limits.NESTING))
    for depth in (limits.NESTING + 1, 100_000):
        with refused("too_large", "nests deeper than the limit of 64"):
            jsonio.parse(nested(depth))


def test_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1 << 20)
    huge = b'{"tool": "' + b"x" * (3 << 20) + b'"}\n'
    with refused("too_large", "1 MiB"):
        run_file(huge)
    assert [list(answer) for answer in run_stream(huge + LINES.encode())] == [["error"], ["result"], ["result"]]


def test_an_error_about_a_lone_surrogate_can_be_printed():
    done = command("-", stdin=b'{"tool": "\\ud800", "args": {"\\udc00": 1}}')
    assert (done.returncode, stress.error_of(done)["code"]) == (2, "unknown_tool")


@pytest.mark.parametrize("way", ["-", "--lines"])
def test_a_closed_stdout_ends_the_process_quietly(db, way):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            [*COMMAND, way, "--db", db], input=LINES.encode(), stdout=pipe, stderr=subprocess.PIPE, env=environment()
        )
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(stress.stored_refs(db, "fact")) == 1


def test_mangled_requests_give_a_result_or_a_named_error():
    chance, codes = random.Random(1), set()
    splinters = [bytes([byte]) for byte in b'{}[]",:\\\0\xff\n-e.'] + [
        b"NaN",
        b"1e999",
        b'"seed":2,',
        b"\\ud800",
        b"null",
    ]
    for _ in range(1500):
        data = bytearray(chance.choice([str.encode, str.encode, *SAVED.values()])(PRETTY))
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(data))
            data[start : start + chance.choice([0, 0, 1, 9])] = chance.choice([b"", *splinters])
        try:
            asked = request.from_values(jsonio.parse_all(jsonio.decode(data, "the request")))
            jsonio.printed(journal.run(asked, database=":memory:")).encode()
        except JournalError as error:
            jsonio.printed(error.as_json()).encode()
            codes.add(error.code)
    assert {"bad_request", "invalid_argument", "unknown_tool"} <= codes
