"""A server that is started in the home folder takes its project from the client, or says that it has none."""

import sys
from pathlib import Path

import pytest
from support import environment

from journal import Journal

mcp, anyio = pytest.importorskip("mcp"), pytest.importorskip("anyio")


def logged(db, folder, roots, mode, *arguments):
    """Log a note through a server that was started in the folder, and return the texts of the reply."""

    async def list_roots(_context):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=root.as_uri()) for root in roots])

    async def call():
        words = ["-m", "journal.server", "--db", str(db), *arguments]
        server = mcp.StdioServerParameters(command=sys.executable, args=words, env=environment(), cwd=folder)
        async with mcp.Client(server, mode=mode, list_roots_callback=None if roots is None else list_roots) as client:
            result = await client.call_tool("journal_log", {"text": "Prices are in cents"})
        assert not result.is_error
        return [part.text for part in result.content]

    return anyio.run(call)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_first_root_that_is_a_folder_is_the_project(db, tmp_path, monkeypatch, mode):
    project = tmp_path / "my café"
    project.mkdir()
    assert len(logged(db, Path.home(), [tmp_path / "gone", project], mode)) == 1
    monkeypatch.chdir(project)
    with Journal(db) as j:
        assert j.list("event")["total"] == 1


@pytest.mark.parametrize(("roots", "mode"), [(None, "auto"), ([], "auto"), ([], "legacy")])
def test_without_roots_the_reply_says_so(db, roots, mode):
    result, note = logged(db, Path.home(), roots, mode)
    assert result.startswith('{"ref"') and str(Path.home()) in note


def test_a_server_that_has_a_project_keeps_it(j, db, tmp_path):
    assert len(logged(db, Path.cwd(), [tmp_path], "legacy")) == 1
    assert j.list("event")["total"] == 1
    assert len(logged(db, Path.home(), None, "auto", "--project", "shop")) == 1
