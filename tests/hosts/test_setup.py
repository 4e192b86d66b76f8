"""`journal setup`, on real files in a scratch home."""

import json
import os
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest
from host_events import Host, context_of, log
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import command, file_contents, repository

from journal import Journal
from journal.__main__ import main
from journal.hosts.setup import command as launch

FILES = {
    "claude": ([".mcp.json", ".claude/settings.json"], [".claude.json", ".claude/settings.json"]),
    "codex": ([".codex/config.toml", ".codex/hooks.json"],) * 2,
    "gemini": ([".gemini/settings.json"],) * 2,
    "cursor": ([".cursor/mcp.json", ".cursor/hooks.json"],) * 2,
    "copilot": (
        [".github/mcp.json", ".github/hooks/journal.json"],
        [".copilot/mcp-config.json", ".copilot/hooks/journal.json"],
    ),
    "opencode": (
        ["opencode.json", ".opencode/plugin/journal.js"],
        [".config/opencode/opencode.json", ".config/opencode/plugin/journal.js"],
    ),
    "vscode": ([".vscode/mcp.json"], [".config/Code/User/mcp.json"]),
}
THEIRS = {
    "theme": "dünkel",
    "mcpServers": {"other": {"command": "other"}},
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo my journal"}]}]},
}
GEMINI, CODEX, CURSOR = Path(".gemini/settings.json"), Path(".codex/config.toml"), Path(".cursor/mcp.json")


@pytest.fixture
def setup(monkeypatch):
    """Runs the command in this process, without the probe for how Python finds the package."""
    monkeypatch.setattr(launch, "_program", lambda: ["/opt/python", "-P", "-m", "journal"])
    return lambda *arguments: main(["setup", *map(str, arguments)])


@pytest.fixture
def for_user(setup, monkeypatch):
    """Runs it with --user, in the home folder."""
    monkeypatch.chdir(Path.home())
    return lambda *arguments: setup(*arguments, "--user")


def save(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


@pytest.mark.parametrize("is_for_user", [False, True])
@pytest.mark.parametrize("host", FILES)
def test_setup_writes_the_hosts_files_once_and_removes_them(setup, tmp_path, host, is_for_user):
    flags, folder = (["--user"], Path.home()) if is_for_user else (["--portable"], Path.cwd())
    assert setup(host, *flags, "--print") == 0
    assert setup(host, *flags, "--remove") == 0
    assert file_contents(tmp_path) == {}
    assert setup(host, *flags) == 0
    written = file_contents(folder)
    assert sorted(written) == sorted(FILES[host][is_for_user])
    identities = [(folder / name).stat().st_ino for name in written]
    assert setup(host, *flags) == 0
    assert (file_contents(folder), [(folder / name).stat().st_ino for name in written]) == (written, identities)
    assert setup(host, *flags, "--remove") == 0
    assert file_contents(tmp_path) == {}


def test_claude_desktop_is_tied_to_the_project_unless_it_is_for_the_user(setup):
    file = Path.home() / ".config/Claude/claude_desktop_config.json"
    setup("claude-desktop")
    assert json.loads(file.read_text())["mcpServers"]["journal"]["env"] == {"CLAUDE_PROJECT_DIR": os.getcwd()}
    setup("claude-desktop", "--user")
    assert list(json.loads(file.read_text())["mcpServers"]["journal"]) == ["command", "args"]


def test_a_subfolder_sets_up_its_repository_and_moved_homes_are_followed(setup, tmp_path, monkeypatch):
    (repository(Path.cwd()) / "src").mkdir()
    monkeypatch.chdir("src")
    setup("vscode")
    assert "journal" in json.loads((tmp_path / "shop/.vscode/mcp.json").read_text())["servers"]
    for host, variable in (("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME")):
        monkeypatch.setenv(variable, str(tmp_path / "moved"))
        setup(host, "--user")
    expected = [".claude.json", ".gemini/settings.json", "config.toml", "hooks.json", "settings.json"]
    assert sorted(file_contents(tmp_path / "moved")) == expected


@pytest.mark.bare
def test_what_is_written_runs_as_it_is_with_awkward_names(tmp_path):
    db, project = tmp_path / 'it\'s "my" $HOME `x` é\\/j.db', "-a b; touch hacked"
    with Journal(db, project=project) as j:
        log(j, "Prices are in cents", "decision")
    Path("json.py").write_text("raise SystemExit('the project shadowed Python')")
    done = command(
        "setup", "codex", "--user", "--tools", "agent,db", cwd=Path.home(), JOURNAL_DB=db, JOURNAL_PROJECT=project
    )
    assert done.returncode == 0
    server = tomllib.loads((Path.home() / CODEX).read_text())["mcp_servers"]["journal"]
    assert os.path.isabs(server["command"])
    assert server["args"][-6:] == ["serve", "--db", str(db), f"--project={project}", "--tools", "agent,db"]
    (hook,) = json.loads((Path.home() / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0]["hooks"]
    event = json.dumps(Host("codex", db).event("SessionStart"))
    ran = subprocess.run(hook["command"], shell=True, input=event, capture_output=True, text=True, env={})
    assert "Prices are in cents" in context_of(ran.stdout, "SessionStart")
    assert os.listdir() == ["json.py"]
    command("setup", "codex", "--user", "--remove", cwd=Path.home())
    assert file_contents(Path.home()) == {}


def test_a_hook_whose_python_is_gone_does_not_block_its_host(for_user):
    for_user("gemini")
    (hook,) = json.loads(GEMINI.read_text())["hooks"]["BeforeAgent"][0]["hooks"]
    assert hook["timeout"] == 10_000
    assert subprocess.run(hook["command"], shell=True, capture_output=True).returncode == 1


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS).encode(),
        json.dumps(THEIRS, indent="\t", ensure_ascii=False).encode() + b"\n",
        json.dumps(THEIRS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(THEIRS, indent=2).encode("utf-16"),
        b'{ "big" : 1.50e3 ,\n\n "url":"http://x/*" }',
        b"{}",
        b'{"mcpServers": {}, "hooks": {"AfterTool": []}}',
    ],
    ids=["one line", "tabs", "bom and crlf", "utf-16", "odd", "empty", "empty parts"],
)
def test_everything_else_stays_and_removal_restores_every_byte(for_user, saved):
    save(GEMINI, saved)
    assert for_user("gemini") == 0
    data, before = GEMINI.read_bytes(), json.loads(saved)
    after = json.loads(data)
    assert json.detect_encoding(data) == json.detect_encoding(saved)
    assert b"\r" not in saved or data.count(b"\n") == data.count(b"\r\n")
    assert after["mcpServers"].pop("journal")
    assert after["mcpServers"] == before.get("mcpServers", {})
    assert after["hooks"]["SessionStart"][:-1] == before.get("hooks", {}).get("SessionStart", [])
    assert for_user("gemini", "--remove") == 0
    assert GEMINI.read_bytes() == saved


_JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(theirs=st.dictionaries(st.text(), _JSON, min_size=1), indent=st.sampled_from([None, 0, 3]))
def test_any_json_is_restored(for_user, theirs, indent):
    saved = json.dumps(theirs, indent=indent, ensure_ascii=False).encode()
    save(GEMINI, saved)
    for_user("gemini")
    assert theirs.items() < json.loads(GEMINI.read_bytes()).items()
    for_user("gemini", "--remove")
    assert GEMINI.read_bytes() == saved


@pytest.mark.parametrize(
    "saved",
    [
        '# mine\nmodel = "o"  # why\n\n[mcp_servers.other]\ncommand = "other"\n',
        'model = "o"',
        '\ufeffmodel = "o"\r\n\r\n',
        'notes = """\n[mcp_servers.journal]\n"""\nlist = [\n[1],\n]\n',
    ],
)
def test_toml_keeps_its_comments_and_is_restored(for_user, saved):
    save(CODEX, saved)
    for db in ("/a.db", "/b\x7f.db"):
        assert for_user("codex", "--db", db) == 0
        assert CODEX.read_bytes().startswith(saved.encode())
        assert tomllib.loads(CODEX.read_text("utf-8-sig"))["mcp_servers"]["journal"]["args"][-1] == db
    for_user("codex", "--remove")
    assert CODEX.read_bytes() == saved.encode()


def test_setting_up_again_updates_in_place_and_keeps_the_users_additions(for_user):
    old = {"type": "command", "command": "/old/bin/journal hook gemini", "timeout": 99}
    mine = {"type": "command", "command": "notify"}
    server = {"command": "journal", "args": ["serve"], "env": {"JOURNAL_REDACT": "0"}}
    save(GEMINI, json.dumps({"mcpServers": {"journal": server}, "hooks": {"AfterAgent": [{"hooks": [old, mine]}]}}))
    save(
        CODEX,
        '[mcp_servers.journal]\ncommand = "journal"\nargs = [\n"serve"]\n[mcp_servers.journal.env]\nA = "b"\n[x]\n',
    )
    for_user("gemini", "--db", "/new.db")
    for_user("codex", "--db", "/new.db")
    config = json.loads(GEMINI.read_text())
    updated = {**old, "command": "/opt/python -P -m journal hook gemini --db /new.db || exit 1"}
    assert config["hooks"]["AfterAgent"] == [{"hooks": [updated, mine]}]
    assert config["mcpServers"]["journal"]["env"] == server["env"]
    assert tomllib.loads(CODEX.read_text())["mcp_servers"]["journal"]["env"] == {"A": "b"}
    for_user("gemini", "--remove")
    for_user("codex", "--remove")
    assert json.loads(GEMINI.read_text()) == {"hooks": {"AfterAgent": [{"hooks": [mine]}]}}
    assert CODEX.read_text() == "[x]\n"


@pytest.mark.parametrize(
    ("path", "saved", "reason"),
    [
        (CURSOR, b'{\n// mine\n"a": 1}', "comments"),
        (CURSOR, b'{"a": 1,}', "malformed JSON"),
        (GEMINI, b'{"a": 1, "a": 2}', "twice"),
        (GEMINI, b"[]", "not a JSON object"),
        (GEMINI, b'{"a": "\xe9"}', "not UTF-8"),
        (GEMINI, b'{"mcpServers": []}', "mcpServers"),
        (GEMINI, b'{"hooks": {"AfterTool": 3}}', "hooks.AfterTool"),
        (GEMINI, b'{"mcpServers": {"journal": {"command": "diary"}}}', "another server"),
        (CODEX, b"model = ", "malformed TOML"),
        (CODEX, b'mcp_servers = { other = { command = "x" } }\n', "table of its own"),
    ],
)
def test_what_cannot_be_rewritten_safely_is_left_alone_with_a_snippet(for_user, capsys, path, saved, reason):
    save(path, saved)
    assert for_user(path.parent.name[1:]) == 1
    printed = capsys.readouterr()
    assert reason in printed.err
    assert '"/opt/python"' in printed.out
    for_user(path.parent.name[1:], "--remove")
    assert path.read_bytes() == saved


def test_a_link_stays_a_link_and_permissions_stay(for_user, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}\n")
    target.chmod(0o640)
    GEMINI.parent.mkdir()
    GEMINI.symlink_to(target)
    for_user("gemini")
    assert "journal" in json.loads(target.read_text())["mcpServers"]
    for_user("gemini", "--remove")
    assert (GEMINI.is_symlink(), stat.S_IMODE(target.stat().st_mode), target.read_text()) == (True, 0o640, "{}\n")
    target.chmod(0o444)
    assert for_user("gemini") == 1
    assert target.read_text() == "{}\n"


def test_a_failed_write_leaves_the_file_whole(for_user, monkeypatch, capsys):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    save(GEMINI, '{"a": 1}')
    monkeypatch.setattr(os, "fsync", full)
    assert for_user("gemini") == 1
    assert "No space left" in capsys.readouterr().err
    assert file_contents(Path.cwd()) == {str(GEMINI): b'{"a": 1}'}


@pytest.mark.parametrize("arguments", [("--tools", "everything"), ("--db", ":memory:"), ("--project", "x" * 300)])
def test_bad_options_write_nothing(for_user, tmp_path, arguments):
    assert for_user("claude", *arguments) == 2
    assert file_contents(tmp_path) == {}


def test_a_replaced_servers_variable_gives_server_and_hooks_one_journal(for_user, tmp_path, monkeypatch):
    monkeypatch.setenv("WHIMSICALITY_DB_DIR", "store")
    for_user("codex", "--tools", "db")
    server = tomllib.loads(CODEX.read_text())["mcp_servers"]["journal"]
    options = ["--db", str(tmp_path / "home/store/journal.db"), "--tools", "db"]
    assert (server["args"][-4:], server["env"]) == (options, {"WHIMSICALITY_DB_DIR": str(tmp_path / "home/store")})
    assert " ".join(options) in Path(".codex/hooks.json").read_text()


def test_portable_is_refused_for_a_host_with_no_file_in_a_project(setup, capsys):
    assert setup("claude-desktop", "--portable") == 2
    assert "reads no file in a project" in capsys.readouterr().err
    assert list(Path.home().iterdir()) == []
    assert setup("claude-desktop", "--portable", "--user") == 0
