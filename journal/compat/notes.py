"""The notes toolset, which stands in for sqlite-mcp-memory."""

from __future__ import annotations

from typing import Annotated

from journal import limits
from journal.compat import cross_project
from journal.context import Workspace
from journal.records import lookup, store
from journal.records.model import Record
from journal.tools.arguments import Arg, Manners
from journal.tools.tool import Toolset
from journal.util.jsonio import Json

toolset = Toolset(Manners(stand_in=True, stringifies=()))

Text = Annotated[str, Arg(longest=limits.TEXT)]


@toolset.tool("write", idempotent=True)
def add_note(ws: Workspace, namespace: str, title: Text, body: Text) -> Json:
    """Store a note in a namespace. The same title and body again give the same id, and add nothing."""
    return {"id": _add(ws, namespace, title, body).name}


@toolset.tool("read")
def search_notes(
    ws: Workspace,
    namespace: str,
    query: Annotated[str, Arg("A literal substring; empty matches every note", longest=limits.QUERY, blank=True)],
    limit: Annotated[int, Arg("Default 10", least=1, most=limits.LIST_ITEMS)] = 10,
) -> Json:
    """Find the notes of one namespace whose title or body holds the query, oldest first."""
    found = _search(ws, namespace, query, limit)
    return {"matches": [{"id": note.name, "title": note.title, "body": note.text} for note in found]}


@toolset.tool("erase", idempotent=True)
def delete_note(ws: Workspace, namespace: str, ident: Annotated[str, Arg("The note's id", aliases=("id",))]) -> Json:
    """Delete a note from a namespace for good."""
    return {"deleted": _delete(ws, namespace, ident)}


def note_id(title: str, body: str) -> str:
    """The namespace is no part of it, so equal notes in two namespaces share an id."""
    from hashlib import sha256

    return sha256(f"{title}\0{body}".encode()).hexdigest()[:24]


def _add(ws: Workspace, namespace: str, title: str, body: str) -> Record:
    """Stores the note, unless any project has it in that namespace."""
    draft = Record("note", ws.project, ws.project, name=note_id(title, body), namespace=namespace)
    return store.put_named(ws, draft, any_project=True, title=title, text=body)


def _search(ws: Workspace, namespace: str, text: str, limit: int) -> list[Record]:
    """The namespace's notes whose title or body holds the text, oldest first."""
    chosen = cross_project.in_all_projects(ws, "note")._replace(namespace=namespace).holding(text)
    return cross_project.page(ws, chosen, limit, oldest_first=True)


def _delete(ws: Workspace, namespace: str, ident: str) -> bool:
    """Purges the note. Copies in several projects are one note, since its content is its identity."""
    deleted = False
    while cross_project.purge(ws, lookup.in_any_project(ws, "note", ident, namespace)):
        deleted = True
    return deleted
