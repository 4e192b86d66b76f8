"""Where `journal setup` puts a project's entries: out of git's sight, and in reach of that project alone."""

import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from host_configs import HOOK_FILES, LOCAL_HOOKS, hook_file, hooks_of, problems, run_hook, start_event
from host_events import log
from support import command, file_contents, git, repository

from journal import Journal
from journal.__main__ import main

HOSTS = ("claude", "codex", "gemini", "cursor", "copilot", "opencode", "vscode")
SHARED_SERVERS = {
    "claude": ".mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/mcp.json",
    "copilot": ".github/mcp.json",
    "opencode": "opencode.json",
    "vscode": ".vscode/mcp.json",
}
DECISION = "Prices are in cents"


@pytest.fixture(autouse=True)
def shop(scratch, j):
    repository(Path.cwd())
    log(j, DECISION, "decision")
    return Path.cwd()


@pytest.fixture
def setup(db):
    return lambda *arguments: main(["setup", *arguments, "--db", str(db)])


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def commit(folder=".", *flags):
    git(folder, "add", "-A", *flags)
    git(folder, "commit", "--allow-empty", "-m", "More")


def staged(folder="."):
    """Return the text of all that `git add -A` takes."""
    git(folder, "add", "-A")
    files = (Path(folder, name) for name in git(folder, "ls-files").splitlines())
    return "".join(file.read_text() for file in files if file.is_file())


def everything():
    return file_contents(Path.home()), file_contents(Path.cwd())


def kinds(db):
    return {line.split(":")[0] for line in problems(db)}


def as_release_1_1(host, db, tmp_path, monkeypatch):
    """Put entries with this machine's paths in the project's shared files. They are those that --user writes."""
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path / "another home"))
        users, shared = (
            json.loads(command("setup", host, "--print", "--json", *flags).stdout)["files"]
            for flags in (["--user", "--db", db], ["--portable"])
        )
    for entries, place in zip(users, shared, strict=True):
        save(place["path"], entries["snippet"] + "\n")


def digest(host, folder, session="one"):
    """Run the start hook in the user's config as the host does when it is opened in a folder."""
    event = {**start_event(host, session), "cwd": str(folder)}
    line = hooks_of(host)[event["hook_event_name"]]["command"]
    if host == "cursor":
        return run_hook(line, event, cwd=Path.home() / ".cursor", env={"CURSOR_PROJECT_DIR": str(folder)}).stdout
    return run_hook(line, event, cwd=folder).stdout


@pytest.mark.parametrize("theirs", ["none", "untracked", "tracked"])
@pytest.mark.parametrize("host", HOSTS)
def test_git_takes_no_path_and_removal_restores_every_file(setup, db, host, theirs):
    if theirs != "none":
        save(SHARED_SERVERS[host], 'model = "o"\n' if host == "codex" else '{"theme": "dark"}\n')
    if theirs == "tracked":
        commit()
    before = everything()
    is_refused = (host, theirs) == ("vscode", "tracked")
    assert setup(host, "--dry-run") == is_refused and everything() == before
    assert setup(host) == is_refused
    written = everything()
    assert setup(host) == is_refused and everything() == written
    assert str(db) not in git(".", "diff")
    assert git(".", "ls-files", "--others", "--exclude-standard") == SHARED_SERVERS[host] * (
        theirs == "untracked" and host != "vscode"
    )
    assert problems(db) == []
    assert setup(host, "--remove") == 0
    assert everything() == before


def test_claude_code_gets_its_local_files_in_the_main_worktree(setup, shop, db, tmp_path, monkeypatch):
    save(LOCAL_HOOKS, '{"permissions": {}}')
    git(shop, "worktree", "add", tmp_path / "second")
    monkeypatch.chdir(tmp_path / "second")
    assert setup("claude") == 0
    config = json.loads((Path.home() / ".claude.json").read_text())
    assert list(config) == ["projects"] and "journal" in config["projects"][str(shop)]["mcpServers"]
    assert list(json.loads((shop / LOCAL_HOOKS).read_text())) == ["permissions", "hooks"]
    assert staged(shop) == staged() == "" and problems(db) == []


@pytest.mark.parametrize("hindrance", ["tracked", "negated", "linked", "committed later"])
def test_a_local_file_that_git_would_commit_is_not_used(setup, shop, db, hindrance):
    excluded = Path(".git/info/exclude").read_text()
    if hindrance == "negated":
        save(".gitignore", "!.claude/**\n")
    elif hindrance == "linked":
        save("team/settings.json", "{}")
        Path(".claude").symlink_to("team")
    else:
        if hindrance == "committed later":
            setup("claude")
        save(LOCAL_HOOKS, "{}")
        commit(".", "--force")
        assert kinds(db) == ({"uncovered"} if hindrance == "committed later" else set())
    assert setup("claude") == 0
    assert str(db) not in staged() and Path(".git/info/exclude").read_text() == excluded
    assert DECISION in digest("claude", shop) and problems(db) == []


@pytest.mark.parametrize("host", ["codex", "gemini", "cursor", "copilot"])
def test_hooks_act_in_subfolders_and_later_worktrees_and_in_no_other_project(setup, shop, db, tmp_path, host):
    setup(host)
    (shop / "src").mkdir()
    git(shop, "worktree", "add", tmp_path / "second")
    assert all(DECISION in digest(host, folder, folder.name) for folder in (shop / "src", tmp_path / "second"))
    for other in (repository(tmp_path / "elsewhere/shop"), repository(shop / "vendor"), Path.home()):
        name = {"gemini": "BeforeAgent", "cursor": "beforeSubmitPrompt"}.get(host, "UserPromptSubmit")
        event = {"hook_event_name": name, "session_id": "two", "cwd": str(other), "prompt": "Plan the merger"}
        done = run_hook(hooks_of(host)[name]["command"], event, cwd=other)
        assert (done.returncode, done.stdout) == (0, '{"continue": true}\n' * (host == "cursor"))
    assert "merger" not in command("export", "--db", db).stdout


def test_a_repository_stays_set_up_when_it_moves_and_the_next_in_its_place_is_not(setup, shop, tmp_path):
    setup("codex", "--project", "shop")
    moved = shop.rename(tmp_path / "moved")
    assert DECISION in digest("codex", moved)
    assert digest("codex", repository(shop), "two") == ""


def test_a_folder_without_git_is_covered_with_its_subfolders_and_stays_so_as_a_repository(setup, tmp_path, monkeypatch):
    (tmp_path / "plain/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "plain")
    setup("claude", "--project", "shop")
    assert DECISION in digest("claude", Path.cwd() / "src") and digest("claude", tmp_path, "two") == ""
    assert staged(repository(Path.cwd())) == "" and DECISION in digest("claude", Path.cwd(), "three")


def test_the_server_has_tools_only_where_it_was_set_up(setup, shop, tmp_path):
    pytest.importorskip("mcp")
    setup("codex", "--tools", "notes")
    server = tomllib.loads((Path.home() / ".codex/config.toml").read_text())["mcp_servers"]["journal"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    requests = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"}]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **request}) + "\n" for request in requests)

    def tools(folder):
        said = subprocess.check_output([server["command"], *server["args"]], input=lines, text=True, cwd=folder)
        return [tool["name"] for tool in json.loads(said.splitlines()[-1])["result"]["tools"]]

    assert "add_note" in tools(shop) and tools(repository(tmp_path / "other")) == []


@pytest.mark.parametrize("user_first", [True, False])
def test_each_project_keeps_its_journal_beside_a_setup_for_the_user(setup, shop, tmp_path, monkeypatch, user_first):
    other, usual = repository(tmp_path / "other"), tmp_path / "usual.db"
    with Journal(usual, project="other") as j:
        log(j, "Dates are in UTC", "decision")
    steps = [
        lambda: main(["setup", "codex", "--user", "--db", str(usual), "--project", "other"]),
        lambda: setup("codex"),
    ]
    for step in steps if user_first else reversed(steps):
        assert step() == 0
    assert DECISION in digest("codex", shop) and "UTC" in digest("codex", other)
    setup("codex", "--remove")
    assert "UTC" in digest("codex", shop, "two") and "--project-list" not in hook_file("codex").read_text()
    setup("codex")
    setup("codex", "--user", "--remove")
    assert DECISION in digest("codex", shop, "three") and digest("codex", other, "three") == ""
    monkeypatch.chdir(other)
    setup("codex")
    setup("codex", "--remove")
    assert DECISION in digest("codex", shop, "four") and digest("codex", other, "four") == ""


def test_a_server_for_every_project_does_not_bring_hooks_to_them(setup, tmp_path):
    setup("codex", "--user")
    hook_file("codex").unlink()
    setup("codex", "--project", "shop")
    assert digest("codex", repository(tmp_path / "other")) == ""


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize("host", HOSTS)
def test_doctor_names_the_releases_paths_and_its_remedy_moves_them(db, tmp_path, monkeypatch, host, tracked):
    as_release_1_1(host, db, tmp_path, monkeypatch)
    if tracked:
        commit()
    exposed = [line for line in problems(db) if line.startswith("exposed")]
    assert SHARED_SERVERS[host] in exposed[0]
    assert main(shlex.split(exposed[0].split("`")[1])[1:]) == 0
    assert str(db) not in staged()
    if host != "vscode":
        assert staged() == "" and problems(db) == []
        assert str(db).encode() in b"".join(file_contents(Path.home()).values())


def test_a_move_takes_the_users_variables_along_and_clears_other_worktrees(setup, shop, db, tmp_path, monkeypatch):
    as_release_1_1("claude", db, tmp_path, monkeypatch)
    config = json.loads(Path(".mcp.json").read_text())
    config["mcpServers"]["journal"]["env"] = {"JOURNAL_AUTHOR": "Kim"}
    save(".mcp.json", json.dumps(config))
    git(shop, "worktree", "add", tmp_path / "second")
    monkeypatch.chdir(tmp_path / "second")
    setup("claude")
    assert staged(shop) == "" and "Kim" in (Path.home() / ".claude.json").read_text()


def test_old_entries_stay_until_the_new_ones_are_written(setup, db, tmp_path, monkeypatch):
    as_release_1_1("codex", db, tmp_path, monkeypatch)
    save(hook_file("codex"), "{")
    assert setup("codex") == 1
    assert str(db) in Path(HOOK_FILES["codex"]).read_text()


def test_a_teams_portable_entries_stay_and_doctor_says_where_they_do_not_reach(setup, db):
    main(["setup", "gemini", "--portable"])
    commit()
    assert [line for line in problems(db) if line.startswith("uncovered") and "a subfolder" in line]
    setup("gemini")
    assert not kinds(db) & {"uncovered", "doubled"}
    setup("gemini", "--remove")
    assert git(".", "status", "--short") == ""
    main(["setup", "gemini", "--remove", "--portable"])
    assert staged() == ""


def test_a_users_config_that_is_kept_in_git_gets_no_path_either(setup, shop, db, tmp_path):
    dotfiles = repository(tmp_path / "dotfiles")
    save(dotfiles / "codex/config.toml", 'model = "o"\n')
    commit(dotfiles)
    (Path.home() / ".codex").symlink_to(dotfiles / "codex")
    assert setup("codex") == 0
    assert str(db) in Path(HOOK_FILES["codex"]).read_text() and str(tmp_path) not in staged() + staged(dotfiles)
    git(shop, "worktree", "add", tmp_path / "second")
    (line,) = problems(db)
    assert line.startswith("uncovered") and str(tmp_path / "second") in line


def test_an_excluded_file_stays_so_while_any_worktree_has_it(setup, shop, tmp_path, monkeypatch):
    git(shop, "worktree", "add", tmp_path / "second")
    setup("vscode")
    monkeypatch.chdir(tmp_path / "second")
    setup("vscode")
    main(["setup", "vscode", "--portable", "--remove"])
    assert (shop / ".vscode/mcp.json").exists() and staged(shop) == ""


def test_a_damaged_list_captures_nothing_and_doctor_names_it(setup, shop, db):
    setup("codex")
    (Path.home() / ".codex/journal-codex-projects.json").write_text("[1")
    assert digest("codex", shop) == "" and kinds(db) == {"unread"} and setup("codex") == 1


@pytest.mark.parametrize("flags", [["--user"], ["--portable"]])
@pytest.mark.parametrize("saved", ['{\n  // ours\n  "mcp": {}\n}\n', '/* } */ {"a": "//", "mcp": {"b": {},}, // c\n}'])
def test_opencodes_jsonc_is_used_and_keeps_its_comments(flags, saved):
    file = Path(Path.home() / ".config/opencode" if "--user" in flags else ".", "opencode.jsonc")
    save(file, saved)
    assert main(["setup", "opencode", *flags]) == 0
    assert '"journal"' in file.read_text() and not file.with_suffix(".json").exists()
    assert main(["setup", "opencode", *flags, "--remove"]) == 0
    assert file.read_text() == saved


def test_a_comment_in_an_empty_object_is_kept():
    save("opencode.jsonc", '{\n  "mcp": {\n    // none yet\n  }\n}\n')
    assert main(["setup", "opencode", "--portable"]) == main(["setup", "opencode", "--portable", "--remove"]) == 0
    assert "// none yet\n" in Path("opencode.jsonc").read_text()
