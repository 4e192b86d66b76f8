"""Measures whether a search of real conversations finds an answer, and whether its excerpts show it.

FOLDER has a folder of transcripts for each project, and whole-turn-questions.json, which is {PROJECT: [{"question",
"answer"}]}. Each project is imported into a journal of its own. Two weeks after its last exchange, each question goes
unchanged through `search(question, limit=5)`. To measure another version, copy this folder into that version's
`scripts`.

"Record" counts an answer that stands in the whole text that `read` gives for a result, and "excerpt" one that stands in
a result's excerpt, without regard to case or spacing. "Characters" are those of a reply's excerpts, and "reply" those
of its whole JSON. A search's CPU time is the least of three runs.

A project's first, third and so on questions are for tuning. The others are held out, and their misses are never listed.

--commands instead draws 50 commands of each project with a fixed seed, and searches for a part of each: one to three of
its space-separated words, or any 8 to 24 of its characters. It counts a command that holds the part, in an excerpt.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from bench_conversations import TWO_WEEKS, holds, whole_text
from common import ROOT, argument_parser, print_header, print_row

from journal import Journal


@contextmanager
def imported(folder, scratch):
    """Yield the journal of a project's transcripts, which is made unless it is there."""
    database = scratch / f"{folder.name}.db"
    if not database.exists():
        command = [sys.executable, "-m", "journal", "import", folder, "--project", folder.name, "--db", database]
        environment = {"PATH": os.environ["PATH"], "HOME": str(scratch), "PYTHONPATH": str(ROOT)}
        subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)
    with Journal(database, project=folder.name, folder=scratch) as journal:
        last = journal.list("event", type="exchange", limit=1)["results"][0]["at"]
        with patch("time.time_ns", lambda: int(datetime.fromisoformat(last).timestamp()) * 10**9 + TWO_WEEKS):
            yield journal


def ask(journal, question, answer):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        reply = journal.search(question, limit=5)
        seconds.append(time.process_time() - start)
    excerpts, answer = [hit["excerpt"] for hit in reply["results"]], " ".join(answer.split())
    return {
        "record": holds((whole_text(journal, hit["ref"]) for hit in reply["results"]), answer),
        "excerpt": holds(excerpts, answer),
        "characters": sum(map(len, excerpts)),
        "reply": len(json.dumps(reply, ensure_ascii=False, separators=(",", ":"))),
        "ms": 1000 * min(seconds),
    }


def parts_of_commands(journal):
    """Yield the sort and the text of each part to search for."""
    turns = (turn for conversation in journal.conversations(limit=1000) for turn in conversation.exchanges)
    commands = sorted({step.text for turn in turns for step in turn.steps if step.kind == "run"})
    chance = random.Random(1)
    for command in chance.sample([one for one in commands if len(one) > 8], 50):
        line = command.partition("\n")[0]
        start = chance.randrange(len(line.split()))
        yield "whole words", " ".join(line.split(" ")[start : start + chance.randint(1, 3)]).strip()
        start = chance.randrange(max(len(line) - 8, 1))
        yield "any characters", line[start : start + chance.randint(8, 24)].strip()


def measure_commands(folder, scratch, projects):
    found = defaultdict(list)
    for project in projects:
        with imported(folder / project, scratch) as journal:
            for sort, part in parts_of_commands(journal):
                for speaker in ("command", None):
                    excerpts = "\n".join(
                        hit["excerpt"] for hit in journal.search(part, said_by=speaker, limit=5)["results"]
                    )
                    runs = re.findall(r"(?ms)^Ran, .*?(?=^(?:User|Agent|Edited|Subagent)\b|\Z)", excerpts)
                    found[sort, speaker].append(any(part.lower() in run.lower() for run in runs))
    print_header("Part", "said_by", "Number", "Found")
    for (sort, speaker), scores in found.items():
        print_row(sort, speaker or "", len(scores), sum(scores))


def print_group(name, scores):
    found = (sum(score[key] for score in scores) for key in ("record", "excerpt"))
    sizes = ([score[key] for score in scores] for key in ("characters", "reply"))
    print_row(
        name,
        len(scores),
        *(f"{count} ({count / len(scores):.0%})" for count in found),
        *(f"{median(each):.0f} / {max(each)}" for each in sizes),
        f"{mean(score['ms'] for score in scores):.1f}",
    )


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--keep", type=Path, metavar="OUT", help="keep the journals in this folder, or use those in it")
    parser.add_argument("--tuning", action="store_true", help="ask only the tuning questions, and list their misses")
    parser.add_argument("--commands", action="store_true", help="search for parts of commands instead")
    options = parser.parse_args()

    groups, misses = defaultdict(list), []
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := (options.keep or Path(temporary)).resolve()).mkdir(parents=True, exist_ok=True)
        projects = json.loads((options.folder / "whole-turn-questions.json").read_bytes())
        if options.commands:
            measure_commands(options.folder.resolve(), scratch, projects)
            return
        for project, questions in projects.items():
            with imported(options.folder.resolve() / project, scratch) as journal:
                for place, asked in list(enumerate(questions))[:: 2 if options.tuning else 1]:
                    score = ask(journal, asked["question"], asked["answer"])
                    groups["held out" if place % 2 else "tuning"].append(score)
                    if options.tuning and not score["excerpt"]:
                        missed = "excerpt" if score["record"] else "record"
                        misses.append(f"{missed} | {project} | {asked['question']} [{asked['answer']}]")
    print_header("Questions", "Number", "Record", "Excerpt", "Characters, median / most", "Reply", "CPU, ms")
    for name, scores in groups.items():
        print_group(name, scores)
    if not options.tuning:
        print_group("all", [score for scores in groups.values() for score in scores])
    print("", *sorted(misses), sep="\n")


if __name__ == "__main__":
    main()
