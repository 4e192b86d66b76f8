"""Times whole hook processes against `python -c "import sqlite3, json"`, taking turns so that all see the same load.

    python scripts/benchmarks/bench_hooks.py [EVENTS [RUNS]] [--against CHECKOUT] [--exchanges N] [--transcript MB]

--against also times the package in another checkout, such as the last release. Each package writes a journal of its
own from the same calls, since their file formats may differ. --exchanges adds that many captured exchanges to
each journal. --transcript also times the end of a turn whose transcript has that size: when one turn is new, and
when the hook has never seen the file.
"""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from common import ROOT, argument_parser, print_header, print_row

COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
CASES = {
    "nothing to do": {"hook_event_name": "PostToolUse", **COMMAND, "tool_input": {"command": "git status | head"}},
    "go-ahead": {"hook_event_name": "UserPromptSubmit", "prompt": "ok, continue"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Add a retry to the word7 word19 webhook handler"},
    "edit": {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}},
    "failed command": {"hook_event_name": "PostToolUseFailure", **COMMAND, "error": "KeyError: 'word7' in word19"},
    "passed command": {"hook_event_name": "PostToolUse", **COMMAND, "tool_input": {"command": "make docs"}},
    "stop": {"hook_event_name": "Stop", "last_assistant_message": "The retry is in."},
    "start": {"hook_event_name": "SessionStart", "source": "startup"},
}


def words(chance, count):
    return " ".join(f"word{int(chance.paretovariate(0.4)) % 5000}" for _ in range(count))


def write_past(path, folder, count):
    """Write conversations of ten turns, a minute apart, that end a day ago. Each turn edits and tests."""
    chance, start = random.Random(2), datetime.now(UTC) - timedelta(minutes=count + 1440)
    path.mkdir()
    for number in range(count):
        entries = [("user", words(chance, 20))]
        test = {"command": f"pytest tests/test_{words(chance, 1)}.py"}
        calls = [("Edit", {"file_path": f"{folder}/src/{words(chance, 1)}.py"}, "ok"), ("Bash", test, "3 passed")]
        calls[1:1] = [("Bash", test, f"Exit code 1\nKeyError: '{words(chance, 1)}'")] * (number % 3 == 0)
        for name, arguments, result in calls:
            entries.append(("assistant", [{"type": "tool_use", "id": "a", "name": name, "input": arguments}]))
            entries.append(
                ("user", [{"type": "tool_result", "tool_use_id": "a", "content": result, "is_error": "Exit" in result}])
            )
        entries.append(("assistant", words(chance, 100)))
        with (path / f"c{number // 10}.jsonl").open("a") as file:
            for place, (kind, said) in enumerate(entries):
                at = (start + timedelta(minutes=number, seconds=place)).isoformat()
                origin = {"sessionId": f"c{number // 10}", "cwd": folder, "gitBranch": "main", "timestamp": at}
                print(json.dumps({"type": kind, "uuid": at, "message": {"content": said}, **origin}), file=file)


def with_history():
    """Return a prompt that repeats much of the first exchange that `write_past` writes, and so recalls it."""
    return {**CASES["prompt"], "prompt": words(random.Random(2), 60), "session_id": "two"}


def transcript_turn(chance):
    """Return a turn of about 100 kB, as Claude Code writes it: a prompt, ten files read and an answer."""
    entries = [("user", words(chance, 20))]
    for call in map(str, range(10)):
        entries.append(("assistant", [{"type": "tool_use", "id": call, "name": "Read", "input": {}}]))
        entries.append(("user", [{"type": "tool_result", "tool_use_id": call, "content": "x = 1\n" * 1400}]))
    entries.append(("assistant", words(chance, 100)))
    lines = ({"type": kind, "uuid": str(chance.random()), "message": {"content": said}} for kind, said in entries)
    return "".join(json.dumps(line) + "\n" for line in lines)


def transcript_cases(path, megabytes):
    """Write a transcript, and return for each case a function that gives its next event."""
    chance, numbers = random.Random(3), itertools.count()
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(transcript_turn(chance))

    def stop(conversation, turns):
        with path.open("a") as file:
            file.writelines(transcript_turn(chance) for _ in range(turns))
        return {**CASES["stop"], "session_id": conversation, "transcript_path": str(path)}

    return {
        "stop, one new turn": lambda: stop("long", 1),
        "stop, unseen transcript": lambda: stop(f"new{next(numbers)}", 12),
    }


def seed_calls(count):
    chance = random.Random(1)
    calls = []
    for number in range(count):
        text = words(chance, 20)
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


def hook_timer(checkout, database, environment, calls, past):
    """Fill a journal with the checkout's package, and return a function that times its hook on an event."""
    run = partial(milliseconds, {**environment, "PYTHONPATH": str(checkout)})
    options = ["--db", str(database), "--project", "shop"]
    run(["-m", "journal", "-", *options], {"calls": calls})
    if any(past.iterdir()):
        run(["-m", "journal", "import", str(past), *options], {})
    return partial(run, ["-m", "journal", "hook", "claude", *options])


def timings(timers, next_event, runs):
    """Return each timer's times. A first round compiles the bytecode, and is not counted."""
    rounds = [[timer(event) for timer in timers] for event in (next_event() for _ in range(runs + 1))]
    return zip(*rounds[1:], strict=True)


def ratio(times, others):
    """Return the median of each round's ratio, since a machine's speed can change from one round to the next."""
    return median(time / other for time, other in zip(times, others, strict=True))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("events", nargs="?", type=int, default=5000)
    parser.add_argument("runs", nargs="?", type=int, default=21)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="a folder that holds another journal package")
    parser.add_argument("--exchanges", type=int, default=0, metavar="N")
    parser.add_argument("--transcript", type=int, default=0, metavar="MB")
    options = parser.parse_args()
    # Python would quietly fall back on an installed package.
    if options.against and not (options.against / "journal" / "__main__.py").is_file():
        parser.error(f"{options.against} holds no journal package")
    checkouts = [ROOT, options.against.resolve()] if options.against else [ROOT]
    with tempfile.TemporaryDirectory() as folder:
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
        # Inside .git, nothing shows as uncommitted. Bytecode goes there too, as a checkout may be read-only.
        hidden = Path(folder, ".git")
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPYCACHEPREFIX": str(hidden / "bytecode")}
        calls = seed_calls(options.events)
        timers = [partial(milliseconds, environment, ["-c", "import sqlite3, json"])]
        write_past(hidden / "past", os.path.realpath(folder), options.exchanges)
        timers += [
            hook_timer(path, hidden / f"{n}.db", environment, calls, hidden / "past")
            for n, path in enumerate(checkouts)
        ]
        comparison = ("other checkout", "journal / other") if options.against else ()
        print_header("Hook, p50 ms", "baseline", "journal", "ratio", *comparison)
        cases = {name: partial(dict, event, session_id="one") for name, event in CASES.items()}
        cases |= {"prompt with a history": with_history} if options.exchanges else {}
        cases |= transcript_cases(hidden / "transcript.jsonl", options.transcript) if options.transcript else {}
        for name, case in cases.items():
            baseline, ours, *others = timings(timers, lambda case=case: {**case(), "cwd": folder}, options.runs)
            compared = (cell for other in others for cell in (f"{median(other):.1f}", f"{ratio(ours, other):.2f}"))
            print_row(name, f"{median(baseline):.1f}", f"{median(ours):.1f}", f"{ratio(ours, baseline):.1f}", *compared)
        if errors := "".join(log.read_text() for log in hidden.glob("*-hooks.log")):
            sys.exit(errors)


if __name__ == "__main__":
    main()
