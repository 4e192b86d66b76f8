"""The manual's commands and examples run as written, and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT, command, environment, git, repository

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    assert found
    return found


@pytest.fixture
def shell(tmp_path):
    """Runs lines where `python` and `journal` are this checkout's, and gives what they print."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, arguments in (("python", ""), ("journal", "-m journal")):
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        (folder / name).chmod(0o755)

    def run(lines):
        env = environment(PATH=f"{folder}{os.pathsep}{os.environ['PATH']}")
        done = subprocess.run(["sh", "-ec", lines], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_readmes_commands(shell):
    shutil.copytree(ROOT / "examples", "examples")
    demo, tour = blocks("README.md", "sh")
    assert shell(demo) == (ROOT / "examples/expected.json").read_text(encoding="utf-8")
    assert shell(tour).count("Caching keys in Redis broke rotation") == 2  # in the digest, and found by the search
    with open("report.html", encoding="utf-8") as report:
        assert "Rotate keys" in report.read()


def test_the_readmes_setup_and_config(shell):
    (setup,) = re.findall(r"journal setup \w+", blocks("README.md", "console")[0])
    shell(setup)
    with open(".mcp.json") as written:
        assert "serve" in json.load(written)["mcpServers"]["journal"]["args"]
    pytest.importorskip("mcp")
    (config,) = blocks("README.md", "json")
    arguments = json.loads(config)["mcpServers"]["journal"]["args"]
    assert shell(
        shlex.join(["python", str(ROOT / "scripts/mcp_smoke.py"), "env", f"PYTHONPATH={ROOT}", "journal", *arguments])
    ).endswith("ok\n")


def test_the_lesson_example(shell):
    shell(blocks("docs/trust.md", "sh")[0])
    (lesson,) = json.loads(shell("journal list lesson --json"))["results"]
    assert json.loads(shell(f"journal read {lesson['ref']} --json"))["successes"] == 1


def test_the_team_recipe(shell, tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "start"), "team.git")
    for name, recipe in zip(("Ada", "Bo"), blocks("docs/team.md", "sh"), strict=True):
        git(tmp_path, "clone", "start", name, "-c", f"user.name={name}", "-c", "user.email=a@example.invalid")
        git(tmp_path / name, "remote", "set-url", "origin", tmp_path / "team.git")
        printed = shell(f"cd ../{name}; export JOURNAL_DB=../{name}.db\n{recipe}")
    assert re.search("Sign tokens with EdDSA.*by Ada", printed)
    (tmp_path / "Bo/.journal/by-hand.md").write_text(blocks("docs/team.md", "markdown")[0])
    assert "Run the migrations" in shell("cd ../Bo; JOURNAL_DB=../Bo.db journal list lesson")


def test_the_recipes_for_two_machines_and_a_container(shell, tmp_path):
    def on(machine, lines):
        return shell(f"export HOME={shlex.quote(str(tmp_path / machine))} REMOTE=../remote.git\n{lines}")

    first, second, container = blocks("docs/sync.md", "sh")
    shell("git init --bare ../remote.git")
    assert "will send to" in on("laptop", first)
    assert "Run the prod migration" in on("desk", second)
    assert "Run the prod migration" in on("container", f"{container}journal resume")
    assert "needs a lock timeout" in on("laptop", "journal sync; journal resume")


def test_the_digest_shown_is_the_demos():
    results = json.loads((ROOT / "examples/expected.json").read_text(encoding="utf-8"))["results"]
    (digest,) = [result["text"] for result in results if list(result) == ["text"]]
    assert set(blocks("docs/resume.md", "markdown")[0].splitlines()) <= set(digest.splitlines())


def test_the_request_example():
    *_, ready = json.loads(command("-", stdin=blocks("docs/requests.md", "json")[0]).stdout)["results"]
    assert [todo["title"] for todo in ready["results"]] == ["Publish the keys"]


@pytest.mark.parametrize("example", blocks("docs/python.md", "python"))
def test_the_python_examples(example):
    assert "assert " in example
    exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
