"""Facts: small values recalled by key."""

from journal.context import Context
from journal.records import model, store
from journal.records.model import Record


def remember(
    ctx: Context,
    key: str,
    text: str,
    *,
    scope: str | None = None,
    namespace: str = model.DEFAULT_NAMESPACE,
    any_project: bool = False,
) -> Record:
    """Store a value under a key, in place of any that it had."""
    draft = Record("fact", ctx.project, model.home_of(ctx.project, scope), name=key, namespace=namespace)
    return store.put_named(ctx, draft, any_project=any_project, text=text, author=ctx.user_name)
