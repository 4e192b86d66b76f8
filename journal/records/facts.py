"""Facts: small values recalled by key."""

from journal.records import model, named
from journal.records.model import Record
from journal.records.workspace import Workspace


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
    return named.put(ws, draft, any_project=any_project, text=text)
