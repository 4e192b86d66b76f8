"""Rules: the user's standing instructions. One that names commands or paths is a guard."""

from collections.abc import Sequence

from journal.context import Context
from journal.records import filters, listing, model, store
from journal.records.details import Via
from journal.records.model import Record
from journal.text.display import quote_for_prompt


def add(
    ctx: Context,
    text: str,
    *,
    commands: Sequence[str] = (),
    paths: Sequence[str] = (),
    scope: str | None = None,
    author: str | None = None,
    via: Via | None = None,
) -> Record:
    """Store a new rule."""
    draft = Record("rule", ctx.project, model.home_of(ctx.project, scope), text, status="active", author=author)
    details = model.with_details(draft, commands=list(commands), paths=list(paths), via=via)
    return store.create(ctx, draft._replace(details=details))


def standing(ctx: Context) -> list[Record]:
    """Return the rules that hold in this project, global ones too, newest first."""
    return listing.page(ctx, filters.Filter(filters.homes(ctx), ("rule",), ("active",)), -1)


def guarded(rule: Record) -> list[str]:
    """Return the commands and the paths that it guards."""
    return [*rule.rule_details.get("commands", ()), *rule.rule_details.get("paths", ())]


def who_set(rule: Record) -> str:
    """Return who set the rule, in words that are safe to put before a model."""
    person = quote_for_prompt(rule.author) if rule.author else "the user"
    if rule.shared_file:
        return f"shared in the repository, whose file names {person if rule.author else 'nobody'} as its author"
    match rule.details.get("via"):
        case "terminal":
            return f"set by {person}"
        case "agent":
            return f"recorded by an agent for {person}"
        case "script":
            return f"added by a script or an agent's shell for {person}"
    return f"set by {person}" if rule.author else "imported"
