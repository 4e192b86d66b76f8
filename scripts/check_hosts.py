"""Checks `journal setup` and the hooks against the real Claude Code, Gemini and Codex CLIs. Not part of CI.

Usage: python scripts/check_hosts.py [FOLDER]

It needs Linux with `unshare`, npm with Node 22 or later, and a Python with the mcp extra. The CLIs are installed
into FOLDER (by default a temporary one) unless they are there already. Each then runs with a scratch home, a cleared
environment and no network. No model is called: Claude Code and Gemini are given scripted replies.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted_model import claude_model, gemini_replies, start_loopback

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("@anthropic-ai/claude-code", "@google/gemini-cli", "@openai/codex")
GOAL = "Let partners verify tokens"
PROMPT = "Add a retry to the webhook handler"
ANSWER = "The retry is in; the backoff is next."
COMMAND = "sh check.sh"
FIX = "touch ready"
CHECK = "test -e ready || { echo 'error: the fixture store is not ready' >&2; exit 3; }\n"
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
failures = []


def expect(claim, wanted, found):
    passed = wanted in found
    print(f"{'ok  ' if passed else 'FAIL'} {claim}", flush=True)
    if not passed:
        failures.append(claim)
        print(f"     no {wanted!r} in: {found[-1500:]}")


class Trial:
    """A scratch home, project and journal, with names that need quoting."""

    def __init__(self, folder, host):
        self.host = host
        self.home = Path(tempfile.mkdtemp(dir=folder, prefix=f"{host} it's "))
        self.project = self.home / "shop"
        self.project.mkdir()
        (self.project / "check.sh").write_text(CHECK)
        path = [str(folder / "node_modules/.bin"), os.path.dirname(shutil.which("node")), "/usr/bin", "/bin"]
        self.environment = {"HOME": str(self.home), "PATH": os.pathsep.join(path), **QUIET}
        # The package's own launcher is put in place by an install script, and those are not run.
        self.program = (
            next(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude")) if host == "claude" else host
        )
        self.run("git", "init", "-q")
        self.call("journal_session", name="auth", goal=GOAL)

    def run(self, *command, stdin="", **variables):
        environment = {**self.environment, **variables}
        done = subprocess.run(
            command, cwd=self.project, env=environment, input=stdin, capture_output=True, text=True, timeout=180
        )
        return done.stdout + done.stderr

    def cli(self, *arguments, **variables):
        return self.run(self.program, *arguments, **variables)

    def journal(self, *arguments, stdin=""):
        return self.run(sys.executable, "-m", "journal", *arguments, stdin=stdin, PYTHONPATH=str(ROOT))

    def call(self, tool, **arguments):
        return self.journal("-", stdin=json.dumps({"tool": tool, "args": arguments}))

    def setup(self, *arguments):
        wanted = '"removed"' if "--remove" in arguments else '"written"'
        printed = self.journal("setup", self.host, "--json", *arguments)
        expect(" ".join(["journal setup", self.host, *arguments]), wanted, "" if "left_alone" in printed else printed)

    def expect_capture(self):
        digest = self.journal("resume")
        for what, wanted in (
            ("request", f"Last request: {PROMPT}"),
            ("answer", ANSWER),
            ("edit", "Files edited: retry.py"),
        ):
            expect(f"the {what} is in the automatic checkpoint", wanted, digest)
        errors = self.call("journal_search", query="fixture store")
        expect("the failed command is logged", "failed with status 3", errors)
        expect("and so is its fix", f"running `{FIX}`", errors)


def check_claude(trial):
    log = trial.home / "debug.log"
    for scope in (["--user"], []):
        trial.setup(*scope)
        expect("it accepts the server", "User config" if scope else ".mcp.json", trial.cli("mcp", "get", "journal"))
        log.write_text("")
        trial.cli("--debug-file", log, "--init-only")
        expect("its start hook receives the digest", GOAL, log.read_text())
        if scope:
            trial.setup("--user", "--remove")
    steps = [("Bash", {"command": command}) for command in (COMMAND, FIX, COMMAND, "rm ready", COMMAND)]
    steps.insert(1, ("Write", {"file_path": str(trial.project / "retry.py"), "content": "retry = 3\n"}))
    with claude_model(steps, ANSWER) as (address, requests):
        variables = {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "unused"}
        trial.cli("-p", PROMPT, "--allowedTools", "Bash,Write", "--permission-mode", "default", **variables)
        sent = "".join(requests)
        expect("the model is offered the server's tools", "mcp__journal__journal_resume", sent)
        expect("it is sent the digest", GOAL, sent)
        expect("and the fix, when the error comes back", "failed this way before", sent)
        trial.expect_capture()
        trial.cli("-p", "--continue", "/compact", **variables)
        expect("a compaction's summary is kept", '"summary"', trial.call("journal_list", kind="event"))


def check_gemini(trial):
    settings = trial.home / ".gemini/settings.json"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps(GEMINI_SETTINGS))
    for scope in (["--user"], []):
        trial.setup(*scope)
        expect("it connects to the server", "- Connected", trial.cli("mcp", "list"))
        if scope:
            trial.setup("--user", "--remove")
    steps = [("run_shell_command", {"command": command}) for command in (COMMAND, FIX, COMMAND, "rm ready", COMMAND)]
    steps.insert(1, ("write_file", {"file_path": "retry.py", "content": "retry = 3\n"}))
    replies = trial.home / "replies.jsonl"
    replies.write_text(gemini_replies(steps, ANSWER))
    allowed = ("--allowed-tools", "run_shell_command,write_file")
    printed = trial.cli("-p", PROMPT, "-m", "scripted", *allowed, "--fake-responses", replies, GEMINI_API_KEY="unused")
    chat = printed + "".join(file.read_text() for file in trial.home.glob(".gemini/tmp/*/chats/*.json*"))
    expect("the conversation has the digest", GOAL, chat)
    expect("and the fix, when the error comes back", "failed this way before", chat)
    trial.expect_capture()


def check_codex(trial):
    """Check only the server's entry: Codex runs a hook only after its user has trusted it in /hooks."""
    config = trial.home / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    config.write_text(f'[projects.{json.dumps(str(trial.project))}]\ntrust_level = "trusted"\n')
    for scope in (["--user"], []):
        trial.setup(*scope)
        listed = trial.cli("mcp", "list", "--json")
        expect("it accepts the server", str(trial.home / ".local/share/journal/journal.db"), listed)
        trial.setup(*scope, "--remove")
        expect("and then has none", "[]", trial.cli("mcp", "list", "--json"))


def check(folder):
    start_loopback()
    for host, checks in (("claude", check_claude), ("gemini", check_gemini), ("codex", check_codex)):
        trial = Trial(folder, host)
        print(f"\n{host}: {trial.cli('--version').splitlines()[0]}")
        checks(trial)
        traces = [file.read_text() for file in trial.home.rglob("*-hooks.log")]
        expect("no hook left an error", "[]", str(traces)[:500])
    return 1 if failures else 0


def main(arguments):
    if arguments[:1] == ["--offline"]:
        return check(Path(arguments[1]))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(arguments[0] if arguments else temporary).resolve()
        if not all((folder / "node_modules" / package).exists() for package in PACKAGES):
            options = ("--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")
            subprocess.run(["npm", "install", *options, *PACKAGES], check=True)
        return subprocess.run(["unshare", "-rn", sys.executable, __file__, "--offline", folder]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
