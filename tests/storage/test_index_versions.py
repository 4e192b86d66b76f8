"""The index is derived data, shared by installed versions whose tokenizers differ."""

from contextlib import contextmanager

import pytest
from support import command, refs, sql

from journal import Journal
from journal.text import words


@contextmanager
def newer_version(db):
    """A later release, whose tokenizer reads "colour" as "color"."""
    usual = words.terms_of_piece
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "TOKENIZER_VERSION", words.TOKENIZER_VERSION + 1)
        patch.setattr(words, "terms_of_piece", lambda piece: usual(piece.replace("colour", "color")))
        with Journal(db) as journal:
            yield journal


def passages(db):
    return sql(db, "SELECT * FROM passages")


def test_a_newer_tokenizer_rebuilds_once_and_an_older_one_never(db):
    with Journal(db) as old:
        first = old.log("the colour of money")["ref"]
        old.remember("theme", "dark colour")
    with newer_version(db) as new:
        assert refs(new.search("color money"))[0] == first
    rebuilt = passages(db)
    with Journal(db) as old:
        assert refs(old.search("money")) == [first]
    with newer_version(db):
        assert passages(db) == rebuilt


def test_what_an_older_version_writes_is_indexed_again_by_the_newer(db):
    with newer_version(db) as new:
        new.remember("theme", "dark colour")
    with Journal(db) as old:
        old.remember("theme", "light")
        added = old.log("a new colour")["ref"]
    assert command("doctor", "--db", db).returncode == 0
    with newer_version(db) as new:
        reply = new.search("color")
        assert (refs(reply), reply.get("corrected")) == ([added], None)
        assert refs(new.search("dark")) == []
