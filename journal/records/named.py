"""Sessions, facts, documents and notes: storing under a name that may be in use."""

from typing import Any

from journal.records import lookup, store
from journal.records.model import Record
from journal.records.workspace import Workspace


def holder(ws: Workspace, draft: Record, *, any_project: bool = False) -> Record | None:
    """The record that a write of this draft would change, which may be a forgotten one."""
    assert draft.name is not None
    elsewhere = lookup.in_any_project(ws, draft.kind, draft.name, draft.namespace) if any_project else None
    return elsewhere or lookup.in_home(ws, draft.kind, draft.name, draft.home, draft.namespace)


def put(ws: Workspace, draft: Record, *, any_project: bool = False, **fields: Any) -> Record:
    """Sets the fields that aren't None on the record of that name, creating or restoring it if need be."""
    given = {field: value for field, value in fields.items() if value is not None}
    existing = holder(ws, draft, any_project=any_project)
    if existing is None:
        return store.create(ws, draft._replace(**given))
    return store.revise(ws, existing, forgotten=0, **given)
