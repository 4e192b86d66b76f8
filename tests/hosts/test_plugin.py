"""The Claude Code plugin: its files agree with the package, and its script runs with any Python or with none."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from host_configs import hook_file, run_hook, start_event
from host_events import log
from support import ROOT

from journal import __version__
from journal.__main__ import main

MANIFEST = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
HOOKS = json.loads((ROOT / MANIFEST["hooks"]).read_text())
COMMAND = HOOKS["hooks"]["SessionStart"][0]["hooks"][0]["command"]


@pytest.fixture
def plugin(tmp_path, db):
    """The environment of an installed plugin, on a machine that has no Python yet."""
    tools = tmp_path / "my tools"
    tools.mkdir()
    for name in ("cat", "mkdir", "mv", "sh"):
        (tools / name).symlink_to(shutil.which(name))
    variables = {"CLAUDE_PLUGIN_ROOT": ROOT, "CLAUDE_PLUGIN_DATA": tmp_path / "data", "PATH": tools, "JOURNAL_DB": db}
    return {name: str(value) for name, value in {**variables, "HOME": Path.home()}.items()}


def add_bare_python(plugin, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare env"], check=True)
    plugin["PATH"] += f":{tmp_path / 'bare env/bin'}"


def tools_listed(plugin):
    mcp, anyio = pytest.importorskip("mcp"), pytest.importorskip("anyio")
    entry = MANIFEST["mcpServers"]["journal"]
    arguments = [word.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for word in entry["args"]]

    async def listed():
        async with mcp.Client(
            mcp.StdioServerParameters(command=entry["command"], args=arguments, env=plugin)
        ) as client:
            has_tools = client.server_capabilities.tools
            return [tool.name for tool in (await client.list_tools()).tools] if has_tools else []

    return anyio.run(listed)


def test_its_hooks_are_those_that_setup_writes():
    main(["setup", "claude", "--user"])
    written = json.loads(hook_file("claude").read_text())
    for (group,) in written["hooks"].values():
        group["hooks"][0]["command"] = COMMAND
    assert written == HOOKS, "run scripts/make_plugin_hooks.py"
    assert MANIFEST["version"] == __version__


def test_without_python_it_says_so_once_and_works_when_one_comes(plugin, tmp_path, j):
    log(j, "Prices are in cents", "decision")
    too_old = Path(plugin["PATH"], "python3")
    too_old.write_text("#!/bin/sh\necho 'Unknown option: -P' >&2; exit 2\n")
    too_old.chmod(0o755)
    first, second = (run_hook(COMMAND, start_event("claude"), env=plugin) for _ in range(2))
    assert "Python 3.11" in json.loads(first.stdout)["systemMessage"]
    assert (first.returncode, first.stderr, second.returncode, second.stdout, second.stderr) == (0, "", 0, "", "")
    add_bare_python(plugin, tmp_path)
    for session in ("found", "remembered"):
        printed = run_hook(COMMAND, start_event("claude", session), env=plugin).stdout
        assert "Prices are in cents" in printed and "tools are not listed" in printed


def test_the_server_joins_when_the_extra_is_there(plugin, tmp_path, j):
    log(j, "Prices are in cents", "decision")
    add_bare_python(plugin, tmp_path)
    assert tools_listed(plugin) == []
    plugin["JOURNAL_PYTHON"] = sys.executable
    assert "journal_log" in tools_listed(plugin)
    printed = run_hook(COMMAND, start_event("claude"), env=plugin).stdout
    assert "Prices are in cents" in printed and "tools are not listed" not in printed


def test_the_skills_commands_run(plugin, tmp_path):
    add_bare_python(plugin, tmp_path)
    plugin["PATH"] += f":{ROOT / 'bin'}"
    Path("src").mkdir()
    Path("src/auth.py").touch()
    skill = (ROOT / MANIFEST["skills"] / "journal/SKILL.md").read_text()
    lines = "".join(reversed(re.findall(r"(?ms)^```sh\n(.*?)^```", skill)))
    done = subprocess.run(["sh", "-ec", lines], env=plugin, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Caching keys in Redis broke rotation" in done.stdout
