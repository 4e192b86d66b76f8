"""Times whole hook processes against `python -c "import sqlite3, json"`, taking turns so that all see the same load.

    python scripts/benchmarks/bench_hooks.py [EVENTS [RUNS]] [--against CHECKOUT]

--against also times the package in another checkout, such as the last release. Each package writes a journal of its
own from the same calls, since their file formats may differ.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from common import ROOT, argument_parser, print_header, print_row

COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
CASES = {
    "go-ahead": {"hook_event_name": "UserPromptSubmit", "prompt": "ok, continue"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Add a retry to the word7 word19 webhook handler"},
    "edit": {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}},
    "failed command": {"hook_event_name": "PostToolUseFailure", **COMMAND, "error": "KeyError: 'word7' in word19"},
    "passed command": {"hook_event_name": "PostToolUse", **COMMAND, "tool_input": {"command": "make docs"}},
    "stop": {"hook_event_name": "Stop", "last_assistant_message": "The retry is in."},
    "start": {"hook_event_name": "SessionStart", "source": "startup"},
}


def seed_calls(events):
    chance = random.Random(1)
    calls = []
    for number in range(events):
        text = " ".join(f"word{int(chance.paretovariate(0.4)) % 5000}" for _ in range(20))
        calls.append({"tool": "journal_log", "args": {"text": text, "type": "note" if number % 20 else "decision"}})
    for number in range(30):
        calls.append({"tool": "journal_learn", "args": {"text": f"word{3 * number} first", "when": f"word{number}"}})
    calls.append({"tool": "journal_log", "args": {"text": "word7 is done; next is word19", "type": "checkpoint"}})
    return calls


def milliseconds(environment, arguments, stdin):
    """Run Python with the arguments, and return how long it took."""
    start = time.perf_counter()
    command = [sys.executable, "-P", *arguments]
    subprocess.run(command, input=json.dumps(stdin).encode(), stdout=subprocess.DEVNULL, env=environment, check=True)
    return (time.perf_counter() - start) * 1000


def hook_timer(checkout, database, environment, calls):
    """Fill a journal with the checkout's package, and return a function that times its hook on an event."""
    run = partial(milliseconds, {**environment, "PYTHONPATH": str(checkout)})
    options = ["--db", str(database), "--project", "shop"]
    run(["-m", "journal", "-", *options], {"calls": calls})
    return partial(run, ["-m", "journal", "hook", "claude", *options])


def medians(timers, event, runs):
    """Return each timer's median. A first round compiles the bytecode, and is not counted."""
    rounds = [[timer(event) for timer in timers] for _ in range(runs + 1)]
    return map(statistics.median, zip(*rounds[1:], strict=True))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("events", nargs="?", type=int, default=5000)
    parser.add_argument("runs", nargs="?", type=int, default=21)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="a folder that holds another journal package")
    options = parser.parse_args()
    # Python would quietly fall back on an installed package.
    if options.against and not (options.against / "journal" / "__main__.py").is_file():
        parser.error(f"{options.against} holds no journal package")
    checkouts = [ROOT, options.against.resolve()] if options.against else [ROOT]
    with tempfile.TemporaryDirectory() as folder:
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run([*git, "init", "-q"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
        # Inside .git, nothing shows as uncommitted. Bytecode goes there too, as a checkout may be read-only.
        hidden = Path(folder, ".git")
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPYCACHEPREFIX": str(hidden / "bytecode")}
        calls = seed_calls(options.events)
        timers = [partial(milliseconds, environment, ["-c", "import sqlite3, json"])]
        timers += [hook_timer(path, hidden / f"{n}.db", environment, calls) for n, path in enumerate(checkouts)]
        comparison = ("other checkout", "journal / other") if options.against else ()
        print_header("Hook, p50 ms", "baseline", "journal", "ratio", *comparison)
        for name, event in CASES.items():
            baseline, ours, *others = medians(timers, {**event, "session_id": "one", "cwd": folder}, options.runs)
            compared = (cell for other in others for cell in (f"{other:.1f}", f"{ours / other:.2f}"))
            print_row(name, f"{baseline:.1f}", f"{ours:.1f}", f"{ours / baseline:.1f}", *compared)
        if errors := "".join(log.read_text() for log in hidden.glob("*-hooks.log")):
            sys.exit(errors)


if __name__ == "__main__":
    main()
