"""The commands that a host will run, with the same journal and project for the server and the hooks."""

import json
import os
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

from journal import settings, tools
from journal.errors import InvalidArgument, short_repr
from journal.hosts.host import HookEvent, Host
from journal.hosts.setup import project_list
from journal.records import projects
from journal.util import jsonio
from journal.util.options import scan

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
PORTABLE = ["journal"]
_LAUNCHER = os.path.join("journal", "hosts", "launcher.py")
# Does the launcher's work. Python exits with 2 if a script is gone, which blocks a host, but with 1 if a module is.
_FROM_CLONE = "import sys; sys.path.insert(0, sys.argv.pop(1)); from journal.__main__ import main; main()"
_IF_INSTALLED = "command -v journal >/dev/null && "
_WRAPPED = rf"(?:\{{ |& )?(?:{_IF_INSTALLED})?(.*?)(?: \|\| (?:exit 1|true|echo '\{{.*\}}')|; exit 0)?(?:; \}})?"
# The characters that bash or PowerShell would act on inside double quotes.
_LIVE = '$`"\\\\!“”„'


class Launch(NamedTuple):
    program: list[str]
    options: list[str]
    variables: dict[str, str]  # for the server

    @property
    def is_portable(self) -> bool:
        return self.program == PORTABLE

    def as_portable(self) -> "Launch":
        """Return the commands with the same options, but for the journal's path, and no program of this machine."""
        pairs = zip(["", *self.options], self.options, strict=False)
        options = [word for before, word in pairs if "--db" not in (before, word.partition("=")[0])]
        return Launch(PORTABLE, options, {})

    def without_list(self) -> "Launch":
        _, others = scan(self.options, [project_list.OPTION], [project_list.EVERYWHERE])
        return self._replace(options=[self.options[position] for position in others])

    def with_list(self, path: str, *, everywhere: bool = False) -> "Launch":
        """Return the commands that act in the listed projects, and with `everywhere` in the others as they do now."""
        added = [project_list.OPTION, path, *[project_list.EVERYWHERE] * everywhere]
        return self._replace(options=self.without_list().options + added)

    def server_words(self) -> list[str]:
        return [*self.program, "serve", *self.options]

    def hook_words(self, host: Host) -> list[str]:
        return [*self.program, "hook", host.name, *self.options]

    def hook(self, host: Host, event: str) -> str:
        """Return the shell command for one of the host's events. If it fails to start, it does not block the host."""
        words, kind = self.hook_words(host), host.events[event]
        if self.is_portable:
            reply = host.empty_reply(event)
            otherwise = "true" if reply is None else f"echo '{json.dumps(reply)}'"
            return _for_host(host, f"{_IF_INSTALLED}{_for_sh(words)} || {otherwise}")
        if host.needs_simple_command and (clone := clone_of(self.program)):
            words[len(self.program) - 1 : len(self.program)] = ["-c", _FROM_CLONE, clone]
        if sys.platform == "win32":
            return for_any_shell(words) + "; exit 0" * _must_pass(host, kind)
        if _must_pass(host, kind):
            return _for_host(host, f"{_for_sh(words)} || true")
        return _for_sh(words) + " || exit 1" * (not host.needs_simple_command)

    def portable_powershell_hook(self, host: Host) -> str:
        return f"if (Get-Command journal -ErrorAction Ignore) {{ {for_any_shell(self.hook_words(host))} }}; exit 0"


def of(
    database: str | None, project: str | None, toolsets: str | None, read_only: bool, *, portable: bool = False
) -> Launch:
    """Return the commands to register. What the environment decides is spelled out: hosts pass little of it on."""
    if portable and database:
        raise InvalidArgument("--portable writes no path; each user can name their journal in JOURNAL_DB")
    path = settings.database_path(database)
    if path == settings.MEMORY and not portable:
        raise InvalidArgument("the server and the hooks cannot share ':memory:'; give --db a file")
    options = [] if portable else ["--db", path]
    if name := settings.project_name(project):
        projects.check_name(name)
        options += ["--project", name] if name[0].isalnum() else [f"--project={name}"]
    if listed := settings.toolset_list(toolsets):
        tools.toolset_names(listed)
        # Not spelled out: "all" imports no server's store, as a toolset given by name would.
        options += ["--tools", "".join(listed.lower().split())]
    options += ["--read-only"] * read_only
    launch = Launch(PORTABLE, options, {}) if portable else Launch(_program(), options, _store_variables())
    for word in [*launch.program, *launch.options, *launch.variables.values()]:
        if not jsonio.is_encodable(word):
            raise InvalidArgument(f"{short_repr(word)} is not valid Unicode, so a config file cannot hold it")
    return launch


def for_any_shell(words: list[str]) -> str:
    """Return a command that means the same in bash and PowerShell. On Windows, a host may use either.

    PowerShell takes a quoted first word for a value, and bash has no `&` to call one. Both accept quotes inside a word.
    """
    program, *arguments = (word.replace("\\", "/") if re.match(r"[A-Za-z]:\\|\\\\", word) else word for word in words)
    quoted = (
        f'"{word}"' if re.fullmatch(f"[^{_LIVE}]* [^{_LIVE}]*", word) else _quoted_inside(word) for word in arguments
    )
    return " ".join([_quoted_inside(program), *quoted])


def is_our_hook(command: object, host: str) -> bool:
    """True if the command runs the journal's hook for this host, whoever wrote it."""
    program = r"journal(?:\.exe|[/\\]hosts[/\\]launcher\.py|\.__main__)?"
    pattern = rf"(?:^|[\s/\\'\"]){program}['\"]?\s(?:.*\s)?'?hook'?\s+'?{host}\b"
    return isinstance(command, str) and re.search(pattern, command, re.DOTALL) is not None


def is_our_server(entry: object) -> bool:
    words = [re.split(r"[/\\]", word)[-1] for word in server_words(entry)]
    return "journal.server" in words or (
        "serve" in words and bool({"journal", "journal.exe", "launcher.py"} & set(words))
    )


def server_words(entry: object) -> list[str]:
    """Return the program and the arguments in a server's entry."""
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args", []), list):
        return []
    command = entry.get("command")
    return [str(word) for word in (*(command if isinstance(command, list) else [command]), *arguments)]


def hook_words(command: str) -> list[str]:
    """Return the program and the arguments in a hook's command, without what setup puts around them."""
    inner = re.fullmatch(_WRAPPED, command, re.DOTALL)
    try:
        words = shlex.split(inner[1]) if inner else []
    except ValueError:
        return []
    if _FROM_CLONE in words[1:-1]:
        place = words.index(_FROM_CLONE)
        words[place - 1 : place + 2] = [os.path.join(words[place + 1], _LAUNCHER)]
    return words


def launch_in(words: list[str]) -> Launch | None:
    """Return what a hook's or a server's words were made from, or None if setup writes no such command."""
    verb = next((place for place, word in enumerate(words) if word in ("hook", "serve")), 0)
    program, options = words[:verb], words[verb + 1 + ("hook" in words[verb : verb + 1]) :]
    name = os.path.basename(program[0]).lower() if program else ""
    is_python = name.startswith(("python", "pypy")) and (
        program[1:] in (["-P", "-m", "journal"], ["-m", "journal"]) or (program[1:-1] == ["-P"] and clone_of(program))
    )
    is_script = name in ("journal", "journal.exe") and len(program) == 1
    return Launch(program, options, {}) if is_python or is_script else None


def clone_of(program: list[str]) -> str | None:
    """Return the folder of the clone whose launcher the words run, if they run one."""
    script = os.path.normpath(program[-1])
    return script.removesuffix(os.sep + _LAUNCHER) if script.endswith(os.sep + _LAUNCHER) else None


def is_running(program: list[str]) -> bool:
    """True if the words start this Python and no other copy of the journal."""
    clone = clone_of(program)
    is_same_python = os.path.normpath(program[0]) == os.path.abspath(sys.executable)
    return is_same_python and clone in (None, os.path.dirname(_PACKAGE))


def _must_pass(host: Host, event: HookEvent) -> bool:
    return event == "before_tool" and host.denies_on_failure


def _for_sh(words: list[str]) -> str:
    # Gemini replaces $NAME in its settings even inside quotes, so a dollar is parted from what follows.
    return " ".join(shlex.quote(word).replace("$", "$''") for word in words)


def _quoted_inside(word: str) -> str:
    """Return the word with quotes around each run of characters that needs them."""
    runs = rf"([{_LIVE}]+)|[^\w/:.=+{_LIVE}-]+"
    return re.sub(runs, lambda run: f"'{run[0]}'" if run[1] else f'"{run[0]}"', word)


def _for_host(host: Host, commands: str) -> str:
    """Return a list of commands in a form to which the host can append a here-document."""
    return f"{{ {commands}; }}" if host.needs_simple_command else commands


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
