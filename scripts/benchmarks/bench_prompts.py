"""Measures whether a prompt brings back the history that settles it, and nothing when it has none.

    python scripts/benchmarks/bench_prompts.py RECALL_FOLDER [--tasks tuning|held-out] [--show]

RECALL_FOLDER has decisions.json.gz: `{tasks: [{id, prompt, file, conversation, commit, amended}], decoys}`. A journal
gets the decoys and half of the tasks, and every task's prompt goes to the prompt hook. Then the halves swap. That is
done with the tasks as conversations, as commits, and as two conversations of which the second overturns the first.
--tasks asks only the first half of the file's tasks, to tune on, or only the second.
"""

import gzip
import json
import os
import re
import tempfile
from collections import Counter
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

import common
from replay import run_journal

from journal.capture.recorder import Conversation, Recorder
from journal.context import Context
from journal.git import Commit
from journal.hosts import events
from journal.records import commits, exchanges
from journal.util import times

_SOURCES = ("conversations", "commits", "amended")


def store_conversation(ctx, name, turns, at):
    """Records the turns as a transcript would give them, and returns the refs of their exchanges."""
    with ctx.db.write():
        recorder = Recorder(ctx, Conversation(f"claude:{name}", os.getcwd()), "transcript")
        for number, turn in enumerate(turns):
            is_user = turn["role"] == "user"
            event = events.Prompt(turn["text"], f"{name} {number}") if is_user else events.Answer(turn["text"])
            recorder.record(event, at + number * 60 * times.SECOND)
        recorder.flush()
        return {exchange.record.ref for exchange in exchanges.of_conversation(ctx, f"claude:{name}", len(turns))}


def store_task(ctx, task, source, at):
    """Returns the refs of the task's history, and those of them that may come first."""
    if source == "commits":
        fields = {"hash": "0" * 40, "second": at // times.SECOND, "author": "dev", "message": task["commit"]}
        commit = commits.draft(ctx, Commit(**fields, is_merge=False, files=[task["file"]]))
        with ctx.db.write():
            commits.put(ctx, commit)
        return {commit.ref}, {commit.ref}
    parts = task["amended"] if source == "amended" and task.get("amended") else [task["conversation"]]
    stored = [
        store_conversation(ctx, f"{task['id']}-{place}", turns, at + place * 48 * times.HOUR)
        for place, turns in enumerate(parts)
    ]
    return set().union(*stored), stored[-1]


def build(database, data, stored, source):
    with closing(Context(database, project="bench")) as ctx:
        start = ctx.clock.now() - 2000 * times.HOUR
        for number, turns in enumerate(data["decoys"]):
            store_conversation(ctx, f"decoy-{number}", turns, start + number * 10 * times.HOUR)
        return {
            task["id"]: store_task(ctx, task, source, start + (number * 100 + 5) * times.HOUR)
            for number, task in enumerate(stored)
        }


def injection(database, task):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": task["id"], "prompt": task["prompt"]}
    printed = run_journal(["hook", "claude", "--db", database, "--project", "bench"], json.dumps(event))
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""


def measure(data, source, asked, is_shown):
    counts = Counter(found=0, first=0, clean=0, silent=0)
    for half in (0, 1):
        database = os.path.abspath(f"{source}-{half}.db")
        histories = build(database, data, data["tasks"][half::2], source)
        for task in (task for task in asked if source != "amended" or task.get("amended")):
            text = injection(database, task)
            refs = re.findall(r"(?m)^- (\S+)", text)
            if task["id"] in histories:
                own, latest = histories[task["id"]]
                counts.update(stored=1, found=not own.isdisjoint(refs), first=not latest.isdisjoint(refs[:1]))
                counts.update(clean=bool(refs) and own.issuperset(refs))
            else:
                counts.update(others=1, silent=not refs)
            if is_shown:
                print(f"\n{task['id']}, {'' if task['id'] in histories else 'not '}stored: {task['prompt']}\n{text}")
    stored = (f"{counts[key]} of {counts['stored']}" for key in ("found", "first", "clean"))
    common.print_row(source, *stored, f"{counts['silent']} of {counts['others']}")


def main():
    parser = common.argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", choices=("tuning", "held-out"), help="ask only this half")
    parser.add_argument("--show", action="store_true", help="print each injection")
    options = parser.parse_args()
    data = json.loads(gzip.decompress((options.folder / "decisions.json.gz").read_bytes()))
    tasks, middle = data["tasks"], len(data["tasks"]) // 2
    asked = {"tuning": tasks[:middle], "held-out": tasks[middle:], None: tasks}[options.tasks]
    common.print_header("History", "Got its own", "The latest word first", "And no other", "Without one, got nothing")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "JOURNAL_CAPTURE": "0"}
        with mock.patch.dict(os.environ, environment, clear=True):
            for source in _SOURCES:
                measure(data, source, asked, options.show)


if __name__ == "__main__":
    main()
