"""Drives the real CLIs of the hosts through a whole turn each, with the journal set up. Not part of CI.

Usage: python scripts/check_hosts.py [--folder FOLDER] [TRIAL ...]

It needs Linux with `unshare`, npm with Node 22 or later, and a Python with the mcp extra. The CLIs are installed
into FOLDER (by default a temporary one) unless they are there already. Each then runs with a scratch home, a cleared
environment and no network. No model is called: the replies are scripted.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from scripted_model import gemini_replies, model, start_loopback

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from journal import Journal

ROOT = Path(__file__).resolve().parent.parent
# Each host's package, and its program under node_modules. Install scripts, which would link some of them, are not run.
CLIS = {
    "claude": ("@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*/claude"),
    "codex": ("@openai/codex", ".bin/codex"),
    "gemini": ("@google/gemini-cli", ".bin/gemini"),
    "copilot": ("@github/copilot", "@github/copilot-linux-*/copilot"),
    "opencode": ("opencode-ai", "opencode-linux-*/bin/opencode"),
}
GOAL = "Let partners verify tokens"
PROMPT = "Add a retry to the webhook handler"
ANSWER = "The retry is in; the backoff is next."
RULE = "Never make the release marker by hand"
FAILING, FIX, GUARDED = "sh check.sh", "touch ready", "mktemp released.XXXX"
COMMANDS = (FAILING, FIX, FAILING, "rm ready", FAILING, GUARDED, GUARDED, "cat notes.txt")
DECISION = "The notes stay in plain text"
CHECK = "test -e ready || { echo 'error: the fixture store is not ready' >&2; exit 3; }\n"
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "COPILOT_OFFLINE": "true",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "npm_config_offline": "true",
}
failures = []


def expect(claim, wanted, found):
    passed = wanted in found
    print(f"{'ok  ' if passed else 'FAIL'} {claim}", flush=True)
    if not passed:
        failures.append(claim)
        print(f"     no {wanted!r} in: {found[-1500:]}")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Trial:
    """A scratch home, project and journal, with names that need quoting."""

    def __init__(self, folder, host):
        self.host = host
        self.program = min((folder / host / "node_modules").glob(CLIS[host][1]), key=lambda path: len(str(path)))
        self.home = Path(tempfile.mkdtemp(dir=folder, prefix=f"{host} it's "))
        self.project = self.home / "shop"
        save(self.project / "check.sh", CHECK)
        path = os.pathsep.join([os.path.dirname(shutil.which("node")), "/usr/bin", "/bin"])
        self.environment = {"HOME": str(self.home), "PATH": path, **QUIET}
        self.run("git", "init", "-q")
        self.call("journal_session", name="auth", goal=GOAL)
        self.call("journal_rule", text=RULE, commands=[GUARDED])
        save(self.project / "notes.txt", "None yet.\n")
        self.call("journal_log", text=DECISION, type="decision", files=["notes.txt"])

    def run(self, *command, stdin="", folder=None, **variables):
        folder = folder or self.project
        environment = {**self.environment, "PWD": str(folder), **variables}
        done = subprocess.run(
            command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, timeout=300
        )
        return done.stdout + done.stderr

    def cli(self, *arguments, **variables):
        return self.run(self.program, *arguments, **variables)

    def journal(self, *arguments, stdin=""):
        return self.run(sys.executable, "-m", "journal", *arguments, stdin=stdin, PYTHONPATH=str(ROOT))

    def call(self, tool, **arguments):
        return self.journal("-", stdin=json.dumps({"tool": tool, "args": arguments}))

    def setup(self, *arguments, host=None):
        wanted, host = '"removed"' if "--remove" in arguments else '"written"', host or self.host
        printed = self.journal("setup", host, "--json", *arguments)
        expect(" ".join(["journal setup", host, *arguments]), wanted, "" if "left_alone" in printed else printed)

    def events(self, event_type):
        return json.loads(self.call("journal_list", kind="event", type=event_type))["results"][0]["results"]

    def expect_turn(self, requests, *, tools=True, reminder=True):
        """Check what the model was sent in the scripted turn, and what the journal kept of it."""
        sent = max(requests, key=len, default="")
        if tools:
            expect("the model is offered the server's tools", "journal_forget", sent)
        expect("it is sent the digest, once", "[1]", str([sent.count(GOAL)]))
        if reminder:
            expect("and the fix, when the error comes back", "failed this way before", sent)
        expect("a rule stops a command", RULE, sent.partition("This call was not run")[2][:400])
        expect("and its repeat runs", "[1]", str([len(list(self.project.glob("released.*")))]))
        expect("reading a file brings its decision", DECISION, sent.rpartition("journal has this on")[2][:400])
        exchanges = self.events("exchange")
        expect("the exchange is kept once", "[1]", str([len(exchanges)]))
        kept = "".join(self.call("journal_read", ref=exchange["ref"]) for exchange in exchanges)
        for what, wanted in (("request", PROMPT), ("answer", ANSWER), ("edit", "retry.py")):
            expect(f"with the {what}", wanted, kept)
        with Journal(self.home / ".local/share/journal/journal.db", folder=self.project, read_only=True) as journal:
            (turn,) = journal.conversations()[0].exchanges
        ran = [(step.text, step.passed) for step in turn.steps if step.kind == "run"]
        expect("both failures are kept, once each", "[2]", str([sum(passed is False for _, passed in ran)]))
        expect("and so is the fix", FIX, str(ran))


def steps(shell_call, edit):
    first, *others = map(shell_call, COMMANDS)
    return [first, edit, *others]


def claude_turn(trial, *more_steps):
    edit = ("Write", {"file_path": str(trial.project / "retry.py"), "content": "retry = 3\n"})
    with model([*steps(lambda line: ("Bash", {"command": line}), edit), *more_steps], ANSWER) as (address, requests):
        variables = {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "unused"}
        trial.cli("-p", PROMPT, "--allowedTools", "Bash,Write,Agent", "--permission-mode", "default", **variables)
        turn = list(requests)
        trial.cli("-p", "--continue", "/compact", **variables)
    expect("a compaction's summary is kept once", "[1]", str([len(trial.events("summary"))]))
    return turn


def expect_reach(trial, ask, *, sees_requests=True):
    """Check that setup holds in a subfolder and a later worktree, and in no other repository.

    `ask` runs the host in a folder, with a prompt and a model's address.
    """
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.invalid")
    trial.run("git", "add", "-A")
    expect("git takes no path of this machine", "[]", f"[{trial.run('git', 'grep', '--cached', '-l', sys.executable)}]")
    trial.run("git", *identity, "commit", "-qm", "Start")
    trial.run("git", "worktree", "add", "-q", trial.home / "second")
    trial.run("git", "init", "-q", trial.home / "other")
    (trial.project / "src").mkdir()
    for name in ("shop/src", "second", "other"):
        prompt, is_set_up = f"What is in the folder {name}?", name != "other"
        with model([], ANSWER) as (address, requests):
            ask(trial.home / name, prompt, address)
        sent = max(requests, key=len, default="")
        found = {"exchange": prompt in trial.journal("export")}
        if sees_requests:
            expect(f"it runs in {name}", prompt, sent)
            found |= {"digest": GOAL in sent, "server": "This journal is your" in sent or "journal_forget" in sent}
        for what, is_there in found.items():
            expect(f"{name} has {'the' if is_set_up else 'no'} {what}", str(is_set_up), str(is_there))


def check_claude(trial):
    trial.setup("--user")
    expect("it accepts the server", "User config", trial.cli("mcp", "get", "journal"))
    trial.setup("--user", "--remove")
    trial.setup()
    subagent = ("Agent", {"description": "Look", "prompt": "Look around", "run_in_background": False})
    requests = claude_turn(trial, subagent)
    trial.expect_turn(requests)
    to_subagent = [sent for sent in requests if "Look around" in sent and PROMPT not in sent]
    expect("a subagent is sent the rules", RULE, "".join(to_subagent))
    expect("a subagent's report is kept once", "[1]", str([len(trial.events("subagent"))]))

    def ask(folder, prompt, address):
        trial.cli("-p", prompt, folder=folder, ANTHROPIC_BASE_URL=address, ANTHROPIC_API_KEY="unused")

    expect_reach(trial, ask)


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
    trial.expect_turn(requests, tools=False)
    expect("the model is offered the skill", "journal:journal", requests[0])
    expect("and can run the command", "Retry three times", str(trial.events("decision")))
    logs = "".join(file.read_text() for file in trial.home.glob(".cache/*/*/mcp-logs-*/*"))
    expect("the server does not fail", "Successfully connected", logs)


def check_plugin_and_setup(trial):
    """Every event arrives twice. The server is the plugin's, on a Python with the extra."""
    install_plugin(trial)
    trial.environment["JOURNAL_PYTHON"] = sys.executable
    trial.setup()
    trial.cli("mcp", "remove", "journal", "--scope", "local")
    trial.expect_turn(claude_turn(trial))
    expect("doctor names the two", "doubled", trial.journal("doctor"))


def check_gemini(trial):
    quiet = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    save(trial.home / ".gemini/settings.json", quiet)
    for scope in (["--user"], []):
        trial.setup(*scope)
        expect("it connects to the server", "- Connected", trial.cli("mcp", "list"))
        if scope:
            trial.setup("--user", "--remove")
    edit = ("write_file", {"file_path": "retry.py", "content": "retry = 3\n"})
    replies = trial.home / "replies.jsonl"
    save(replies, gemini_replies(steps(lambda line: ("run_shell_command", {"command": line}), edit), ANSWER))
    allowed = ("--allowed-tools", "run_shell_command,write_file")
    trial.cli("-p", PROMPT, "-m", "scripted", *allowed, "--fake-responses", replies, GEMINI_API_KEY="unused")
    # No request is made, so its own record of the conversation stands in. That holds a message anew as it grows.
    lines = [line for file in trial.home.glob(".gemini/tmp/*/chats/*.jsonl") for line in file.read_text().splitlines()]
    messages = {entry["id"]: entry for entry in map(json.loads, lines) if "id" in entry}
    trial.expect_turn([json.dumps(list(messages.values()))], tools=False)

    def ask(folder, prompt, address):
        save(replies, gemini_replies([], ANSWER))
        trial.cli("-p", prompt, "-m", "scripted", "--fake-responses", replies, folder=folder, GEMINI_API_KEY="unused")

    expect_reach(trial, ask, sees_requests=False)


def check_codex(trial):
    trial.setup()
    edit = ("apply_patch", "*** Begin Patch\n*** Add File: retry.py\n+retry = 3\n*** End Patch\n")
    requests = codex_turn(trial, steps(lambda line: ("exec_command", {"cmd": line}), edit))
    expect("it accepts the server", "--project-list", trial.cli("mcp", "list", "--json"))
    trial.expect_turn(requests, tools=False, reminder=False)
    # Only its transcript has exit statuses, and that is read when the turn ends.
    requests = codex_turn(trial, [("exec_command", {"cmd": FAILING})])
    expect("the fix is sent in a later turn", "failed this way before", requests[-1])
    expect_reach(trial, partial(ask_codex, trial))


def codex_turn(trial, calls):
    with model(calls, ANSWER) as (address, requests):
        ask_codex(trial, trial.project, PROMPT, address)
    return requests


def ask_codex(trial, folder, prompt, address):
    file = trial.home / ".codex/config.toml"
    config = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        model_providers.scripted = {{ name = "scripted", base_url = "{address}/v1" }}
        {codex_trust(trial.home / ".codex/hooks.json")}
    """
    written = file.read_text()
    save(file, f"{config}\n{written}")
    trial.cli("exec", "--sandbox", "danger-full-access", prompt, folder=folder)
    save(file, written)


def codex_trust(path):
    """Return the lines that Codex stores in its config when its user trusts these hooks."""
    lines = []
    for event, (group,) in json.loads(path.read_text())["hooks"].items():
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        identity = {"event_name": name, **group, "hooks": [{"async": False, **hook} for hook in group["hooks"]]}
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        lines.append(f'hooks.state.{json.dumps(f"{path}:{name}:0:0")}.trusted_hash = "sha256:{digest}"')
    return "\n".join(lines)


def ask_copilot(trial, folder, prompt, address):
    save(trial.home / ".copilot/config.json", {"trustedFolders": [str(trial.home)]})
    variables = {"COPILOT_MODEL": "scripted", "COPILOT_PROVIDER_BASE_URL": f"{address}/v1"}
    trial.cli("-p", prompt, "--allow-all-tools", folder=folder, **variables)


def copilot_turn(trial, *, tools=True):
    edit = ("create", {"path": str(trial.project / "retry.py"), "file_text": "retry = 3\n"})
    calls = steps(lambda line: ("bash", {"command": line, "description": "Run"}), edit)
    with model(calls, ANSWER) as (address, requests):
        ask_copilot(trial, trial.project, PROMPT, address)
    trial.expect_turn(requests, tools=tools)


def check_copilot(trial):
    trial.setup()
    copilot_turn(trial)
    expect_reach(trial, partial(ask_copilot, trial))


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
    with model(calls, ANSWER) as (address, requests):
        ask_opencode(trial, trial.project, PROMPT, address)
    trial.expect_turn(requests)
    roles = [[message["role"] for message in json.loads(sent)["messages"]] for sent in requests]
    expect("each request has one system message", "{1}", str({one.count("system") for one in roles}))
    for_title = [sent for sent in requests if "title generator" in sent]
    expect("the request for a title has no digest", "[False]", str([GOAL in sent for sent in for_title]))
    expect_reach(trial, partial(ask_opencode, trial))


def ask_opencode(trial, folder, prompt, address):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{address}/v1"}, "models": {"m": {}}}
    config = json.dumps({"model": "scripted/m", "provider": {"scripted": provider}})
    trial.cli("run", stdin=prompt, folder=folder, OPENCODE_CONFIG_CONTENT=config)


TRIALS = {
    "claude": ("claude", check_claude),
    "plugin": ("claude", check_plugin),
    "plugin-and-setup": ("claude", check_plugin_and_setup),
    "codex": ("codex", check_codex),
    "gemini": ("gemini", check_gemini),
    "copilot": ("copilot", check_copilot),
    "copilot-by-claude": ("copilot", check_copilot_by_claude),
    "copilot-twice": ("copilot", check_copilot_twice),
    "opencode": ("opencode", check_opencode),
}


def check(folder, names):
    start_loopback()
    for name in names:
        host, checks = TRIALS[name]
        trial = Trial(folder, host)
        print(f"\n{name}: {trial.cli('--version').splitlines()[0]}")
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
        for host in {TRIALS[name][0] for name in names}:
            if not (folder / host / "node_modules").exists():
                flags = ("--prefix", folder / host, "--ignore-scripts", "--no-audit", "--no-fund")
                subprocess.run(["npm", "install", *flags, CLIS[host][0]], check=True)
        offline = ["unshare", "-rn", sys.executable, __file__, "--offline", "--folder", folder, *names]
        return subprocess.run(offline).returncode


if __name__ == "__main__":
    sys.exit(main())
