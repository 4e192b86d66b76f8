"""Times every command, tool, hook and page on a year of work, through the interface that users call. Linux only.

    python scripts/benchmarks/bench_year.py FOLDER [--sizes 5000 50000] [--against CHECKOUT] [--only PATTERN]

FOLDER has a folder of gzipped transcripts for each project; year_data.py says how they become a year. --against also
times the package in another checkout, such as the last release, on the same transcripts. Each package backfills a
journal of its own. All journals take turns at each case, so that they meet the same noise.

Times are by the clock. Quick cases give the median of --runs, and long ones are run once. Memory is the peak of a
command and its children, without mapped pages.
"""

import compileall
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import median
from threading import Event, Thread
from time import perf_counter
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import year_data
from common import ROOT, argument_parser, print_header, print_row

QUESTIONS = (
    "why did we change how the checkpoint is stored",
    "what broke the integration tests",
    "how do we handle a push that is rejected",
    "which files define the report's layout",
    "what did I say about commit messages",
)
# In a case, {n} is the number of the run, {q} one of the questions, and {turn} an exchange's ref.
COMMANDS = (
    *("resume", "search {q}", "read {turn}", "read {conversation}", "list", "conversations", "continue --print"),
    *("why src/part4.ts", "recap", "review", "report -o {scratch}/report.html", "todo", "todo add task-{n}", "rule"),
    *("rule add 'Ask before deploy {n}' --command 'deploy {n}'", "log --type decision {q}", "session", "stats"),
    *("remember key-{n} value", "learn 'Advice {n}' --when {q}", "outcome success", "forget {turn}", "share"),
    *("forget --restore {turn}", "projects", "reflect", "backfill"),
)
TOOLS = {
    "journal_resume": {},
    "journal_search": {"query": "{q}"},
    "journal_read": {"ref": "{turn}"},
    "journal_list": {"kind": "event"},
    "journal_session": {"name": "work"},
    "journal_log": {"text": "{q} {n}", "type": "decision"},
    "journal_todo": {"title": "{q} {n}"},
    "journal_remember": {"key": "tool-{n}", "text": "{q}"},
    "journal_learn": {"text": "Try {n} first", "when": "{q}"},
    "journal_rule": {"text": "Ask before step {n}", "commands": ["step {n}"]},
    "journal_outcome": {"result": "success"},
    "journal_save": {"name": "notes-{n}", "text": "{q}"},
    "journal_forget": {"ref": "tool-{n}"},
}


def bash(event, command, **more):
    return {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}, **more}


def on_file(tool, path):
    return {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": {"file_path": path}}


HOOKS = {
    "start": {"hook_event_name": "SessionStart", "source": "startup", "session_id": "new-{n}"},
    "go-ahead": {"hook_event_name": "UserPromptSubmit", "prompt": "ok, continue"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "{q}?"},
    "before a command": bash("PreToolUse", "make docs"),
    "a guard stops a command": bash("PreToolUse", "npm publish", session_id="guarded-{n}"),
    "after a read": on_file("Read", "src/other.ts"),
    "after an edit": on_file("Edit", "src/other.ts"),
    "a command that only looked": bash("PostToolUse", "git status | head"),
    "a passed command": bash("PostToolUse", "make docs"),
    "a failed command": bash("PostToolUseFailure", "bun test", error="Exit code 1\nerror: Cannot find module 'zod'"),
    "stop": {"hook_event_name": "Stop", "last_assistant_message": "The retry is in, after {n} tries."},
}
TURNS = (20, 2000)
LONG_PAGES = {f"a conversation of {turns:,} turns": f"conversations?ref=claude:{turns}" for turns in TURNS}
OPENER = build_opener(ProxyHandler({}))
# Each is below the address that `journal ui` prints.
PAGES = {
    "Needs me": "",
    "conversations": "conversations",
    "an old conversation": "conversations?ref={conversation}",
    **LONG_PAGES,
    **{f"{sort}s": f"knowledge?sort={sort}" for sort in ("rule", "decision", "lesson")},
    "todos": "todos",
    "digest": "told",
    "why": "why?target=src/part4.ts",
    "search": "search?q={q}",
}
LONG = {
    "recap of the year": "recap --since 400d",
    "doctor": "doctor",
    "export": "export {scratch}/export.jsonl",
    "backup": "backup {scratch}/backup.db",
    "sync init": "sync init {scratch}/remote.git --conversations",
    "first sync, to send": "sync",
    "first sync, to take": "sync --db {scratch}/second.db",
    "sync with nothing new": "sync",
    "one purge": "forget --purge {turn} --yes",
}


class Setup:
    """One package with its own journal, on one size of the year."""

    def __init__(self, checkout, year, scratch):
        scratch.mkdir()
        self.scratch, self.year, self.names = scratch, year, {"scratch": scratch}
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "PYTHONPATH": str(checkout),
            "CLAUDE_CONFIG_DIR": str(year),
            "JOURNAL_DB": str(scratch / "journal.db"),
        }
        self.commands = set(re.findall(r"(?m)^  (\w+) ", self.output("--help")))
        self._servers = ExitStack()
        self._mcp, self._addresses = None, {}

    def close(self):
        self._servers.close()

    def start(self, line, **options):
        command = [sys.executable, "-P", "-m", "journal", *shlex.split(line)]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(command, cwd=self.year / "shop", env=self.environment, text=True, **streams)

    def output(self, line, stdin=""):
        return finish(self.start(line), stdin)

    def filled(self, case, run):
        values = self.names | {"n": run, "q": QUESTIONS[run % len(QUESTIONS)]}
        if isinstance(case, str):
            return case.format_map({name: shlex.quote(str(value)) for name, value in values.items()})
        return re.sub(r"\{(\w+)\}", lambda name: str(values[name[1]]), json.dumps(case))

    def add_written(self, calls):
        self.output("-", json.dumps({"calls": calls}))
        turn = json.loads(self.output("list event --type exchange --until 180d --json"))["results"][0]["ref"]
        self.names |= {"turn": turn, "conversation": turn}
        if "conversations" in self.commands:
            self.names["conversation"] = re.search(r"c-\w+", self.output("conversations --until 180d"))[0]

    def command(self, case, run):
        if case.split()[0] in self.commands and ("{conversation}" not in case or "conversations" in self.commands):
            return seconds(self.output, self.filled(case, run))

    def hook(self, event, run):
        (transcript := self.scratch / "live.jsonl").touch()
        usual = {"session_id": "one", "cwd": ".", "transcript_path": str(transcript), "tool_use_id": "call-{n}"}
        took = seconds(self.output, "hook claude", self.filled(usual | event, run))
        if errors := "".join(log.read_text() for log in self.scratch.glob("*-hooks.log")):
            sys.exit(errors)
        return took

    def tool(self, name, run):
        if not self._mcp:
            self._mcp = self._serve("serve")
            client = {"name": "bench", "version": "1"}
            self._ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=self._mcp.stdin, flush=True)
        return seconds(self._ask, "tools/call", {"name": name, "arguments": json.loads(self.filled(TOOLS[name], run))})

    def page(self, path, run):
        if "ui" not in self.commands:
            return None
        is_long = path in LONG_PAGES.values()
        if is_long not in self._addresses:
            options = self._long_journal() if is_long else ""
            self._addresses[is_long] = self._serve(f"ui --no-open {options}").stdout.readline().strip()
        values = {"conversation": self.names["conversation"], "q": quote(QUESTIONS[run % len(QUESTIONS)])}
        return seconds(fetch, self._addresses[is_long] + path.format_map(values))

    def _long_journal(self):
        """Put the long conversations in a journal apart, where they add to no other case. Return its options."""
        options = self.filled("--db {scratch}/long.db --project long", 0)
        for turns in TURNS:
            path = self.scratch / f"{turns}.jsonl"
            path.write_text("".join(f"{json.dumps(entry)}\n" for entry in long_conversation(turns)))
            self.output(f"import {shlex.quote(str(path))} {options}")
        return options

    def long(self, case):
        """Return a command's seconds and its peak memory in MB."""
        line = self.filled(case, 0)
        if case.startswith("sync init"):
            subprocess.run(["git", "init", "--quiet", "--bare", self.scratch / "remote.git"], check=True)
        elif case.startswith("sync --db"):
            self.output(self.filled(LONG["sync init"], 0) + line.removeprefix("sync"))
        start, ended, sizes = perf_counter(), Event(), [0]
        process = self.start(line)

        def watch():
            while not ended.wait(0.02):
                sizes.append(memory(process.pid))

        Thread(target=watch, daemon=True).start()
        finish(process)
        ended.set()
        return perf_counter() - start, max(sizes) / 1000

    def _serve(self, line):
        process = self._servers.enter_context(self.start(line, stderr=None))
        self._servers.callback(process.terminate)
        return process

    def _ask(self, method, params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self._mcp.stdin, flush=True)
        if (reply := json.loads(self._mcp.stdout.readline())).get("result", {"isError": True}).get("isError"):
            sys.exit(f"{params} failed: {reply}")


def finish(process, stdin=""):
    printed, errors = process.communicate(stdin)
    if process.returncode:
        sys.exit(f"{process.args} failed: {errors or printed}")
    return printed


def fetch(address):
    with OPENER.open(address) as response:
        return response.read()


def long_conversation(turns):
    """Yield the entries of a transcript of Claude Code."""
    for number in range(turns):
        at = f"{datetime(2026, 1, 1) + timedelta(minutes=number):%Y-%m-%dT%H:%M:%SZ}"
        call = {"type": "tool_use", "id": f"call-{number}", "name": "Bash", "input": {"command": "make"}}
        said = (
            ("user", f"Port module {number}"),
            ("assistant", [call]),
            ("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": ""}]),
            ("assistant", [{"type": "text", "text": "It is ported. " * 50}]),
        )
        for place, (role, content) in enumerate(said):
            ids = {"sessionId": str(turns), "uuid": f"{turns}-{number}-{place}"}
            yield {"type": role, "timestamp": at, "message": {"role": role, "content": content}, **ids}


def seconds(action, *arguments):
    start = perf_counter()
    action(*arguments)
    return perf_counter() - start


def memory(pid):
    """Return the kB of a Python process and of those that it started, but not git's."""
    with suppress(OSError, TypeError):  # it has just ended
        status, children = (Path(f"/proc/{pid}/{name}").read_text() for name in ("status", f"task/{pid}/children"))
        if "python" in status.partition("\n")[0]:
            return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) + sum(map(memory, children.split()))
    return 0


def parsing_seconds(folder):
    """Return how long `json.loads` takes on the lines of a folder's transcripts."""
    total = 0
    for path in folder.rglob("*.jsonl"):
        lines, start = path.read_bytes().splitlines(), perf_counter()
        for line in lines:
            with suppress(ValueError):
                json.loads(line)
        total += perf_counter() - start
    return total


def make_year(sources, size, folder):
    git = ["git", "-C", folder / "shop", "-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    (folder / "shop").mkdir(parents=True)
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=Start"], check=True)
    year_data.write_transcripts(sources, size, folder / "shop", folder / "projects" / "shop")


def print_case(name, ours, others, unit, *more):
    """Print a row, given this package's times for each size and the other's."""
    times = (f"{one * unit:,.{1 if one * unit < 100 else 0}f}" if one else "" for one in (*ours, *others))
    against = [f"{others[-1] / ours[-1]:.2f}" if others[-1] else ""] if others else []
    print_row(name, *times, f"{ours[-1] / ours[0]:.1f}", *against, *more)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000], help="in exchanges")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="a folder that holds another journal package")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", metavar="PATTERN", help="after the backfill, only the cases that match")
    options = parser.parse_args()
    # Python would quietly fall back on an installed package.
    if options.against and not (options.against / "journal" / "__main__.py").is_file():
        parser.error(f"{options.against} holds no journal package")
    sources, sizes, numbers = year_data.conversations(options.folder), options.sizes, count()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        top, setups = Path(temporary).resolve(), []
        for size in sizes:
            make_year(sources, size, top / str(size))
        for checkout in filter(None, (ROOT, options.against)):
            copy = top / f"package-{next(numbers)}"
            compileall.compile_dir(shutil.copytree(checkout / "journal", copy / "journal"), quiet=1)
            for size in sizes:
                setups.append(stack.enter_context(closing(Setup(copy, top / str(size), copy / str(size)))))
        columns = [f"{whose}{size:,}" for whose in ("", "other, ")[: 1 + bool(options.against)] for size in sizes]
        columns += ["growth", *["times quicker"] * bool(options.against)]

        def long(name, case):
            times, peaks = zip(*(setup.long(case) for setup in setups), strict=True)
            print_case(name, times[: len(sizes)], times[len(sizes) :], 1, f"{peaks[len(sizes) - 1]:.0f}")

        def quick(name, timer, case):
            if re.search(options.only, name):
                rounds = [[timer(setup, case, run) for setup in setups] for run in range(options.runs)]
                times = [median(each) if each[0] else None for each in zip(*rounds, strict=True)]
                print_case(name, times[: len(sizes)], times[len(sizes) :], 1000)

        print_header("Seconds", *columns, "peak MB")
        long("first backfill", "backfill")
        parsing = [parsing_seconds(top / str(size)) for size in sizes]
        print_case("`json.loads` on its lines", parsing, [None] * (len(setups) - len(sizes)), 1, "")
        for setup, size in zip(setups, sizes * 2, strict=False):
            setup.add_written(year_data.written_calls(sources, size))
        print_header("Milliseconds", *columns)
        for case in COMMANDS:
            quick(f"`{case}`", Setup.command, case)
        for name in TOOLS:
            quick(f"`{name}`", Setup.tool, name)
        for name, event in HOOKS.items():
            quick(f"hook: {name}", Setup.hook, event)
        for name, path in PAGES.items():
            quick(f"page: {name}", Setup.page, path)
        for setup in setups:
            setup.close()
        print_header("Seconds", *columns, "peak MB")
        for name, case in LONG.items():
            if re.search(options.only, name):
                long(name, case)
        print("\nMB:", *(f"{(setup.scratch / 'journal.db').stat().st_size / 1e6:,.0f}" for setup in setups))


if __name__ == "__main__":
    main()
