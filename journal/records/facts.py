"""Facts: small values recalled by key."""

from journal.context import Workspace
from journal.records import model, store
from journal.records.model import Record


def remember(
    ws: Workspace,
    key: str,
    text: str,
    *,
    scope: str | None = None,
    namespace: str = model.DEFAULT_NAMESPACE,
    any_project: bool = False,
) -> Record:
    draft = Record("fact", ws.project, model.home_of(ws.project, scope), name=key, namespace=namespace)
    return store.put_named(ws, draft, any_project=any_project, text=text)
