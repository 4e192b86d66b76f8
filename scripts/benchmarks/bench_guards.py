"""Measures guards: what the hooks around a tool call cost, and what guards match in real conversations.

    python scripts/benchmarks/bench_guards.py time [EVENTS [RUNS]]
    python scripts/benchmarks/bench_guards.py match TRANSCRIPTS [--show]

`time` gives whole processes' CPU time against `python -c "import sqlite3, json"`. One in 20 events is a decision.
`match` tries some guards on every shell command of the transcripts, beside a search for the same text, and checks the
count that `journal rule add` would give from what exchanges keep. --show prints where guard and search differ.
"""

import itertools
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import transcripts
from bench_hooks import seed_calls
from common import ROOT, argument_parser, print_header, print_row

from journal.shell.guards import guards_command

STARTS = ("git push", "git commit", "git stash", "git commit --amend", "git reset --hard", "rm -rf", "gh pr create")
# Each case's event, tool and argument.
CASES = {
    "before a command, no guard applies": ("PreToolUse", "Bash", "cd src && make check 2>&1 | tail"),
    "before an edit, no guard applies": ("PreToolUse", "Edit", "plain.py"),
    "a guard stops a command": ("PreToolUse", "Bash", "make && git push"),
    "after a read, nothing on the file": ("PostToolUse", "Read", "plain.py"),
    "after a read, a decision on the file": ("PostToolUse", "Read", "noted.py"),
}


def cpu_seconds(environment, arguments, stdin):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-P", *arguments]
    done = subprocess.run(command, input=json.dumps(stdin).encode(), capture_output=True, env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, bool(done.stdout)


def time_hooks(options):
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPATH": str(ROOT)}
        environment["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        journal = ["-m", "journal", "--db", f"{folder}/journal.db", "--project", "shop"]
        for name in ("plain.py", "noted.py"):
            Path(folder, name).touch()
        rules = [{"text": f"Ask before {start}", "commands": [start]} for start in STARTS]
        rules.append({"text": "Never edit vendored code", "paths": ["vendor/**", "*.lock"]})
        calls = [{"tool": "journal_rule", "args": rule} for rule in rules] + seed_calls(options.events)
        calls.append({"tool": "journal_log", "args": {"text": "Keep noted.py small", "type": "decision"}})
        cpu_seconds(environment, [*journal, "-"], {"calls": calls})
        print_header("Hook", "CPU time / baseline", "replies")
        contexts = map(str, itertools.count())
        for name, (event, tool, argument) in CASES.items():
            fields = {"hook_event_name": event, "cwd": folder, "tool_name": tool}
            fields["tool_input"] = {"command" if tool == "Bash" else "file_path": argument}
            ratios = []
            for _ in range(options.runs + 1):  # the first compiles the bytecode
                baseline, _ = cpu_seconds(environment, ["-c", "import sqlite3, json"], {})
                sent = {**fields, "session_id": next(contexts)}
                ours, replies = cpu_seconds(environment, [*journal, "hook", "claude"], sent)
                ratios.append(ours / baseline)
            print_row(name, f"{statistics.median(ratios[1:]):.2f}", "yes" if replies else "no")
        if errors := "".join(log.read_text() for log in Path(folder).glob("*-hooks.log")):
            sys.exit(errors)


def match(options):
    ran = []  # each command's conversation and its line
    for path in sorted(options.transcripts.glob("*/*.jsonl*")):
        conversation = transcripts.read(path.name.removesuffix(".gz"), transcripts.lines_of(path))
        for line in filter(None, map(transcripts.command_run, conversation.steps)):
            ran.append((conversation.id, line))
    print(f"{len(ran):,} commands in {len({each[0] for each in ran})} conversations")
    print_header("Guard", "commands matched", "guard alone", "search alone", "conversations stopped")
    for start in STARTS:
        rule, text = {"commands": [start]}, re.compile(rf"\b{re.escape(start)}\b")
        by_guard = {place for place, each in enumerate(ran) if guards_command(rule, each[1])}
        by_search = {place for place, each in enumerate(ran) if text.search(each[1])}
        stopped = {ran[place][0] for place in by_guard}
        print_row(start, *map(len, (by_guard, by_guard - by_search, by_search - by_guard, stopped)))
        for place in sorted(by_guard ^ by_search) if options.show else ():
            line = ran[place][1]
            around = max((found.start() if (found := text.search(line)) else line.find(start.split()[-1])) - 70, 0)
            print(f"    {'guard ' if place in by_guard else 'search'} {line[around : around + 120]!r}")


def main():
    parser = argument_parser(__doc__)
    actions = parser.add_subparsers(required=True)
    timing, matching = actions.add_parser("time"), actions.add_parser("match")
    timing.add_argument("events", nargs="?", type=int, default=5000)
    timing.add_argument("runs", nargs="?", type=int, default=15)
    timing.set_defaults(run=time_hooks)
    matching.add_argument("transcripts", type=Path, help="a folder with one folder of transcripts for each project")
    matching.add_argument("--show", action="store_true")
    matching.set_defaults(run=match)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
