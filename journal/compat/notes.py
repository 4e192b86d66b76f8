"""The notes toolset, which replaces sqlite-mcp-memory."""

from __future__ import annotations

from typing import Annotated

from journal import limits
from journal.compat import cross_project
from journal.context import Context
from journal.records import interop, lookup, store
from journal.records.model import Record
from journal.tools.arguments import Arg, ArgumentPolicy
from journal.tools.results import AddNoteResult, DeleteNoteResult, SearchNotesResult
from journal.tools.tool import Toolset

toolset = Toolset(ArgumentPolicy(compat=True, stringifies=()))

Text = Annotated[str, Arg(max_length=limits.TEXT)]


@toolset.tool("write", idempotent=True)
def add_note(ctx: Context, namespace: str, title: Text, body: Text) -> AddNoteResult:
    """Store a note in a namespace. The same title and body again give the same id, and add nothing."""
    return {"id": str(_add(ctx, namespace, title, body).name)}


@toolset.tool("read")
def search_notes(
    ctx: Context,
    namespace: str,
    query: Annotated[str, Arg("A literal substring; empty matches every note", max_length=limits.QUERY, blank=True)],
    limit: Annotated[int, Arg("Default 10", minimum=1, maximum=limits.LIST_ITEMS)] = 10,
) -> SearchNotesResult:
    """Find the notes of one namespace whose title or body holds the query, oldest first."""
    found = _search(ctx, namespace, query, limit)
    return {"matches": [{"id": str(note.name), "title": note.title, "body": note.text} for note in found]}


@toolset.tool("erase", idempotent=True)
def delete_note(
    ctx: Context, namespace: str, ident: Annotated[str, Arg("The note's id", aliases=("id",))]
) -> DeleteNoteResult:
    """Delete a note from a namespace for good."""
    return {"deleted": _delete(ctx, namespace, ident)}


def _add(ctx: Context, namespace: str, title: str, body: str) -> Record:
    """Store the note, unless any project has it in that namespace."""
    draft = Record("note", ctx.project, ctx.project, name=interop.note_id(title, body), namespace=namespace)
    return store.put_named(ctx, draft, any_project=True, title=title, text=body)


def _search(ctx: Context, namespace: str, text: str, limit: int) -> list[Record]:
    """Return the namespace's notes whose title or body holds the text, oldest first."""
    filter_ = cross_project.in_all_projects(ctx, "note")._replace(namespace=namespace).holding(text)
    return cross_project.page(ctx, filter_, limit, oldest_first=True)


def _delete(ctx: Context, namespace: str, ident: str) -> bool:
    """Purge the note, and return whether there was one. Copies in several projects count as one."""
    deleted = False
    while cross_project.purge(ctx, lookup.in_any_project(ctx, "note", ident, namespace)):
        deleted = True
    return deleted
