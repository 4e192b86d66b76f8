"""Measures whether a prompt brings back the history that settles it, and nothing when it has none.

    python scripts/benchmarks/bench_prompts.py RECALL_FOLDER [--shuffles N] [--show]

RECALL_FOLDER has decisions.json.gz: `{tasks: [{id, prompt, file, conversation, commit, amended}], decoys}`. A journal
gets the decoys and half of the tasks, and every task's prompt goes to the prompt hook. Then the halves swap. That is
done with the tasks as conversations, as commits, and as two conversations of which the second overturns the first.

One halving keeps some similar tasks apart by luck. So the tasks are also halved at random, and then stored all at
once and all but the one that is asked, which gives the most near misses.
"""

import gzip
import json
import os
import random
import re
import shutil
import tempfile
from collections import Counter
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import common
from replay import run_journal

from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.context import Context
from journal.conversations import store as conversations
from journal.git.history import Commit
from journal.hosts import events
from journal.records import commits
from journal.util import times

_SOURCES = ("conversations", "commits", "amended")
_SPAN = 2000 * times.HOUR


class Trial(NamedTuple):
    """One prompt sent to one journal."""

    task: str
    own: set[str]  # the refs of its history, if that is stored
    latest: set[str]
    given: list[str]


def store_conversation(ctx, name, turns, at):
    """Records the turns as a transcript would give them, and returns the refs of their exchanges."""
    with ctx.db.write():
        recorder = Recorder(ctx, Source(f"claude:{name}", ctx.checkout, OptOuts(ctx, name)), None, is_live=False)
        for number, turn in enumerate(turns):
            is_user = turn["role"] == "user"
            event = events.Prompt(turn["text"], f"{name} {number}") if is_user else events.Answer(turn["text"])
            recorder.record(event, at + number * 60 * times.SECOND)
        recorder.flush()
        return {exchange.record.ref for exchange in conversations.exchanges(ctx, f"claude:{name}", len(turns))}


def store_task(ctx, task, source, at):
    """Returns the refs of the task's history, and those of them that may come first."""
    if source == "commits":
        fields = {"hash": "0" * 40, "second": at // times.SECOND, "author": "dev", "message": task["commit"]}
        commit = commits.draft(
            ctx, Commit(**fields, written_author="dev", is_merge=False, is_cut=False, files=[task["file"]])
        )
        with ctx.db.write():
            commits.put(ctx, commit)
        return {commit.ref}, {commit.ref}
    parts = task["amended"] if source == "amended" and task.get("amended") else [task["conversation"]]
    stored = [
        store_conversation(ctx, f"{task['id']}-{place}", turns, at + place * 48 * times.HOUR)
        for place, turns in enumerate(parts)
    ]
    return set().union(*stored), stored[-1]


def store_decoys(database, decoys):
    with closing(Context(database, project="bench")) as ctx:
        start = ctx.clock.now() - _SPAN
        for number, turns in enumerate(decoys):
            store_conversation(ctx, f"decoy-{number}", turns, start + number * 10 * times.HOUR)


def splits(tasks, shuffles):
    """Returns each way to split the tasks, as pairs of those to store and those to ask."""
    shuffled = [random.Random(seed).sample(tasks, len(tasks)) for seed in range(shuffles)]
    all_but_one = [([other for other in tasks if other is not task], [task]) for task in tasks]
    return {
        "halves": [(tasks[half::2], tasks) for half in (0, 1)],
        "random halves": [(order[half::2], tasks) for order in shuffled for half in (0, 1)],
        "all, or all others": [(tasks, tasks), *all_but_one],
    }


def injection(database, task):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": task["id"], "prompt": task["prompt"]}
    printed = run_journal(["hook", "claude", "--db", database, "--project", "bench"], json.dumps(event))
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""


def trials(decoys, stored, asked, source, is_shown):
    with tempfile.TemporaryDirectory() as folder:
        database = shutil.copy(decoys, folder)
        with closing(Context(database, project="bench")) as ctx:
            start, step = ctx.clock.now() - _SPAN + 5 * times.HOUR, _SPAN // (2 * len(stored))
            histories = {
                task["id"]: store_task(ctx, task, source, start + number * step) for number, task in enumerate(stored)
            }
            for task in (task for task in asked if source != "amended" or task.get("amended")):
                own, latest = histories.get(task["id"], (set(), set()))
                text = injection(database, task)
                if is_shown:
                    print(f"\n{task['id']}, {'' if own else 'not '}stored: {task['prompt']}\n{text}")
                yield Trial(task["id"], own, latest, re.findall(r"(?m)^- (\S+)", text))


def outcomes(found):
    counts = Counter()
    for trial in found:
        if trial.own:
            counts.update(stored=1, found=not trial.own.isdisjoint(trial.given))
            counts.update(first=not trial.latest.isdisjoint(trial.given[:1]))
            counts.update(clean=bool(trial.given) and trial.own.issuperset(trial.given))
        else:
            counts.update(others=1, silent=not trial.given)
    stored = (f"{counts[key]:d} of {counts['stored']}" for key in ("found", "first", "clean"))
    return (*stored, f"{counts['silent']:d} of {counts['others']}")


def measure(data, options):
    decoys = os.path.abspath("decoys.db")
    store_decoys(decoys, data["decoys"])
    common.print_header(
        "History", "Stored", "Got its own", "The latest word first", "And no other", "Without one, got nothing"
    )
    for source in _SOURCES:
        for name, pairs in splits(data["tasks"], options.shuffles).items():
            is_shown = options.show and name == "halves"
            found = [trial for stored, asked in pairs for trial in trials(decoys, stored, asked, source, is_shown)]
            common.print_row(source, name, *outcomes(found))


def main():
    parser = common.argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffles", type=int, default=5, metavar="N", help="how many random halvings")
    parser.add_argument("--show", action="store_true", help="print each injection of the first halving")
    options = parser.parse_args()
    data = json.loads(gzip.decompress((options.folder / "decisions.json.gz").read_bytes()))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "JOURNAL_CAPTURE": "0"}
        with mock.patch.dict(os.environ, environment, clear=True):
            measure(data, options)


if __name__ == "__main__":
    main()
