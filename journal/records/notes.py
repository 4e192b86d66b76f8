"""Notes: a title and a body in a namespace, identified by their content."""

from journal.records import named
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
