"""What setup writes runs in each host's shell, the release's entries keep working, and doctor judges both."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from host_configs import HOOK_FILES, hook_file, hooks_of, problems, run_hook, start_event
from host_events import log
from support import FIXTURES, ROOT, file_contents, repository

from journal import Journal, hosts
from journal.__main__ import main
from journal.hosts.setup import command as launch

DECISION = "Prices are in cents"
POWERSHELL = shutil.which("pwsh") or shutil.which("powershell")
needs_powershell = pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell")


@pytest.fixture
def setup(j, db):
    log(j, DECISION, "decision")
    return lambda *arguments: main(["setup", *arguments, "--db", str(db)])


@pytest.fixture
def released(setup, db):
    """The files that `journal setup` of version 1.0.0 wrote from a clone, with this machine's paths put in."""
    places = {"@PYTHON@": sys.executable, "@CLONE@": ROOT, "@DB@": db, "@PROJECT@": Path.cwd()}
    for name, text in json.loads((FIXTURES / "setup-1.0.0.json").read_text()).items():
        for mark, place in places.items():
            text = text.replace(mark, str(place))
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def as_on_windows(monkeypatch, host, event, program, options):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        return launch.Launch(program, options, {}).hook(hosts.get(host), event)


def in_powershell(line):
    return subprocess.run([POWERSHELL, "-NoProfile", "-Command", line], capture_output=True, text=True, input="")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor"])
def test_the_releases_hooks_work_and_setup_brings_them_up_to_date(released, setup, host):
    event = start_event(host)
    assert DECISION in run_hook(hooks_of(host, shared=True)[event["hook_event_name"]]["command"], event).stdout
    assert setup(host) == 0
    assert not Path(HOOK_FILES[host]).exists()
    assert DECISION in run_hook(hooks_of(host)[event["hook_event_name"]]["command"], start_event(host, "two")).stdout


def test_what_setup_writes_runs_in_this_platforms_shell(setup, db):
    setup("claude")
    assert DECISION in run_hook(hooks_of("claude")["SessionStart"]["command"], start_event("claude")).stdout
    assert problems(db) == []


def test_doctor_names_outdated_hooks_with_the_command_that_mends_them(released, db):
    found = [line for line in problems(db) if line.startswith("outdated")]
    assert len(found) == 4
    for line in found:
        assert main(shlex.split(line.split("`")[1])[1:]) == 0
    assert problems(db) == []
    assert DECISION in run_hook(hooks_of("claude")["SessionStart"]["command"], start_event("claude")).stdout


def test_a_new_matcher_is_not_forced_on_the_users_hook_in_the_same_group(released, setup):
    config, mine = json.loads(Path(HOOK_FILES["claude"]).read_text()), {"type": "command", "command": "lint"}
    (group,) = config["hooks"]["PostToolUse"]
    group["hooks"].append(mine)
    Path(HOOK_FILES["claude"]).write_text(json.dumps(config))
    main(["setup", "claude", "--portable"])
    theirs, ours = json.loads(Path(HOOK_FILES["claude"]).read_text())["hooks"]["PostToolUse"]
    assert theirs == {"matcher": group["matcher"], "hooks": [mine]}
    assert "TodoWrite" in ours["matcher"]


@pytest.mark.parametrize("host", ["claude", "copilot", "opencode"])
def test_doctor_names_a_python_that_is_gone_or_has_lost_the_journal(setup, db, tmp_path, monkeypatch, host):
    python = tmp_path / "env/python"
    monkeypatch.setattr(launch, "_program", lambda: [str(python), "-P", "-m", "journal"])
    setup(host, "--user")
    assert [f"{python} is missing" in line for line in problems(db)] == [True, True]
    python.parent.mkdir()
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    python.chmod(0o755)
    assert ["No module named journal" in line for line in problems(db)] == [True, True]


def test_doctor_names_doubled_hooks_and_setup_mends_them(setup, db):
    repository(Path.cwd())
    setup("claude")
    setup("claude", "--user")
    (line,) = problems(db)
    assert line.startswith("doubled") and str(hook_file("claude")) in line
    assert main(shlex.split(line.split("`")[1])[1:]) == 0
    assert problems(db) == []
    config = json.loads(hook_file("claude").read_text())
    config["hooks"]["SessionStart"] *= 2
    hook_file("claude").write_text(json.dumps(config))
    assert [line.split(":")[0] for line in problems(db)] == ["doubled"]


@pytest.mark.parametrize("line", ["touch {0}/ran; journal hook claude", "{0}/python -P -m journal hook claude"])
def test_doctor_runs_nothing_that_a_project_supplies(db, line):
    Path("python").write_text(f"#!/bin/sh\ntouch {Path.cwd()}/ran\n")
    Path("python").chmod(0o755)
    Path(".claude").mkdir()
    hook = {"type": "command", "command": line.format(Path.cwd())}
    Path(HOOK_FILES["claude"]).write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert problems(db)[0].startswith("outdated")
    assert not Path("ran").exists()


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("host", ["cursor", "claude"])
def test_cursors_here_document_reaches_the_hook(setup, host, shell):
    setup(host)
    common = {"cursor_version": "3.0", "conversation_id": "one", "workspace_roots": [os.getcwd()]}
    for name, wanted in (("sessionStart", DECISION), ("preToolUse", "{}")):
        line = hooks_of(host)[name if host == "cursor" else name[0].upper() + name[1:]]["command"]
        event = json.dumps({**common, "hook_event_name": name})
        done = subprocess.run([shell, "-c", f"{line} <<'END'\n{event}\nEND"], input="", capture_output=True, text=True)
        assert wanted in done.stdout


@pytest.mark.parametrize("form", ["bash", *(pytest.param(form, marks=needs_powershell) for form in ("| ", "| & "))])
@pytest.mark.parametrize("host", ["cursor", "claude"])
def test_the_windows_command_runs_in_bash_and_in_both_of_cursors_pipelines(tmp_path, monkeypatch, host, form):
    folder = tmp_path / "Jo O'Neil’s (x86) $HOME `a` & b;c"
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    with Journal(folder / "j.db", project="'a, b") as j:
        log(j, DECISION, "decision")
    program = [str(folder / "python"), "-P", str(ROOT / "journal/hosts/launcher.py")]
    options, event = ["--db", str(folder / "j.db"), "--project='a, b", "--tools", "agent,db"], start_event(host)
    line = as_on_windows(monkeypatch, host, event["hook_event_name"], program, options)
    assert launch.launch_in(launch.hook_words(line)) == (program, options, {})
    if form == "bash":
        done = subprocess.run(["bash", "-c", line], input=json.dumps(event), capture_output=True, text=True)
    else:
        done = in_powershell(f"@'\n{json.dumps(event)}\n'@ {form}{line}")
    assert DECISION in done.stdout, done.stderr


@pytest.mark.parametrize(
    "program", [["/gone/python", "-P", "-m", "journal"], [sys.executable, "-P", "/gone/journal/hosts/launcher.py"]]
)
@pytest.mark.parametrize("host", HOOK_FILES)
def test_a_dead_hook_blocks_nothing(setup, monkeypatch, host, program):
    monkeypatch.setattr(launch, "_program", lambda: program)
    setup(host)
    statuses = {event: run_hook(hook["command"], {}).returncode for event, hook in hooks_of(host).items()}
    assert 2 not in statuses.values()
    if host in ("claude", "copilot"):  # Copilot runs both files, and denies the call on any failure
        assert statuses["PreToolUse"] == 0


@needs_powershell
def test_nor_does_one_on_windows(monkeypatch):
    line = as_on_windows(monkeypatch, "copilot", "PreToolUse", ["/gone/python", "-m", "journal"], [])
    assert in_powershell(line).returncode == 0
    main(["setup", "copilot", "--portable"])
    monkeypatch.setenv("PATH", os.defpath)
    done = in_powershell(hooks_of("copilot", shared=True)["PreToolUse"]["powershell"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("host", HOOK_FILES)
def test_portable_entries_hold_no_path_and_do_nothing_without_the_journal(setup, db, tmp_path, monkeypatch, host):
    setup(host)
    monkeypatch.setenv("JOURNAL_DB", str(db))
    assert main(["setup", host, "--portable"]) == 0
    written = b"".join(file_contents(Path.cwd()).values()).decode()
    assert not [path for path in (tmp_path, ROOT, sys.executable) if str(path) in written]
    for hook in hooks_of(host, shared=True).values():
        done = run_hook(hook["command"], {}, env={"PATH": str(tmp_path)})
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout in (("", "{}\n", '{"continue": true}\n') if host == "cursor" else ("",))
    monkeypatch.setenv("PATH", f"{ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JOURNAL_PYTHON", sys.executable)
    event = start_event(host)
    assert DECISION in run_hook(hooks_of(host, shared=True)[event["hook_event_name"]]["command"], event).stdout
    assert problems(db) == []


def test_portable_refuses_a_path(setup, capsys):
    assert setup("claude", "--portable") == 2
    assert "JOURNAL_DB" in capsys.readouterr().err


def test_bare_setup_offers_the_installed_hosts_and_keeps_their_journals(setup, db, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "codex").touch(0o755)
    (Path.home() / ".gemini").mkdir()
    assert main(["setup"]) == 0
    assert "Found codex, gemini." in capsys.readouterr().out
    assert os.listdir() == []
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n\n")
    with open(terminal) as stdin, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stdin)
        setup()
    os.close(keyboard)
    assert [hook_file(host).exists() for host in ("codex", "gemini")] == [False, True]
    main(["setup", "--yes"])
    said = [run_hook(hooks_of(host)["SessionStart"]["command"], start_event(host)) for host in ("codex", "gemini")]
    assert [DECISION in done.stdout for done in said] == [False, True]


def test_claude_desktops_windows_package_has_a_config_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    usual = tmp_path / "Roaming/Claude/claude_desktop_config.json"
    packaged = tmp_path / "Local/Packages/Claude_abc/LocalCache/Roaming/Claude" / usual.name

    def place():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            return Path(hosts.get("claude-desktop").config_files(None).server)

    assert place() == usual
    packaged.parent.mkdir(parents=True)
    assert place() == packaged
    usual.parent.mkdir(parents=True)
    usual.touch()
    assert place() == usual
    packaged.touch()
    assert place() == packaged


def test_someone_elses_opencode_plugin_is_left_alone(setup):
    plugin = Path.home() / ".config/opencode/plugin/journal.js"
    plugin.parent.mkdir(parents=True)
    plugin.write_text("export const Diary = async () => ({})\n")
    assert (setup("opencode"), setup("opencode", "--remove")) == (1, 0)
    assert "Diary" in plugin.read_text()


@pytest.mark.parametrize("flags", [[], ["--tools", "all"]])
def test_bare_setup_keeps_committed_files_portable(tmp_path, monkeypatch, flags):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "codex").touch(0o755)
    main(["setup", "codex", "--portable", *flags])
    hooks = Path(HOOK_FILES["codex"])
    committed = {path: path.read_text() for path in hooks.parent.iterdir()}
    hooks.write_text(json.dumps({"hooks": {"SessionStart": json.loads(hooks.read_text())["hooks"]["SessionStart"]}}))
    assert main(["setup", "--yes"]) == 0
    assert json.loads(hooks.read_text()) == json.loads(committed.pop(hooks))
    assert {path: path.read_text() for path in committed} == committed
    assert file_contents(Path.home()) == {}


def test_bare_portable_setup_keeps_every_option_but_the_path(setup, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "codex").touch(0o755)
    setup("codex", "--project", "shop", "--read-only")
    assert main(["setup", "--portable", "--yes"]) == 0
    line = hooks_of("codex", shared=True)["SessionStart"]["command"]
    assert "&& journal hook codex --project shop --read-only ||" in line


def test_bare_setup_updates_the_users_registration_and_adds_no_other(setup, db, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    for host in ("claude", "claude-desktop"):
        setup(host, "--user")
    assert "Registered the hooks" in capsys.readouterr().out
    current, hooks = file_contents(Path.home()), Path.home() / HOOK_FILES["claude"]
    config = json.loads(hooks.read_text())
    del config["hooks"]["SessionEnd"]
    hooks.write_text(json.dumps(config, indent=2) + "\n")
    assert main(["setup", "--yes"]) == 0
    said = capsys.readouterr().out
    assert f"Updated the hooks in {hooks}" in said and "Registered" not in said
    assert (os.listdir(), file_contents(Path.home())) == ([], current)
    setup("claude-desktop")
    tied = file_contents(Path.home())
    assert main(["setup", "--yes"]) == 0 and file_contents(Path.home()) == tied != current
