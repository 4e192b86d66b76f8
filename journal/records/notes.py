"""Notes: a title and a body in a namespace, identified by their content."""

from journal.records import everywhere, lookup, named
from journal.records.model import Record
from journal.records.workspace import Workspace


def note_id(title: str, body: str) -> str:
    """The namespace is no part of it, so equal notes in two namespaces share an id."""
    from hashlib import sha256

    return sha256(f"{title}\0{body}".encode()).hexdigest()[:24]


def add(ws: Workspace, namespace: str, title: str, body: str) -> Record:
    """Stores the note, unless any project has it in that namespace."""
    draft = Record("note", ws.project, ws.project, name=note_id(title, body), namespace=namespace)
    return named.put(ws, draft, any_project=True, title=title, text=body)


def search(ws: Workspace, namespace: str, text: str, limit: int) -> list[Record]:
    """The namespace's notes whose title or body holds the text, oldest first."""
    chosen = everywhere.among(ws, "note")._replace(namespace=namespace).holding(text)
    return everywhere.page(ws, chosen, limit, oldest_first=True)


def delete(ws: Workspace, namespace: str, ident: str) -> bool:
    """Purges the note. Copies in several projects are one note, since its content is its identity."""
    deleted = False
    while everywhere.purge(ws, lookup.in_any_project(ws, "note", ident, namespace)):
        deleted = True
    return deleted
