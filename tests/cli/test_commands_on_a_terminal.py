"""People's commands, on a real pseudo-terminal."""

import re
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, FIXTURES, command, on_a_terminal

from journal.cli import layout, output

pytest.importorskip("pty")

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ESCAPES = "a\x1b]0;title\x07b\x1b[2Jc\x9b31md\x08\x07\u202ee"


@pytest.fixture
def screen(db):
    def run(*arguments, program=COMMAND, **env):
        return on_a_terminal([*program, *arguments], **{"JOURNAL_DB": db, "COLUMNS": 80, **env})

    return run


def test_a_bare_command_shows_help_without_waiting(screen):
    assert "usage: journal COMMAND" in screen()


def test_columns_align_and_fit_with_relative_times(j, screen):
    then = (datetime.now(UTC) - timedelta(days=3, hours=1)).isoformat()
    j.log("first " + "語" * 100, type="decision", session="認証", at=then)
    j.log("second " + "word " * 100, session="auth-two")
    second, first = COLOUR.sub("", screen("log")).splitlines()
    assert "3d ago" in first
    assert layout.width(first.partition("first")[0]) == second.index("second")
    assert max(layout.width(first), len(second)) == 80


def test_matches_are_highlighted_unless_colour_is_off(j, screen):
    j.log("The workers were not retrying")
    assert re.findall(r"\x1b\[1;31m(\w+)", screen("search", "why", "not", "retry", "worker")) == ["workers", "retrying"]
    assert "\x1b" not in screen("search", "retry", NO_COLOR=1)


def test_stored_escape_sequences_never_arrive(j, screen):
    j.session(ESCAPES, goal=ESCAPES)
    ref = j.log(f"needle {ESCAPES}", type=ESCAPES, tags=[ESCAPES], author=ESCAPES)["ref"]
    for arguments in (["log"], ["search", "needle"], ["read", ref], ["read", ref, "--json"], ["resume"], ["stats"]):
        assert not re.search("[\x07\x08\x1b\x9b]", screen(*arguments, NO_COLOR=1)), arguments
    assert "needle abcde" in screen("read", ref, "--find", "d", NO_COLOR=1)


def test_a_terminal_that_lacks_a_character_shows_the_rest(j, screen):
    j.log("café open")
    assert "caf? open" in screen("log", PYTHONIOENCODING="ascii")


def test_progress_is_drawn_and_then_erased(screen):
    code = "from journal.cli import output\nwith output.progress('Importing') as draw: draw(1, 2)"
    assert re.fullmatch(r"\rImporting \[#{12} {12}\]  50%\r {41}\r", screen(program=[sys.executable, "-c", code]))


def test_an_export_shows_progress_unless_it_goes_to_the_screen(j, screen):
    j.log("first")
    assert re.match(r"\rExporting \[ +\] +0%.*\r +\rExported to ", screen("export", "all.jsonl"))
    assert "Exporting" not in screen("export")


@given(st.text(st.sampled_from("\x1b[]P\\m0;\x07\x9b\x9c\x9d\r\n\t\x00\x7f\ud800a語")))
def test_plain_text_is_printable(text):
    assert output.plain(text).replace("\n", "").replace("\t", "").isprintable()


def test_a_remark_is_never_cut_nor_cuts_a_text_that_would_fit(screen):
    screen("rule", "add", "Ask me before pushing to main", "--command", "git push", "--path", "vendor/**/generated/*")
    screen("rule", "add", "Be brief", *(f"--command=make deploy-to-region-{number}" for number in range(5)))
    shown = screen("rule", NO_COLOR=1)
    assert "…" not in shown and max(map(len, shown.splitlines())) <= 80
    assert "Ask me before pushing to main" in shown and " ".join(shown.split()).count("set by") == 2


def test_the_command_that_migrates_a_file_says_once_what_is_now_kept(db, tmp_path, screen):
    shutil.copy(FIXTURES / "format-1.db", db)
    assert command("stats", "--db", db).stderr == ""  # it is kept for someone who can see it
    assert "journal off" not in screen("stats", "--read-only")
    shown = screen("stats")
    assert "every message" in shown and "journal off" in shown and f"{db}.format-1.backup" in shown
    assert "journal off" not in screen("stats")
