"""Does the default digest hold what an agent needs, and nothing outdated? Method and figures: docs/measurements.md.

python scripts/benchmarks/bench_resume.py [--sizes 100 5000 100000] [--seeds 3] [--crowded] [--show]
"""

import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from common import argument_parser, print_header, print_row

import journal

TARGET = 0.95
BUDGET = 6000
SESSION = "main-task"
EVENTS_IN_A_SIDE_SESSION = 200
PARTS = "cart checkout invoice search login session cache queue mailer export report webhook upload tax".split()
PIECES = "handler schema client worker parser index template migration fixture config".split()
VERBS = "split rename cache batch retry validate stream inline paginate compress".split()
REASONS = (
    *("it times out under load", "partners depend on the format", "it doubles memory use", "the tests become flaky"),
    *("it locks the table for minutes", "the old clients cannot parse it", "it hides errors from the caller"),
)

Call = dict[str, Any]


class History(NamedTuple):
    calls: list[Call]
    other_project: list[Call]
    needs: list[str]  # each must appear whole
    traps: list[str]  # none may appear


class Writer:
    """Makes up texts. Planted records and noise share one vocabulary, so only type and place tell them apart."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self._written = 0

    def task(self) -> str:
        self._written += 1
        verb, part, piece = (self.random.choice(words) for words in (VERBS, PARTS, PIECES))
        return f"{verb} the {part} {piece} (#{self._written})"

    def text(self, event_type: str) -> str:
        reason = self.random.choice(REASONS)
        if event_type == "decision":
            return f"We will {self.task()} rather than {self.task()}, because otherwise {reason}."
        if event_type == "failure":
            return f"Tried to {self.task()} and reverted it: {reason}."
        if event_type == "checkpoint":
            return f"Done: {self.task()}; {self.task()}. Next: {self.task()}, and then {self.task()}."
        return f"Looked at how to {self.task()}; {reason}."


def call(tool: str, label: str | None = None, **arguments: Any) -> Call:
    return {"tool": f"journal_{tool}", "args": arguments, **({"as": label} if label else {})}


def noise(writer: Writer, size: int, crowded: bool) -> list[Call]:
    """Return routine events: half in the main session, half in side sessions with their own decisions and failures."""
    routine = {"note": 90, "milestone": 3, "error": 5, "checkpoint": 2}
    deciding = {**routine, "decision": 2, "failure": 1}
    calls = []
    for index in range(size):
        in_main = writer.random.random() < 0.5
        mix = deciding if crowded or not in_main else routine
        (event_type,) = writer.random.choices(list(mix), list(mix.values()))
        session = SESSION if in_main else f"side-{index // (2 * EVENTS_IN_A_SIDE_SESSION)}"
        calls.append(call("log", text=writer.text(event_type), type=event_type, session=session))
    return calls


def history(size: int, seed: int, crowded: bool) -> History:
    writer = Writer(seed)
    needs, traps = [], []

    def event(event_type: str, planted: list[str], label: str | None = None, **more: Any) -> Call:
        planted.append(writer.text(event_type))
        return call("log", label, text=planted[-1], type=event_type, session=SESSION, **more)

    early = [event("decision", needs), event("decision", traps, "reversed"), event("checkpoint", traps)]
    scattered = [event("decision", needs) for _ in range(4)] + [event("failure", needs) for _ in range(4)]
    scattered.append(event("decision", needs, replaces={"$from": "reversed.ref"}))
    late = [event("checkpoint", needs), *(event("note", []) for _ in range(3)), event("note", needs)]
    middle = noise(writer, size - len(early + scattered + late), crowded)
    for planted in scattered:
        middle.insert(writer.random.randint(0, len(middle)), planted)
    events = early + middle + late
    start = datetime.now(UTC) - timedelta(days=30)
    for index, logged in enumerate(events):
        logged["args"]["at"] = (start + timedelta(days=30) * index / len(events)).isoformat()

    goal, upcoming, started, finished = f"Get ready to {writer.task()}", writer.task(), writer.task(), writer.task()
    todos = [
        call("todo", title=writer.task(), priority=writer.random.randint(0, 80), status=status)
        for status in writer.random.choices(("pending", "completed"), (1, 4), k=size // 20)
    ]
    todos += [call("todo", title=upcoming, priority=90), call("todo", title=started, claim=True)]
    todos.append(call("todo", title=finished, priority=100, status="completed"))
    background = [call("remember", key=f"fact-{index}", text=writer.text("note")) for index in range(size // 100)]
    background += [
        call("learn", text=writer.text("note"), when=f"you {writer.task()}") for _ in range(min(size // 50, 200))
    ]
    elsewhere = [event(event_type, traps) for event_type in ("decision", "failure", "checkpoint")]
    calls = [call("session", name=SESSION, goal=goal), *events, *todos, *background]
    return History(calls, elsewhere, [*needs, goal, upcoming, started], [*traps, finished])


def newest_events(made: History) -> str:
    """Return the baseline: the project's newest events, in the same number of characters."""
    texts = [logged["args"]["text"] for logged in made.calls if logged["tool"] == "journal_log"]
    return "\n".join(reversed(texts))[:BUDGET]


def digest_of(made: History) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "journal.db")
        journal.run({"calls": made.calls}, database=path, project="shop")
        journal.run({"calls": made.other_project}, database=path, project="blog")
        with journal.Journal(path, project="shop", folder=folder) as reopened:
            return str(reopened.resume()["text"])


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 5000, 100_000], help="events in a history")
    parser.add_argument("--seeds", type=int, default=3, help="histories of each size")
    parser.add_argument("--crowded", action="store_true", help="give the main session routine decisions too")
    parser.add_argument("--show", action="store_true", help="print each digest")
    options = parser.parse_args()
    print_header(
        "Events", "Digest: needs", "Digest: traps", "Newest events: needs", "Newest events: traps", "Longest digest"
    )
    passed = True
    for size in options.sizes:
        needs = traps = longest = 0
        held = [0, 0, 0, 0]
        for seed in range(options.seeds):
            made = history(size, seed, options.crowded)
            digest = digest_of(made)
            if options.show:
                print(digest, file=sys.stderr)
            counts = [
                sum(planted in text for planted in group)
                for text in (digest, newest_events(made))
                for group in (made.needs, made.traps)
            ]
            held = [before + count for before, count in zip(held, counts, strict=True)]
            needs, traps, longest = needs + len(made.needs), traps + len(made.traps), max(longest, len(digest))
        cells = [f"{count} of {total}" for count, total in zip(held, (needs, traps) * 2, strict=True)]
        print_row(f"{size:,}", *cells, f"{longest:,}")
        passed = passed and held[0] >= TARGET * needs and not held[1] and longest <= BUDGET
    return 0 if passed or options.crowded else 1


if __name__ == "__main__":
    sys.exit(main())
