"""A hook learns its conversation's session from the journal's own tool calls and commands."""

import json
import re
from pathlib import Path

import pytest
from host_events import Host
from support import command, git, repository

from journal import Journal, hosts

TOOL_NAMES = [
    ("claude", "mcp__journal__{}"),
    ("claude", "mcp__plugin_journal_journal__{}"),
    ("codex", "mcp__journal__{}"),
    ("gemini", "mcp_journal_{}"),
    ("gemini", "{}"),
]


def call(host, tool, naming="mcp__journal__{}", **arguments):
    """Call a tool, and send the event that the host then sends."""
    with Journal(host.db) as j:
        parts = [{"type": "text", "text": json.dumps(j.call(tool, arguments))}]
    response = {"claude": parts, "codex": {"content": parts}, "gemini": {"llmContent": parts}}.get(host.name, parts)
    event, name = "AfterTool" if host.name == "gemini" else "PostToolUse", naming.format(tool)
    assert re.search(hosts.get(host.name).matcher("tool"), name)
    host.send(event, tool_name=name, tool_input=arguments, tool_response=response)


def goal(digest):
    return digest.partition("## Session and goal\n")[2].partition("\n")[0]


@pytest.mark.parametrize(("name", "naming"), TOOL_NAMES)
def test_two_conversations_in_one_checkout_keep_their_own_session(db, j, name, naming):
    billing, pages = Host(name, db, "a"), Host(name, db, "b")
    for host, task in ((billing, "billing"), (pages, "pages")):
        host.prompt(f"Please take on the {task} work")
        call(host, "journal_session", naming, name=task, goal=f"Goal of {task}")
        call(host, "journal_log", naming, text=f"Halfway through {task}", type="checkpoint")
    billing.stop("Done for now")
    for host, own, other in ((billing, "billing", "pages"), (pages, "pages", "billing")):
        digest = host.start("compact")
        assert f"Goal of {own}" in goal(digest)
        assert f"Halfway through {own}" in digest and f"Halfway through {other}" not in digest
        assert j.call("journal_list", {"kind": "event", "type": "exchange", "session": own})["total"] == 1


@pytest.mark.parametrize(
    ("line", "prints", "expected"),
    [
        ("journal session billing", False, "billing"),
        ("cd src && .venv/bin/journal log --session=billing 'Half done' >/dev/null", False, "billing"),
        ("uv run journal resume -s billing", False, "billing"),
        ('python3 -m journal log -s "$TASK" Half done', True, "billing"),
        ("journal log -n 5 --session billing", False, "pages"),
        ("journal search log --session billing", True, "pages"),
        ("echo journal session billing", True, "pages"),
    ],
)
def test_a_command_tells_the_session(db, j, line, prints, expected):
    j.session("billing", goal="billing")
    ref = j.log("Half done")["ref"]
    host = Host("claude", db)
    call(host, "journal_session", name="pages", goal="pages")
    host.run(line, f"{ref}\n" if prints else "")
    j.session("third", goal="third")
    assert expected in goal(host.start("compact"))


def test_a_claim_tells_the_session_but_a_subagents_call_does_not(db, j):
    host = Host("claude", db)
    j.session("billing", goal="billing")
    j.call("journal_todo", {"title": "Round"})
    call(host, "journal_todo", claim=True, session="billing")
    result = j.session("pages", goal="pages")
    host.send("PostToolUse", tool_name="mcp__journal__journal_session", tool_response=result, agent_id="x")
    assert "billing" in goal(host.start("compact"))


@pytest.mark.parametrize(
    ("name", "variable"),
    [("claude", "CLAUDE_CODE_SESSION_ID"), ("codex", "CODEX_THREAD_ID"), ("copilot", "COPILOT_AGENT_SESSION_ID")],
)
def test_an_agents_command_writes_in_its_conversations_session(db, name, variable):
    call(Host(name, db, "a"), "journal_session", name="billing")
    call(Host(name, db, "b"), "journal_session", name="pages")
    assert json.loads(command("log", "--json", "--db", db, "Work", **{variable: "a"}).stdout)["session"] == "billing"


def test_a_question_on_another_branch_leaves_that_branch_its_session(db):
    shop = repository(Path.cwd())
    call(Host("claude", db, "a"), "journal_session", name="billing", goal="billing")
    git(shop, "switch", "-c", "pages")
    visitor = Host("claude", db, "b")
    call(visitor, "journal_session", name="pages", goal="pages")
    git(shop, "switch", "main")
    visitor.prompt("How does this look on the main branch?")
    assert "billing" in goal(Host("claude", db, "c").start())
    assert "pages" in goal(visitor.start("compact"))
