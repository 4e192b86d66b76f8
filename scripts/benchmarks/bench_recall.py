"""Recall@10 of journal_search beside plain FTS5.

    python scripts/benchmarks/bench_recall.py DIR [--signals]

DIR holds NAME.jsonl.gz files, one haystack a line: {docs: [{id, session, time, author, text}], queries: [{text,
relevant, category, time, relevant_sessions?}]}. Each haystack gets a fresh journal, its docs go through journal_log
in order, and each query goes unchanged through journal_search. --signals also measures with each signal left out.
"""

from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from common import Plain, argument_parser, haystacks, print_header, print_row

from journal import Journal
from journal.search import weights

SIGNALS = {
    "words close together": ["PROXIMITY"],
    "long turns count less": ["LONG_TEXT"],
    "exact spelling": ["LITERAL"],
    "synonyms": ["SYNONYM"],
    "the session": ["SESSION"],
    "first mention": ["FIRST_MENTION"],
    "neighbouring events": ["PREVIOUS", "NEARBY"],
    "the author": ["AUTHOR"],
    "the date's bonus": ["PERIOD"],
}
ANY_SESSION = "session any@5"


def score(scores, system, query, find):
    """Add one query's recall to a system's scores. `find(limit)` gives the docs that the system ranks first."""
    relevant = set(query["relevant"])
    recall = len(relevant & {doc["id"] for doc in find(10)}) / min(10, len(relevant))
    scores[system]["all"].append(recall)
    scores[system][query["category"]].append(recall)
    if "relevant_sessions" in query:
        first_five = list(dict.fromkeys(doc["session"] for doc in find(50)))[:5]
        scores[system][ANY_SESSION].append(float(bool(set(first_five) & set(query["relevant_sessions"]))))


def measure_plain(scores, haystack):
    docs = haystack["docs"]
    for system, tokenizer in (("plain", "unicode61"), ("porter", "porter")):
        with closing(Plain(tokenizer=tokenizer)) as plain:
            plain.add_all(doc["text"] for doc in docs)
            for query in haystack["queries"]:
                score(scores, system, query, lambda limit, q=query: [docs[n] for n in plain.search(q["text"], limit)])


def measure_journal(scores, haystack, left_out):
    queries = haystack["queries"]
    with Journal(":memory:", project="bench", clock=queries[0]["time"] if len(queries) == 1 else None) as journal:
        docs = {
            journal.log(doc["text"], session=doc["session"], author=doc["author"], at=doc["time"])["ref"]: doc
            for doc in haystack["docs"]
            if doc["text"].strip()
        }
        # A session is a result too, and takes up its place.
        no_doc = {"id": None, "session": None}
        for system, names in {"journal": [], **left_out}.items():
            with patch.dict(vars(weights), dict.fromkeys(names, 0)):
                for query in queries:

                    def find(limit, text=query["text"]):
                        return [docs.get(hit["ref"], no_doc) for hit in journal.search(text, limit=limit)["results"]]

                    score(scores, system, query, find)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--signals", action="store_true")
    options = parser.parse_args()
    names = sorted(path.name.removesuffix(".jsonl.gz") for path in options.folder.glob("*.jsonl.gz"))
    if not names:
        parser.error(f"{options.folder} has no .jsonl.gz files")
    results = {}
    print_header("Set", "Category", "Queries", "FTS5", "FTS5, porter", "journal")
    for name in names:
        scores = results[name] = defaultdict(lambda: defaultdict(list))
        for haystack in haystacks(options.folder, name):
            measure_plain(scores, haystack)
            measure_journal(scores, haystack, SIGNALS if options.signals else {})
        for category in sorted(scores["journal"], key=lambda key: (key != "all", key == ANY_SESSION, key)):
            figures = (mean(scores[system][category]) for system in ("plain", "porter", "journal"))
            print_row(name, category, len(scores["journal"][category]), *figures)
    if options.signals:
        print_header("Recall@10 that a signal adds", *names)
        for signal in SIGNALS:
            gains = (mean(results[name]["journal"]["all"]) - mean(results[name][signal]["all"]) for name in names)
            print_row(signal, *(f"{gain:+.3f}" for gain in gains))


if __name__ == "__main__":
    main()
