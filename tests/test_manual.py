"""The manual's commands and examples run as written and print what it shows, and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import example_shop
import pytest
from host_events import Host
from support import ROOT, command, git, on_a_terminal, repository

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages begin with an empty journal, and the others go on from the first day.
FROM_THE_START = ["README.md", "docs/first-day.md", "docs/hosts.md", "docs/backfill.md"]
AFTER_THE_FIRST_DAY = (
    "capture conversations search records rules reflect trust reviewing digest scripting secrets storage forgetting "
    "moving"
)
REF = r"\b[a-z]-[0-9a-z]{10}\b"
# What differs from run to run: commits, ages, dates and sizes.
VARYING = (
    r"(?<!-)\b[0-9a-f]{7,12}\b|\d{4}-\d\d-\d\d|\b(?:now|\d+[smhd] ago)\b|since \w+ \d+ \w+ \d+ [\d:]+|[\d,]+ bytes"
)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    assert found
    return found


def steady(text):
    """Return the text on one line, without what varies but for its refs."""
    return " ".join(re.sub(VARYING, "_", text).split())


def assert_shown(lines, printed, refs):
    """Assert that each line was printed, and note in `refs` which ref stood for each of the page's."""
    for line in map(steady, lines):
        found = re.search(f"({REF})".join(map(re.escape, re.split(REF, line))), steady(printed))
        assert found, f"The manual shows\n{line}\nbut this was printed:\n{printed}"
        refs.update(zip(re.findall(REF, line), found.groups(), strict=True))


@pytest.fixture
def shell(tmp_path):
    """Runs lines on a terminal where `python` and `journal` are this checkout's, and gives what they show."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, arguments in (("python", ""), ("journal", "-m journal")):
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        (folder / name).chmod(0o755)
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return lambda lines: on_a_terminal(["sh", "-ec", lines], PATH=path, COLUMNS=110, NO_COLOR=1)


@pytest.fixture
def follow(shell):
    """Types the commands of console blocks, and compares what they print. A line of dots stands for lines left out."""
    refs = {}

    def run(*console_blocks):
        for step in re.split(r"(?m)^\$ ", "".join(console_blocks))[1:]:
            typed, *shown = step.splitlines()
            printed = shell(re.sub(REF, lambda ref: refs[ref[0]], typed)).replace(str(Path.home()), "/home/you")
            assert_shown([line for line in shown if line != "..."], printed, refs)

    return run


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    """Goes to the folder `shop` in the home of another machine or person."""

    def move(name):
        (tmp_path / name / "shop").mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv("HOME", str(tmp_path / name))
        monkeypatch.chdir(tmp_path / name / "shop")

    return move


@pytest.fixture
def shop(move_to):
    move_to("you")
    example_shop.build()


@pytest.fixture
def first_day(shop, follow):
    follow(*blocks("docs/first-day.md", "console"))


def test_the_readmes_demo(shell):
    shutil.copytree(ROOT / "examples", "examples")
    demo, check = blocks("README.md", "sh")[0].splitlines()
    assert shell(demo) == (ROOT / "examples/expected.json").read_text(encoding="utf-8")
    assert os.access(ROOT / check.split()[0], os.X_OK)


def test_the_readme_lists_each_page_once():
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(\S+\.md)\)", PAGES[0].read_text(encoding="utf-8"))
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_each_page_with_commands_is_run():
    run = {*FROM_THE_START, *(f"docs/{name}.md" for name in [*AFTER_THE_FIRST_DAY.split(), "team", "sync"])}
    assert {page.relative_to(ROOT).as_posix() for page in PAGES if "```console" in page.read_text("utf-8")} == run


@pytest.mark.parametrize("page", FROM_THE_START)
def test_a_new_users_commands(page, shop, follow):
    follow(*blocks(page, "console"))


@pytest.mark.parametrize("name", AFTER_THE_FIRST_DAY.split())
def test_a_pages_commands(name, first_day, follow):
    follow(*blocks(f"docs/{name}.md", "console"))


def test_what_the_hooks_are_shown_to_say(first_day, follow):
    follow(*blocks("docs/rules.md", "console"))
    host = Host("claude", Path.home() / ".local/share/journal/journal.db")
    stop = host.reply_to("PreToolUse", tool_name="Bash", tool_input={"command": "make migrate"})["hookSpecificOutput"]
    assert_shown(blocks("docs/rules.md", "text"), stop["permissionDecisionReason"], {})
    reminder = host.run("pytest -q", example_shop.ERROR, status=1)
    assert_shown(blocks("docs/digest.md", "text"), reminder, {})


def test_the_config_for_any_client(shell):
    pytest.importorskip("mcp")
    (config,) = blocks("docs/hosts.md", "json")
    arguments = json.loads(config)["mcpServers"]["journal"]["args"]
    assert shell(
        shlex.join(["python", str(ROOT / "scripts/mcp_smoke.py"), "env", f"PYTHONPATH={ROOT}", "journal", *arguments])
    ).endswith("ok\n")


def test_the_team_recipe(shell, follow, move_to, tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "start"), "shop.git")
    for name in ("you", "teammate"):
        identity = ["-c", f"user.name={name}", "-c", "user.email=a@example.invalid"]
        git(tmp_path, "clone", "shop.git", f"{name}/shop", *identity)
    for name, recipe in zip(("you", "teammate"), blocks("docs/team.md", "console"), strict=True):
        move_to(name)
        follow(recipe)
    Path(".journal/by-hand.md").write_text(blocks("docs/formats.md", "markdown")[0])
    assert "Run the migrations" in shell("journal list lesson")


def test_the_recipes_for_two_machines_and_a_container(first_day, shell, follow, move_to, monkeypatch):
    monkeypatch.setenv("REMOTE", str(Path.home() / "journal.git"))
    shell('git init --bare "$REMOTE"')
    for machine in ("desk", "container"):
        git(Path.cwd(), "clone", ".", Path.home().parent / machine / "shop")
    for machine, recipe in zip(("you", "desk"), blocks("docs/sync.md", "console"), strict=True):
        move_to(machine)
        shell("git config --global user.name you")
        follow(recipe)
    move_to("container")
    assert "Publish the public keys" in shell(blocks("docs/sync.md", "sh")[0] + "journal resume")
    move_to("you")
    assert "needs a lock timeout" in shell("journal sync; journal resume")


def test_the_request_example():
    *_, ready = json.loads(command("-", stdin=blocks("docs/scripting.md", "json")[0]).stdout)["results"]
    assert [todo["title"] for todo in ready["results"]] == ["Publish the keys"]


@pytest.mark.parametrize("example", blocks("docs/python.md", "python"))
def test_the_python_examples(example):
    assert "assert " in example
    exec(example, {})


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
