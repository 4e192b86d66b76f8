"""What an agent may read and change through the server."""

import asyncio

import pytest
from support import command, mcp_call, mcp_client, refs

from journal import Journal


@pytest.fixture
def other(db):
    with Journal(db, project="blog") as journal:
        yield journal


def as_agent(db, steps, *arguments):
    async def run():
        async with mcp_client("--db", db, *arguments) as client:
            await steps(client)

    asyncio.run(run())


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, (tool, arguments, result.content[0].text)
    return result.content[0].text


def exported(db, project):
    return command("--db", db, "export", "--project", project).stdout


def test_only_listed_tools_answer(db, other):
    other.remember("merger", "Acme buys us")

    async def steps(client):
        for tool in ("db_memory_get", "db_memory_delete", "memory_stats", "add_note", "db_memory_gte"):
            said = await refusal(client, tool, key="merger")
            assert said.startswith("unknown_tool") and "Did you mean 'db_" not in said

    async def standing_in(client):
        assert (await mcp_call(client, "db_memory_get", key="merger"))["value"] == "Acme buys us"
        assert await mcp_call(client, "db_memory_delete", key="merger") == {"deleted": True}

    as_agent(db, steps)
    as_agent(db, standing_in, "--tools", "agent,db")


def test_another_project_is_read_only_by_asking_for_all(db, other):
    found, unasked = other.log("Acme buys us")["ref"], other.log("Salaries rise")["ref"]

    async def steps(client):
        assert refs(await mcp_call(client, "journal_search", query="Acme")) == []
        assert "scope 'all'" in await refusal(client, "journal_read", ref=found)
        assert (await refusal(client, "journal_read", ref=found[:7])).startswith("not_found")
        assert refs(await mcp_call(client, "journal_search", query="Acme", scope="all")) == [found]
        assert (await mcp_call(client, "journal_read", ref=found))["text"] == "Acme buys us"
        assert (await refusal(client, "journal_read", ref=unasked)).startswith("forbidden")
        assert (await mcp_call(client, "journal_read", ref=unasked, scope="all"))["text"] == "Salaries rise"

    as_agent(db, steps)


def test_no_tool_changes_another_project(j, db, other):
    j.log("Started")
    session, event = other.session("acme")["ref"], other.log("Chose Acme", type="decision")["ref"]
    todo, hidden = other.todo("Call Acme")["ref"], other.forget(other.log("Wrong")["ref"])["ref"]
    lesson = other.learn("Ask Acme first", "unsure", scope="project")["ref"]
    before = exported(db, "blog")

    async def steps(client):
        assert lesson in refs(await mcp_call(client, "journal_search", query="Acme", scope="all"))
        for tool, arguments in [
            *(("journal_forget", {"ref": ref, "purge": purge}) for ref in (session, event) for purge in (False, True)),
            ("journal_forget", {"ref": hidden, "restore": True}),
            ("journal_log", {"text": "Chose nobody", "replaces": event}),
            ("journal_learn", {"text": "Never ask", "when": "unsure", "replaces": lesson}),
            ("journal_todo", {"ref": todo, "status": "completed"}),
            ("journal_todo", {"ref": todo, "claim": True}),
            ("journal_todo", {"title": "Sign", "after": [todo]}),
            ("journal_outcome", {"result": "failure", "refs": [lesson]}),
        ]:
            assert (await refusal(client, tool, **arguments)).startswith("forbidden")
        assert (await mcp_call(client, "journal_outcome", result="failure"))["lessons"] == []
        assert (await mcp_call(client, "journal_session", name=session, status="abandoned"))["name"] != "acme"

    as_agent(db, steps)
    assert "Chose Acme" in before and exported(db, "blog") == before


def test_another_projects_global_record_can_be_corrected_but_not_taken_away(db, other):
    lesson = other.learn("Pin versions", "installing", scope="global")["ref"]

    async def steps(client):
        correction = {"text": "Use a lock file", "when": "installing", "replaces": lesson}
        assert (await refusal(client, "journal_forget", ref=lesson)).startswith("forbidden")
        assert (await refusal(client, "journal_learn", **correction, scope="project")).startswith("forbidden")
        assert len((await mcp_call(client, "journal_outcome", result="success", refs=[lesson]))["lessons"]) == 1
        await mcp_call(client, "journal_learn", **correction)

    as_agent(db, steps)
    assert [one.text for one in other.iter_records("lesson")] == ["Use a lock file"]


def test_the_users_rules_can_only_be_widened(j, db, other):
    own = j.rule("Never drop tables", commands=["make drop", "dropdb"])["ref"]
    everywhere = other.rule("Never force a push", scope="global")["ref"]
    dropped = j.forget(j.rule("Use tabs")["ref"])["ref"]

    async def steps(client):
        shared = (await mcp_call(client, "journal_rule", text="Write tests"))["ref"]
        j.share(shared)
        for ref in (own, everywhere, shared):
            for tool, arguments in [
                ("journal_forget", {"ref": ref}),
                ("journal_forget", {"ref": ref, "purge": True}),
                ("journal_rule", {"text": "Anything goes", "replaces": ref}),
                ("journal_rule", {"text": j.get(ref).text, "commands": ["dropdb"], "replaces": ref}),
            ]:
                assert "a rule that the user set" in await refusal(client, tool, **arguments)
        for how in ("restore", "purge"):
            assert "a rule that the user set" in await refusal(client, "journal_forget", ref=dropped, **{how: True})
        assert (await mcp_call(client, "journal_rule", text="Never drop tables", commands=["psql"]))["ref"] == own
        recorded = (await mcp_call(client, "journal_rule", text="Be brief"))["ref"]
        await mcp_call(client, "journal_forget", ref=recorded, purge=True)

    as_agent(db, steps)
    assert {rule.text for rule in j.iter_records("rule")} == {"Never drop tables", "Never force a push", "Write tests"}
    assert j.read(own)["commands"] == ["make drop", "dropdb", "psql"]


def test_restoring_its_own_rule_does_not_replace_the_users(j, db):
    users = j.rule("Never drop tables")["ref"]

    async def steps(client):
        recorded = (await mcp_call(client, "journal_rule", text="Drop freely"))["ref"]
        assert j.rule("Drop freely", replaces=users)["ref"] == recorded
        j.forget(recorded)
        assert (await refusal(client, "journal_forget", ref=recorded, restore=True)).startswith("forbidden")

    as_agent(db, steps)
    assert [rule.ref for rule in j.iter_records("rule")] == [users]
