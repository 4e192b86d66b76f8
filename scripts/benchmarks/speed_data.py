"""Seeded journals of any size for bench_speed.py, made of real sentences."""

import re
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from random import Random

from common import Plain, haystacks

import journal

PROJECT, SMALL_PROJECT = "large", "small"
_SESSION_EVENTS = 200
_TEXTS = ("text", "title", "goal", "when")
_BATCH = 20_000


class Corpus:
    def __init__(self, folder):
        trackers = list(haystacks(folder, "work-items"))
        texts = (doc["text"] for tracker in trackers for doc in tracker["docs"])
        pieces = (piece.strip() for text in texts for piece in re.split(r"(?<=[.!?])\s+|\n+", text))
        self.sentences = [piece for piece in pieces if 5 <= len(piece.split()) <= 60]
        self.queries = [query["text"] for tracker in trackers for query in tracker["queries"]]

    def texts(self, count, seed=0):
        """Yield texts of two sentences each."""
        random = Random(seed)
        return (" ".join(random.choices(self.sentences, k=2)) for _ in range(count))

    def long_text(self, size):
        random = Random(size)
        return "\n".join(random.choices(self.sentences, k=size // 30))[:size]


def session_of(event):
    return f"task-{event // _SESSION_EVENTS}"


def calls(corpus, count):
    """Yield a journal's calls as (tool, arguments).

    With each 10,000 events: 50 sessions, 100 todos (a fifth open), 10 lessons, 10 facts and a document.
    """
    random = Random(1)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    for number, text in enumerate(corpus.texts(count)):
        session = session_of(number)
        if number % _SESSION_EVENTS == 0:
            if number:
                yield "journal_session", {"name": session_of(number - 1), "status": "completed"}
            yield "journal_session", {"name": session, "goal": random.choice(corpus.sentences)}
        kind = random.choices(("note", "decision", "failure", "checkpoint"), (92, 4, 2, 2))[0]
        at = (start + timedelta(minutes=number)).isoformat()
        yield "journal_log", {"text": text, "type": kind, "session": session, "at": at}
        if number % 100 == 0:
            status = "completed" if random.random() < 0.8 else "pending"
            todo = {"title": random.choice(corpus.sentences), "priority": random.randrange(101), "status": status}
            yield "journal_todo", todo
        if number % 1000 == 0:
            advice, when, value = random.choices(corpus.sentences, k=3)
            yield "journal_learn", {"text": advice, "when": when, "scope": "project"}
            yield "journal_remember", {"key": f"fact-{number}", "text": value}
        if number % 10_000 == 0:
            yield "journal_save", {"name": f"log-{number}", "text": corpus.long_text(10_000 + number // 10)}


def run(path, project, pairs):
    journal.run({"calls": [{"tool": tool, "args": args} for tool, args in pairs]}, database=path, project=project)


def build(corpus, folder, count):
    """Build a journal and plain FTS5 over the same texts, unless they are there already, and return their paths."""
    path, plain_path = folder / f"journal-{count}.db", folder / f"plain-{count}.db"
    if not plain_path.exists():  # made last, so that an interrupted build starts again
        for leftover in folder.glob(f"*-{count}.*"):
            leftover.unlink()
        stream, small, texts = calls(corpus, count), corpus.texts(count, seed=2), []
        while batch := list(islice(stream, min(_BATCH, count // 10))):
            # A small project's records lie scattered through the file.
            scattered = [("journal_log", {"text": text}) for text in islice(small, len(batch) // 500)]
            run(path, PROJECT, batch)
            run(path, SMALL_PROJECT, scattered)
            texts += [args[key] for _, args in batch + scattered for key in _TEXTS if key in args]
        with closing(Plain(plain_path.with_suffix(".partial"))) as plain:
            plain.add_all(texts)
        plain_path.with_suffix(".partial").rename(plain_path)
    return path, plain_path
