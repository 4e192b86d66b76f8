"""What the benchmarks share: the retrieval sets, plain FTS5 as a baseline, and tables.

Importing it puts this checkout on the path, so it comes before `import journal`.
"""

import argparse
import gzip
import json
import re
import sqlite3
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))


def argument_parser(description):
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def haystacks(folder, name):
    """Yield each haystack of a retrieval set, in the form that bench_recall.py describes."""
    with gzip.open(Path(folder) / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


class Plain:
    """One FTS5 table, and a query's words ORed."""

    def __init__(self, path=":memory:", *, tokenizer="porter", synchronous="full"):
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.execute("PRAGMA journal_mode = WAL")
        self.connection.execute(f"PRAGMA synchronous = {synchronous}")
        self.connection.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text, tokenize = {tokenizer})")

    def add(self, text):
        self.connection.execute("INSERT INTO texts VALUES (?)", (text,))

    def add_all(self, texts):
        self.connection.execute("BEGIN")
        self.connection.executemany("INSERT INTO texts VALUES (?)", ((text,) for text in texts))
        self.connection.execute("COMMIT")

    def search(self, query, limit=10):
        """Return the positions of the best texts, counting from 0."""
        expression = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        sql = "SELECT rowid - 1 FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [row[0] for row in self.connection.execute(sql, (expression, limit))] if expression else []

    def close(self):
        self.connection.close()


def print_row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
