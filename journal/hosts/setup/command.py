"""The commands that a host will run: absolute, and the same journal and project for the server and the hooks."""

import os
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

from journal import settings, tools
from journal.errors import InvalidArgument, short_repr
from journal.hosts.host import Host
from journal.records import projects
from journal.util import jsonio

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


class Launch(NamedTuple):
    program: list[str]
    options: list[str]
    variables: dict[str, str]  # for the server

    def server(self) -> jsonio.Json:
        return {"command": self.program[0], "args": [*self.program[1:], "serve", *self.options]}

    def hook(self, host: Host) -> str:
        """Return the hook's shell command. If it fails to start it gives status 1, since 2 would block the host."""
        words = [*self.program, "hook", host.name, *self.options]
        if sys.platform == "win32" and host.windows_shell == "powershell":
            return "& " + " ".join("'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'" for word in words)
        # Gemini replaces $NAME in its settings even inside quotes, so a dollar is parted from what follows.
        return " ".join(shlex.quote(word).replace("$", "$''") for word in words) + " || exit 1"


def of(database: str | None, project: str | None, toolsets: str | None, read_only: bool) -> Launch:
    """Return the commands to register. What the environment decides is spelled out: hosts pass little of it on."""
    path = settings.database_path(database)
    if path == settings.MEMORY:
        raise InvalidArgument("the server and the hooks cannot share ':memory:'; give --db a file")
    options = ["--db", path]
    if name := settings.project_name(project):
        projects.check_name(name)
        options += [f"--project={name}"] if name.startswith("-") else ["--project", name]
    if listed := settings.toolset_list(toolsets):
        tools.toolset_names(listed)
        # Not spelled out: "all" imports no server's store, as a toolset given by name would.
        options += ["--tools", "".join(listed.lower().split())]
    launch = Launch(_program(), options + ["--read-only"] * read_only, _store_variables())
    for word in [*launch.program, *launch.options, *launch.variables.values()]:
        if not jsonio.is_encodable(word):
            raise InvalidArgument(f"{short_repr(word)} is not valid Unicode, so a config file cannot hold it")
    return launch


def is_our_hook(command: object, host: str) -> bool:
    """True if the command runs the journal's hook for this host, whoever wrote it."""
    pattern = rf"(?:^|[\s/\\'\"])journal(?:\.exe|[/\\]hosts[/\\]launcher\.py)?['\"]?\s(?:.*\s)?'?hook'?\s+'?{host}\b"
    return isinstance(command, str) and re.search(pattern, command, re.DOTALL) is not None


def is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args", []), list):
        return False
    words = [re.split(r"[/\\]", str(word))[-1] for word in (entry.get("command"), *arguments)]
    return "journal.server" in words or (
        "serve" in words and bool({"journal", "journal.exe", "launcher.py"} & set(words))
    )


def _store_variables() -> dict[str, str]:
    """Return the variables that name a replaced server's store, so that the first start imports that one."""
    named = settings.named_stores().values()
    return {store.variable: store.value for store in named if store.journal != settings.MEMORY}


def _program() -> list[str]:
    """Return the words that start the journal. -P keeps a project's own `journal` or `json.py` off the path."""
    python = [os.path.abspath(sys.executable), "-P"]
    probe = subprocess.run(
        [*python, "-E", "-c", "import journal, os; os.write(1, os.fsencode(journal.__path__[0]))"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if probe.stdout and os.path.realpath(os.fsdecode(probe.stdout)) == os.path.realpath(_PACKAGE):
        return [*python, "-m", "journal"]
    return [*python, os.path.join(_PACKAGE, "hosts", "launcher.py")]
