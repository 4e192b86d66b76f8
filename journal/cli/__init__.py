"""People's commands. Requests ask here what is a command, so this file loads nothing more."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse

# add(name, summary, run, examples) declares a command and returns its parser; a name such as "todo add" declares an
# action of one. `run` gives the exit status, and finds `db`, `project`, `read_only` and `json` among its options.
Run = Callable[["argparse.Namespace"], int]
AddCommand = Callable[[str, str, Run, str], "argparse.ArgumentParser"]

# The commands as help groups them, each with the module in commands/ whose `register(add)` declares it.
GROUPS = {
    "Look back": {
        **dict.fromkeys(("resume", "search", "read", "list"), "read"),
        **dict.fromkeys(("conversations", "continue"), "conversations"),
        "why": "why",
        "recap": "recap",
        "review": "review",
        "ui": "ui",
        "report": "report",
    },
    "Record": {
        "todo": "todo",
        "rule": "rule",
        "reflect": "reflect",
        **dict.fromkeys(("log", "session", "remember", "learn", "outcome", "save"), "write"),
        "forget": "forget",
        "share": "share",
    },
    "Look after the journal": {
        **dict.fromkeys(("stats", "projects"), "admin"),
        "backfill": "backfill",
        **dict.fromkeys(("import", "export", "backup"), "transfer"),
        "sync": "sync",
        "doctor": "doctor",
    },
    "Connect an agent": {
        "setup": "setup",
        **dict.fromkeys(("off", "on"), "admin"),
        **dict.fromkeys(("serve", "hook", "call"), "connect"),
    },
}
# Each command's module, within this package.
COMMANDS = {"help": "help"} | {
    name: f"commands.{module}" for group in GROUPS.values() for name, module in group.items()
}
