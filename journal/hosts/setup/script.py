"""The plugin file that stands in for hooks in opencode."""

import json
import re
from importlib.resources import files

from journal.hosts.host import HOOK_SECONDS, Host
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import Unsafe

_MARK = "// Written by `journal setup"
_SETUP = "const SETUP = "


def edited(text: str, host: Host, launch: Launch | None) -> str:
    """Return the file's text for these commands, or none of it for None."""
    if text.strip() and not text.startswith(_MARK):
        if launch is None:
            return text
        raise Unsafe("it is another plugin of the same name")
    if launch is None:
        return ""
    matchers = {name: matcher for name, event in host.events.items() if (matcher := host.matcher(event))}
    setup = {"command": launch.hook_words(host), "timeout": HOOK_SECONDS * 1000, "matchers": matchers}
    template = files("journal.hosts.setup").joinpath(f"{host.name}.js").read_text(encoding="utf-8")
    return template.replace(_SETUP + "{}", _SETUP + json.dumps(setup))


def hook_words(text: str) -> list[str]:
    """Return the command that the file runs, or no words if setup did not write it."""
    line = re.search(f"(?m)^{_SETUP}(.*)", text) if text.startswith(_MARK) else None
    try:
        return [str(word) for word in json.loads(line[1])["command"]] if line else []
    except (ValueError, LookupError, TypeError):
        raise Unsafe("its SETUP line has been changed") from None
