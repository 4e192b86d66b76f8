"""Runs a host's real CLI in a scratch home against a scripted model, as a script or in a terminal."""

import fcntl
import hashlib
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import Journal

# Each host's package, and its program under node_modules. Install scripts, which would link some of them, are not run.
CLIS = {
    "claude": ("@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*/claude"),
    "codex": ("@openai/codex", ".bin/codex"),
    "gemini": ("@google/gemini-cli", ".bin/gemini"),
    "copilot": ("@github/copilot", "@github/copilot-linux-*/copilot"),
    "opencode": ("opencode-ai", "opencode-linux-*/bin/opencode"),
}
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


def program_of(folder, host):
    return min((folder / host / "node_modules").glob(CLIS[host][1]), key=lambda path: len(str(path)))


class Trial:
    """A scratch home, project and journal, with names that need quoting. `folder` holds the CLIs."""

    def __init__(self, folder, host):
        self.folder, self.host, self.program = folder, host, program_of(folder, host)
        self.home = Path(tempfile.mkdtemp(dir=folder, prefix=f"{host} it's "))
        self.project = self.home / "shop"
        self.project.mkdir()
        path = os.pathsep.join([str(self.home / "bin"), os.path.dirname(shutil.which("node")), "/usr/bin", "/bin"])
        self.environment = {"HOME": str(self.home), "PATH": path, **QUIET}
        self.run("git", "init", "-q")

    def run(self, *command, stdin="", folder=None, **variables):
        folder = folder or self.project
        environment = {**self.environment, "PWD": str(folder), **variables}
        done = subprocess.run(
            command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, timeout=300
        )
        return done.stdout + done.stderr

    def cli(self, *arguments, **variables):
        return self.run(self.program, *arguments, **variables)

    def journal(self, *arguments, **more):
        return self.run(sys.executable, "-m", "journal", *arguments, PYTHONPATH=str(ROOT), **more)

    def call(self, tool, **arguments):
        return self.journal("-", stdin=json.dumps({"tool": tool, "args": arguments}))

    def setup(self, *arguments, host=None):
        wanted, host = '"removed"' if "--remove" in arguments else '"written"', host or self.host
        printed = self.journal("setup", host, "--json", *arguments)
        expect(" ".join(["journal setup", host, *arguments]), wanted, "" if "left_alone" in printed else printed)

    def events(self, event_type):
        return json.loads(self.call("journal_list", kind="event", type=event_type))["results"][0]["results"]

    def conversations(self, database=".local/share/journal/journal.db"):
        """Return the project's conversations, newest first, each with its exchanges."""
        with Journal(self.home / database, folder=self.project, read_only=True) as journal:
            return [(one, list(one.exchanges)) for one in journal.conversations()]

    @contextmanager
    def served(self, address, host=None):
        """Point a host at a scripted model, and leave the choice of the model to it wherever it makes one."""
        before = self.environment
        with _SERVING[host or self.host](self, address) as variables:
            self.environment = before | variables
            try:
                yield
            finally:
                self.environment = before

    def ask(self, prompt, address, *more, folder=None):
        """Run one turn as a script would."""
        with self.served(address):
            if self.host == "opencode":
                return self.cli("run", *more, stdin=prompt, folder=folder)
            return self.cli(*_AS_SCRIPT[self.host], prompt, *more, folder=folder)

    @contextmanager
    def terminal(self, *command):
        """Run a command in a terminal of its own, and end it afterwards."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        environment = {**self.environment, "PWD": str(self.project), "TERM": "xterm-256color", "PYTHONPATH": str(ROOT)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(["setsid", "--ctty", *command], cwd=self.project, env=environment, **pipes) as process:
            os.close(theirs)
            try:
                yield Terminal(ours)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                os.close(ours)


class Terminal:
    def __init__(self, handle):
        self._handle, self._printed = handle, b""

    @property
    def shown(self):
        """What was printed since the last keys, without controls and spaces, which hosts draw by moving the cursor."""
        return re.sub(r"\x1b\[[\d;?<>= ]*[@-~]|\s", "", self._printed.decode(errors="replace"))

    def wait(self, until, seconds=60):
        """Wait until a text is shown or a function returns true. False if that did not happen in time."""
        end = time.monotonic() + seconds
        while not (until() if callable(until) else until.replace(" ", "") in self.shown):
            if time.monotonic() > end:
                return False
            pause = time.monotonic() + 0.3
            while select.select([self._handle], [], [], max(pause - time.monotonic(), 0))[0]:
                try:
                    self._printed += (printed := os.read(self._handle, 1 << 16))
                except OSError:  # it has ended
                    return False
                if b"\x1b[6n" in printed:  # it asks where the cursor is
                    os.write(self._handle, b"\x1b[1;1R")
                if time.monotonic() > pause:
                    break
        return True

    def press(self, *keys):
        """Send texts and keys, with pauses, since a host takes what comes at once for a paste."""
        for key in keys:
            self.wait(lambda: False, 0.5)
            self._printed = b""
            os.write(self._handle, key.encode())


@contextmanager
def _serving_claude(trial, address):
    file = trial.home / ".claude.json"
    config = json.loads(file.read_text()) if file.exists() else {}
    config |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["unused"], "rejected": []}}
    config.setdefault("projects", {}).setdefault(str(trial.project), {})["hasTrustDialogAccepted"] = True
    save(file, config)
    yield {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "unused"}


@contextmanager
def _serving_codex(trial, address):
    file = trial.home / ".codex/config.toml"
    config = f"""
        model_provider = "scripted"
        model_providers.scripted = {{ name = "scripted", base_url = "{address}/v1" }}
        sandbox_mode = "danger-full-access"
        check_for_update_on_startup = false
        projects.{json.dumps(str(trial.project))}.trust_level = "trusted"
        {_codex_trust(trial.home / ".codex/hooks.json")}
    """
    written = file.read_text()
    save(file, f"{config}\n{written}")
    yield {}
    save(file, written)


def _codex_trust(path):
    """Return the lines that Codex stores in its config when its user trusts these hooks."""
    lines = []
    for event, (group,) in json.loads(path.read_text())["hooks"].items():
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        identity = {"event_name": name, **group, "hooks": [{"async": False, **hook} for hook in group["hooks"]]}
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        lines.append(f'hooks.state.{json.dumps(f"{path}:{name}:0:0")}.trusted_hash = "sha256:{digest}"')
    return "\n".join(lines)


@contextmanager
def _serving_gemini(trial, address):
    file = trial.home / ".gemini/settings.json"
    quiet = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    save(file, (json.loads(file.read_text()) if file.exists() else {}) | quiet)
    yield {"GOOGLE_GEMINI_BASE_URL": address, "GEMINI_API_KEY": "unused"}


@contextmanager
def _serving_copilot(trial, address):
    save(trial.home / ".copilot/config.json", {"trustedFolders": [str(trial.home)]})
    yield {"COPILOT_MODEL": "scripted", "COPILOT_PROVIDER_BASE_URL": f"{address}/v1"}


@contextmanager
def _serving_opencode(trial, address):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{address}/v1"}, "models": {"m": {}}}
    yield {"OPENCODE_CONFIG_CONTENT": json.dumps({"model": "scripted/m", "provider": {"scripted": provider}})}


_SERVING = {
    "claude": _serving_claude,
    "codex": _serving_codex,
    "gemini": _serving_gemini,
    "copilot": _serving_copilot,
    "opencode": _serving_opencode,
}
_AS_SCRIPT = {"claude": ["-p"], "codex": ["exec"], "gemini": ["-p"], "copilot": ["--allow-all-tools", "-p"]}
