"""Rules: the user's standing instructions. One that names commands or paths is a guard."""

import os
from collections.abc import Sequence

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.records import model, store
from journal.records.details import Via
from journal.records.model import Record
from journal.shell import syntax
from journal.text import globs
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


def is_own(rule: Record) -> bool:
    """False if its words came from a repository's file, whoever that names as the author."""
    return not rule.shared_file or "via" in rule.details


def guarded(rule: Record) -> list[str]:
    """Return the commands and the paths that it guards."""
    return [*rule.rule_details.get("commands", ()), *rule.rule_details.get("paths", ())]


def who_set(rule: Record) -> str:
    """Return who set the rule, in words that are safe to put before a model."""
    person = quote_for_prompt(rule.author) if rule.author else "the user"
    if not is_own(rule):
        return f"shared in the repository, whose file names {person if rule.author else 'nobody'} as its author"
    match rule.details.get("via"):
        case "terminal":
            return f"set by {person}"
        case "agent":
            return f"recorded by an agent for {person}"
        case "script":
            return f"added by a script or an agent's shell for {person}"
    return f"set by {person}" if rule.author else "imported"


def checked_commands(commands: Sequence[str]) -> list[str]:
    """Return the commands as a guard keeps them, or raise for one that could never match."""
    return within_limits([_checked_start(start) for start in commands], "commands")


def checked_paths(ctx: Context, paths: Sequence[str]) -> list[str]:
    """Return the globs as a guard keeps them, or raise for one that could never match."""
    return within_limits([one for glob in paths for one in _checked_globs(ctx, glob)], "paths")


def within_limits(items: list[str], name: str) -> list[str]:
    """Return a rule's commands or paths once each, or raise TooLarge."""
    kept = list(dict.fromkeys(items))
    limits.check(f"'{name}'", len(kept), limits.GUARDED, "items")
    longest = max(kept, key=len, default="")
    limits.check(f"{short_repr(longest)} in '{name}'", len(longest), limits.NAME)
    return kept


def _checked_start(start: str) -> str:
    """Return the start of a command. A closing `*`, as hosts' permissions write it, says nothing more."""
    trimmed = start.strip().removesuffix(":*").removesuffix(" *")
    found = syntax.commands(trimmed)
    if len(found) != 1 or trimmed[-1] in ";&|" or found[0].outputs or not found[0].words:
        raise InvalidArgument(
            f"each of 'commands' is the start of one command, such as 'git push', and {short_repr(start)} is not"
        )
    return trimmed


def _checked_globs(ctx: Context, glob: str) -> list[str]:
    """Return the globs that one stands for. Within the worktree they are relative, to mean the same in every clone."""
    spelled = glob.strip().replace(os.sep, "/")
    if spelled.startswith(top := f"{ctx.checkout.root.replace(os.sep, '/')}/"):
        spelled = f"./{spelled.removeprefix(top)}"
    elif spelled.startswith("/") and not os.path.exists(f"/{spelled.split('/')[1]}"):
        spelled = f".{spelled}"  # as in .gitignore, from the project's top
    if not spelled.strip("./") or spelled.startswith("!") or ".." in spelled.split("/"):
        raise InvalidArgument(
            f"each of 'paths' is a glob from the project's top, such as 'vendor/**', and {short_repr(glob)} is not"
        )
    found = [spelled]
    while len(found) <= limits.GUARDED and (more := [one for it in found for one in globs.alternatives(it)]) != found:
        found = more
    return found
