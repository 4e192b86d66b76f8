"""The notes toolset, which stands in for sqlite-mcp-memory."""

from __future__ import annotations

from typing import Annotated

from journal import limits
from journal.jsonio import Json
from journal.records import notes
from journal.records.workspace import Workspace
from journal.tools.arguments import Arg, Manners
from journal.tools.declaration import Toolset

toolset = Toolset(Manners(stand_in=True, stringifies=()))

Text = Annotated[str, Arg(longest=limits.TEXT)]


@toolset.tool("write", idempotent=True)
def add_note(ws: Workspace, namespace: str, title: Text, body: Text) -> Json:
    """Store a note in a namespace. The same title and body again give the same id, and add nothing."""
    return {"id": notes.add(ws, namespace, title, body).name}


@toolset.tool("read")
def search_notes(
    ws: Workspace,
    namespace: str,
    query: Annotated[str, Arg("A literal substring; empty matches every note", longest=limits.QUERY, blank=True)],
    limit: Annotated[int, Arg("Default 10", least=1, most=limits.LIST_ITEMS)] = 10,
) -> Json:
    """Find the notes of one namespace whose title or body holds the query, oldest first."""
    found = notes.search(ws, namespace, query, limit)
    return {"matches": [{"id": note.name, "title": note.title, "body": note.text} for note in found]}


@toolset.tool("erase", idempotent=True)
def delete_note(ws: Workspace, namespace: str, ident: Annotated[str, Arg("The note's id", aliases=("id",))]) -> Json:
    """Delete a note from a namespace for good."""
    return {"deleted": notes.delete(ws, namespace, ident)}
