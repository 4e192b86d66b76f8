"""Drives the real CLIs of the hosts with the journal set up. Not part of CI.

Usage: python scripts/check_hosts.py [--folder FOLDER] [TRIAL ...]

It needs Linux with `unshare`, npm with Node 22 or later, and a Python with the mcp extra. The CLIs are installed
into FOLDER (by default a temporary one) unless they are there already. Each then runs with a scratch home, a cleared
environment and no network. No model is called: the replies are scripted.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from host_trial import CLIS, ROOT, Trial, expect, failures, program_of, save
from scripted_model import codex_step, model, start_loopback

from journal import hosts

GOAL = "Let partners verify tokens"
PROMPT = "Add a retry to the webhook handler"
ANSWER = "The retry is in; the backoff is next."
RULE = "Never make the release marker by hand"
FAILING, FIX, GUARDED = "sh check.sh", "touch ready", "mktemp released.XXXX"
COMMANDS = (FAILING, FIX, FAILING, "rm ready", FAILING, GUARDED, GUARDED, "cat notes.txt")
DECISION = "The notes stay in plain text"
CHECK = "test -e ready || { echo 'error: the store is not ready; touch ready makes it' >&2; exit 3; }\n"
# These hosts do not wait for a server before their first request.
PAUSES = {"claude": [("Bash", {"command": "sleep 5"})], "codex": [codex_step("exec_command", {"cmd": "sleep 5"})]}
PLAN = "Use an outbox, since the gateway may time out"


def prepared(folder, host):
    """Return a trial whose project has a goal, a rule, a decision and a failing check."""
    trial = Trial(folder, host)
    save(trial.project / "check.sh", CHECK)
    save(trial.project / "notes.txt", "None yet.\n")
    trial.call("journal_session", name="auth", goal=GOAL)
    trial.call("journal_rule", text=RULE, commands=[GUARDED])
    trial.call("journal_log", text=DECISION, type="decision", files=["notes.txt"])
    return trial


def expect_turn(trial, requests, *, tools=True, reminder=True):
    """Check what the model was sent in the scripted turn, and what the journal kept of it."""
    sent = max(requests, key=len, default="")
    if tools:
        expect("the model is offered the server's tools", "journal_forget", sent)
    expect("it is sent the digest, once", "[1]", str([sent.count(GOAL)]))
    if reminder:
        expect("and the fix, when the error comes back", "failed this way before", sent)
    expect("a rule stops a command", RULE, sent.partition("This call was not run")[2][:400])
    expect("and its repeat runs", "[1]", str([len(list(trial.project.glob("released.*")))]))
    expect("reading a file brings its decision", DECISION, sent.rpartition("journal has this on")[2][:400])
    expect_kept(trial.conversations(), "the hooks")
    trial.journal("backfill")
    expect_kept(trial.conversations(), "a backfill after them")
    trial.journal("backfill", "--db", trial.home / "past.db")
    expect_kept(trial.conversations("past.db"), "a backfill alone")


def expect_kept(conversations, source):
    turns = [turn for _, exchanges in conversations for turn in exchanges]
    ran = [(step.text, step.passed) for turn in turns for step in turn.steps if step.kind == "run"]
    kept = [(turn.request, turn.answer, list(turn.files).count("retry.py")) for turn in turns]
    expect(f"{source}: one exchange, with its request, answer and edit", str([(PROMPT, ANSWER, 1)]), str(kept))
    expect(f"{source}: both failures, once each", "[2]", str([sum(passed is False for _, passed in ran)]))
    expect(f"{source}: the fix", FIX, str(ran))


def expect_both(trial, claim, wanted, describe):
    """Check a description of the conversations that the hooks kept, and of those that a backfill alone finds."""
    expect(claim, wanted, str(describe(trial.conversations())))
    trial.journal("backfill")
    expect("also after a backfill", wanted, str(describe(trial.conversations())))
    trial.journal("backfill", "--db", trial.home / "past.db")
    expect("also by a backfill alone", wanted, str(describe(trial.conversations("past.db"))))


def requests_in(conversations):
    return [[turn.request for turn in exchanges] for _, exchanges in conversations]


def plans_in(conversations):
    every = (step for _, exchanges in conversations for turn in exchanges for step in turn.steps)
    return [step.text.strip() for step in every if step.kind == "plan"]


def steps(shell_call, edit):
    first, *others = map(shell_call, COMMANDS)
    return [first, edit, *others]


def claude_turn(trial, *more_steps):
    edit = ("Write", {"file_path": str(trial.project / "retry.py"), "content": "retry = 3\n"})
    with model([*steps(lambda line: ("Bash", {"command": line}), edit), *more_steps], ANSWER) as (address, requests):
        trial.ask(PROMPT, address, "--allowedTools", "Bash,Write,Agent", "--permission-mode", "default")
        turn = list(requests)
        trial.ask("/compact", address, "--continue")
    expect("a compaction's summary is kept once", "[1]", str([len(trial.events("summary"))]))
    return turn


def expect_reach(trial):
    """Check that setup holds in a subfolder and a later worktree, and in no other repository."""
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.invalid")
    trial.run("git", "add", "-A")
    expect("git takes no path of this machine", "[]", f"[{trial.run('git', 'grep', '--cached', '-l', sys.executable)}]")
    trial.run("git", *identity, "commit", "-qm", "Start")
    trial.run("git", "worktree", "add", "-q", trial.home / "second")
    trial.run("git", "init", "-q", trial.home / "other")
    (trial.project / "src").mkdir()
    for name in ("shop/src", "second", "other"):
        prompt, is_set_up = f"What is in the folder {name}?", name != "other"
        with model(PAUSES.get(trial.host, ()), ANSWER) as (address, requests):
            trial.ask(prompt, address, folder=trial.home / name)
        sent = max(requests, key=len, default="")
        expect(f"it runs in {name}", prompt, sent)
        found = {
            "exchange": prompt in trial.journal("export"),
            "digest": GOAL in sent,
            "server": "Your project memory" in sent or "journal_forget" in sent,
            "word from doctor that it is connected": f'"{trial.host}"'
            in trial.journal("doctor", "--json", folder=trial.home / name),
        }
        for what, is_there in found.items():
            expect(f"{name} has {'the' if is_set_up else 'no'} {what}", str(is_set_up), str(is_there))
    trial.journal("backfill", "--db", trial.home / "past.db")
    past = str(requests_in(trial.conversations("past.db")))
    expect("a backfill takes the project's own", "['second', 'shop/src']", str(re.findall(r"folder (\S+)\?", past)))


def check_claude(trial):
    trial.setup("--user")
    expect("it accepts the server", "User config", trial.cli("mcp", "get", "journal"))
    trial.setup("--user", "--remove")
    trial.setup()
    subagent = ("Agent", {"description": "Look", "prompt": "Look around", "run_in_background": False})
    requests = claude_turn(trial, subagent)
    expect_turn(trial, requests)
    to_subagent = [sent for sent in requests if "Look around" in sent and PROMPT not in sent]
    expect("a subagent is sent the rules", RULE, "".join(to_subagent))
    expect("a subagent's report is kept once", "[1]", str([len(trial.events("subagent"))]))
    expect_reach(trial)


def say(terminal, trial, *keys):
    """Press the keys, and wait until the hooks have kept one more answer."""

    def answered():
        return {turn.ref for _, exchanges in trial.conversations() for turn in exchanges if turn.answer}

    before = answered()
    terminal.press(*keys)
    has_come = terminal.wait(lambda: answered() - before)
    expect(f"it answers {keys}", "yes", "yes" if has_come else terminal.shown)
    terminal.wait(lambda: False, 1)


def check_claude_terminal(trial):
    """Plan mode, a rewind and /goal, which only a person at a terminal has."""
    trial.setup()

    def write_plan(request):
        name = re.search(r"\.claude/plans/[\w-]+\.md", request)[0]
        return "Write", {"file_path": str(trial.home / name), "content": PLAN}

    with (
        model([write_plan, ("ExitPlanMode", {})], ANSWER) as (address, _),
        trial.served(address),
        trial.terminal(trial.program, PROMPT, "--permission-mode", "plan") as terminal,
    ):
        terminal.wait("Would you like to proceed")
        say(terminal, trial, "\r")
        say(terminal, trial, "Use MongoDB", "\r")
        terminal.press("/rewind", "\r")
        terminal.wait("Rewind")
        say(terminal, trial, "\x1b[A", "\r", "\r", "\x15", "Use SQLite", "\r")
        say(terminal, trial, "/goal make it fast", "\r")
    expect_terminal(trial, "/goal make it fast")


def expect_terminal(trial, *later):
    expect_both(trial, "the plan is kept once", str([PLAN]), plans_in)
    expect_both(trial, "the turn that was taken back is gone", str([[PROMPT, "Use SQLite", *later]]), requests_in)


def install_plugin(trial):
    # Claude Code keeps a plugin's commands off the PATH if their folder's name has a quote.
    clone = Path(tempfile.mkdtemp(dir=trial.home.parent, prefix="a clone "))
    for name in (".claude-plugin", "bin", "journal", "plugin"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for manifest in ("marketplace.json", "plugin.json"):
        validated = trial.cli("plugin", "validate", "--strict", clone / ".claude-plugin" / manifest)
        expect(f"{manifest} is valid", "Validation passed", validated)
    expect("the marketplace is added", "Successfully", trial.cli("plugin", "marketplace", "add", clone))
    expect("the plugin is installed", "Successfully", trial.cli("plugin", "install", "journal@journal"))


def check_plugin(trial):
    """The plugin alone, on a Python with no packages."""
    install_plugin(trial)
    trial.run(sys.executable, "-m", "venv", "--without-pip", trial.home / "bare")
    trial.environment["JOURNAL_PYTHON"] = str(trial.home / "bare/bin/python")
    requests = claude_turn(trial, ("Bash", {"command": "journal log --type decision Retry three times"}))
    expect_turn(trial, requests, tools=False)
    expect("the model is offered the skill", "journal:journal", requests[0])
    expect("and can run the command", "Retry three times", str(trial.events("decision")))
    logs = "".join(file.read_text() for file in trial.home.glob(".cache/*/*/mcp-logs-*/*"))
    expect("the server does not fail", "Successfully connected", logs)

    def as_told(request):
        """Run the command that the plugin's text names."""
        line = re.search(r"Run `([^`]* reflect [^`]*)`", request)[1]
        return "Bash", {"command": json.loads(f'"{line}"')}

    with model([as_told], ANSWER) as (address, requests):
        trial.ask("/journal:reflect --all", address, "--allowedTools", "Bash")
    reflection = max(requests, key=len).partition("# Reflect: propose rules")[2]
    expect("/journal:reflect gives the model what the user said", PROMPT, reflection)


def check_plugin_and_setup(trial):
    """Every event arrives twice. The server is the plugin's, on a Python with the extra."""
    install_plugin(trial)
    trial.environment["JOURNAL_PYTHON"] = sys.executable
    trial.setup()
    trial.cli("mcp", "remove", "journal", "--scope", "local")
    expect_turn(trial, claude_turn(trial))
    expect("doctor names the two", "doubled", trial.journal("doctor"))


def check_gemini(trial):
    for scope in (["--user"], []):
        trial.setup(*scope)
        expect("it connects to the server", "- Connected", trial.cli("mcp", "list"))
        if scope:
            trial.setup("--user", "--remove")
    edit = ("write_file", {"file_path": "retry.py", "content": "retry = 3\n"})
    with model(steps(lambda line: ("run_shell_command", {"command": line}), edit), ANSWER) as (address, requests):
        trial.ask(PROMPT, address, "--allowed-tools", "run_shell_command,write_file")
    expect("a run with -p is a script's", "[True]", str([one.is_one_shot for one, _ in trial.conversations()]))
    expect_turn(trial, requests, tools=False)
    expect_reach(trial)


def check_gemini_terminal(trial):
    """Plan mode and a rewind."""
    trial.setup()
    calls = [
        ("write_file", {"file_path": "retry.md", "content": PLAN}),
        ("exit_plan_mode", {"plan_filename": "retry.md"}),
    ]
    with (
        model(calls, ANSWER) as (address, _),
        trial.served(address),
        trial.terminal(trial.program, "--approval-mode", "plan", "-i", PROMPT) as terminal,
    ):
        terminal.wait("Ready to start implementation")
        say(terminal, trial, "\r")
        say(terminal, trial, "Use MongoDB", "\r")
        terminal.press("/rewind", "\r")
        terminal.wait("Stay at current position")
        say(terminal, trial, "\x1b[A", "\r", "\r", "", "\x15", "Use SQLite", "\r")
    expect("it is a person's", "[False]", str([one.is_one_shot for one, _ in trial.conversations()]))
    expect_terminal(trial)


def check_codex(trial):
    trial.setup()
    edit = codex_step("apply_patch", "*** Begin Patch\n*** Add File: retry.py\n+retry = 3\n*** End Patch\n")
    requests = codex_turn(trial, steps(lambda line: codex_step("exec_command", {"cmd": line}), edit))
    expect("it accepts the server", "--project-list", trial.cli("mcp", "list", "--json"))
    expect("the model sees what matters of the instructions", "journal_rule for standing orders.", requests[-1])
    expect_turn(trial, requests, tools=False, reminder=False)
    # Only its transcript has exit statuses, and that is read when the turn ends.
    requests = codex_turn(trial, [codex_step("exec_command", {"cmd": FAILING})])
    expect("the fix is sent in a later turn", "failed this way before", requests[-1])
    (trial.home / "elsewhere").mkdir()
    elsewhere = [
        codex_step("exec_command", {"cmd": line, "workdir": f"{trial.home}/elsewhere"}) for line in (GUARDED, FIX)
    ]
    expect("a rule stops a command in another folder", "This call was not run", codex_turn(trial, elsewhere)[-1])
    expect("which becomes no project", "[False]", str(["elsewhere" in trial.journal("projects")]))
    expect_reach(trial)


def check_codex_plain_calls(trial):
    """The one model of Codex's that calls its tools without a script."""
    trial.setup()
    edit = ("apply_patch", "*** Begin Patch\n*** Add File: retry.py\n+retry = 3\n*** End Patch\n")
    requests = codex_turn(trial, steps(lambda line: ("exec_command", {"cmd": line}), edit), "--model", "gpt-5.5")
    expect_turn(trial, requests, tools=False, reminder=False)


def codex_turn(trial, calls, *more):
    with model(calls, ANSWER) as (address, requests):
        trial.ask(PROMPT, address, *more)
    return requests


def check_codex_terminal(trial):
    """Plan mode, an edited prompt and /goal."""
    trial.setup()
    with (
        model([f"<proposed_plan>\n{PLAN}\n</proposed_plan>"], ANSWER) as (address, _),
        trial.served(address),
        trial.terminal(trial.program) as terminal,
    ):
        terminal.wait(lambda: terminal.press("\x1b[Z") or terminal.wait("Plan mode", 3))
        say(terminal, trial, PROMPT, "\r")
        say(terminal, trial, "\x1b", "\x1b[Z", "Use MongoDB", "\r")
        terminal.press("\x1b", "\x1b", "\r")
        terminal.wait(lambda: False, 3)
        say(terminal, trial, "\x15", "Use SQLite", "\r")
        say(terminal, trial, "/goal make it fast", "\r")
        terminal.press("/goal clear", "\r", "")
    expect_terminal(trial, "/goal make it fast")


def check_continue(trial):
    """A conversation that began in Claude Code goes on there, and then in Codex."""
    (trial.home / "bin").mkdir()
    for name in ("claude", "codex"):
        (trial.home / "bin" / name).symlink_to(program_of(trial.folder, name))
        trial.setup(host=name)
    command = (sys.executable, "-m", "journal", "continue")
    with model([], ANSWER) as (address, requests), trial.served(address):
        with trial.terminal("claude", PROMPT) as terminal:
            say(terminal, trial)
        with trial.terminal(*command) as terminal:
            terminal.wait("the backoff is next")
            say(terminal, trial, "", "", "Add the backoff", "\r")
    earlier = [one for one in json.loads(max(requests, key=len))["messages"] if one["role"] == "assistant"]
    expect("Claude Code's model gets the earlier turn", ANSWER, str(earlier))
    expect("and it stays one conversation", str([[PROMPT, "Add the backoff"]]), str(requests_in(trial.conversations())))
    ((first, _),) = trial.conversations()
    with (
        model([], "It stands at the backoff.") as (address, requests),
        trial.served(address, "codex"),
        trial.terminal(*command, "--with", "codex") as terminal,
    ):
        say(terminal, trial)
    told = max(requests, key=len, default="").partition(f"Conversation {first.ref}")[2]
    for what in (PROMPT, "Add the backoff", ANSWER):
        expect(f"Codex's model is told: {what}", what, told)
    wanted = [[f"Continue conversation {first.ref}."], [PROMPT, "Add the backoff"]]
    expect_both(trial, "the digest is not kept as the user's words", str(wanted), requests_in)


def expect_words(trial):
    """Check the commands of `journal continue` against the host's own help."""
    host, shown = hosts.get(trial.host), trial.cli("--help")
    for words in (host.start_words, host.resume_words):
        pattern = rf"\s{re.escape(words[1].removesuffix('={}'))}[\s,=[]" if words[1] != "{}" else r"(?i)\[prompt\]"
        expect(f"its help has {' '.join(words)}", "True", str(bool(re.search(pattern, shown))))


def copilot_turn(trial, *, tools=True):
    edit = ("create", {"path": str(trial.project / "retry.py"), "file_text": "retry = 3\n"})
    calls = steps(lambda line: ("bash", {"command": line, "description": "Run"}), edit)
    with model(calls, ANSWER) as (address, requests):
        trial.ask(PROMPT, address)
    expect_turn(trial, requests, tools=tools)


def check_copilot(trial):
    trial.setup()
    copilot_turn(trial)
    expect_reach(trial)


def check_copilot_by_claude(trial):
    """Copilot runs the hooks that were set up for Claude Code."""
    trial.setup(host="claude")
    copilot_turn(trial, tools=False)


def check_copilot_twice(trial):
    """It runs those and its own."""
    trial.setup("--user")
    trial.setup(host="claude")
    copilot_turn(trial)


def check_opencode(trial):
    trial.setup()
    edit = ("write", {"filePath": str(trial.project / "retry.py"), "content": "retry = 3\n"})
    calls = steps(lambda line: ("bash", {"command": line, "description": "Run"}), edit)
    plan = ("todowrite", {"todos": [{"content": PLAN, "status": "pending", "priority": "high"}]})
    with model([plan, *calls], ANSWER) as (address, requests):
        trial.ask(PROMPT, address)
    expect("the plan is kept", PLAN, str(trial.events("plan")))
    expect_turn(trial, requests)
    roles = [[message["role"] for message in json.loads(sent)["messages"]] for sent in requests]
    expect("each request has one system message", "{1}", str({one.count("system") for one in roles}))
    for_title = [sent for sent in requests if "title generator" in sent]
    expect("the request for a title has no digest", "[False]", str([GOAL in sent for sent in for_title]))
    expect_reach(trial)


def check_opencode_terminal(trial):
    """A turn that /undo takes back."""
    trial.setup()
    with (
        model([], ANSWER) as (address, _),
        trial.served(address),
        trial.terminal(trial.program, "--prompt", PROMPT) as terminal,
    ):
        say(terminal, trial)
        say(terminal, trial, "Use MongoDB", "\r")
        say(terminal, trial, "/undo", "\r", "", "", "\x15", "Use SQLite", "\r")
    expect_both(trial, "the turn that was taken back is gone", str([[PROMPT, "Use SQLite"]]), requests_in)


def check_rules(trial):
    """A correction becomes a proposal, is accepted, stops the next conversation's call, and is silent once met."""
    correction, rule = "No! Run the checks before you publish anything.", "Run the checks before publishing"
    publish = ("Bash", {"command": "mktemp published.XXXX"})
    launcher = trial.home / "bin/journal"
    save(launcher, f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" -m journal "$@"\n')
    launcher.chmod(0o755)
    save(trial.project / ".gitignore", "published.*\n")  # or publishing would be an edit
    trial.setup()

    def turn(prompt, steps, *more):
        """Return the last request to the model, what the host printed for its user, and how often it has published."""
        with model(steps, ANSWER) as (address, requests):
            allowed = ("--allowedTools", "Bash,Write,mcp__journal__journal_rule")
            shown = trial.ask(prompt, address, *more, "--output-format", "stream-json", "--verbose", *allowed)
        return max(requests, key=len), shown, f"[{len(list(trial.project.glob('published.*')))}]"

    def propose(request):
        cited = re.findall(rf'(e-\w+)[^"]*"{correction}', str(request))[:1]
        guard = {"commands": [publish[1]["command"]], "requires": [FAILING]}
        return "mcp__journal__journal_rule", {"text": rule, **guard, "evidence": cited}

    turn("Publish the shop", [publish])
    turn(correction, [], "--continue")
    _, shown, _ = turn("Reflect on our work", [("Bash", {"command": "journal reflect"}), propose])
    expect("the user is told of the proposal", "The agent proposed a rule", shown)
    review = trial.journal("review")
    expect("review quotes the correction", correction, review)
    expect("and tries the guard on the past", "would have fired in 1 of 2", review)
    sent, _, count = turn("Publish it again", [publish])
    expect("a proposal neither instructs nor stops", "[2] False", f"{count} {rule in sent}")
    expect("it is accepted", "r-", trial.journal("rule", "accept", *re.findall(r"rule accept (r-\w+)", review)))

    edit = ("Write", {"file_path": str(trial.project / "retry.py"), "content": "retry = 3\n"})
    sent, shown, count = turn("Add a retry and publish", [edit, publish, ("Bash", {"command": FAILING}), publish])
    expect("the next conversation's calls are stopped", "[2]", count)
    expect("the model is told what to run", FAILING, sent.partition("This call was not run")[2][:400])
    expect("and that it failed", "it failed when it last ran", sent)
    expect("the user is told of the stop", "The journal stopped a call", shown)
    sent, _, count = turn("Mend it and publish", [("Bash", {"command": f"{FIX} && {FAILING}"}), publish])
    expect("once it has passed, the guard is silent", "[3] False", f"{count} {'was not run' in sent}")
    sent, _, count = turn("Publish once more", [publish])
    expect("in a later conversation too", "[4] False", f"{count} {'was not run' in sent}")
    expect("stats says what the rule did", "stopped 2 calls, kept 2 times", trial.journal("stats"))


TRIALS = {
    "rules": ("claude", check_rules),
    "claude": ("claude", check_claude),
    "claude-terminal": ("claude", check_claude_terminal),
    "plugin": ("claude", check_plugin),
    "plugin-and-setup": ("claude", check_plugin_and_setup),
    "codex": ("codex", check_codex),
    "codex-plain-calls": ("codex", check_codex_plain_calls),
    "codex-terminal": ("codex", check_codex_terminal),
    "continue": ("claude", check_continue),
    "gemini": ("gemini", check_gemini),
    "gemini-terminal": ("gemini", check_gemini_terminal),
    "copilot": ("copilot", check_copilot),
    "copilot-by-claude": ("copilot", check_copilot_by_claude),
    "copilot-twice": ("copilot", check_copilot_twice),
    "opencode": ("opencode", check_opencode),
    "opencode-terminal": ("opencode", check_opencode_terminal),
}


def check(folder, names):
    start_loopback()
    for name in names:
        host, checks = TRIALS[name]
        trial = prepared(folder, host)
        print(f"\n{name}: {trial.cli('--version').splitlines()[0]}")
        if name == host:
            expect_words(trial)
        checks(trial)
        traces = [file.read_text() for file in trial.home.rglob("*-hooks.log")]
        expect("no hook left an error", "[]", str(traces)[:500])
    return 1 if failures else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"{', '.join(TRIALS)} (default: all)")
    parser.add_argument("--folder", type=Path, help="where the CLIs are kept")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.trials or list(TRIALS)
    if unknown := set(names) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")
    if options.offline:
        return check(options.folder, names)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        for host in {TRIALS[name][0] for name in names} | ({"codex"} if "continue" in names else set()):
            if not (folder / host / "node_modules").exists():
                flags = ("--prefix", folder / host, "--ignore-scripts", "--no-audit", "--no-fund")
                subprocess.run(["npm", "install", *flags, CLIS[host][0]], check=True)
        # With processes of its own too, so that a daemon that a host leaves ends with the run.
        offline = [
            "unshare",
            "-rnpf",
            "--mount-proc",
            sys.executable,
            __file__,
            "--offline",
            "--folder",
            folder,
            *names,
        ]
        return subprocess.run(offline).returncode


if __name__ == "__main__":
    sys.exit(main())
