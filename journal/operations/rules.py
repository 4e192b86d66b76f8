"""Adds rules, and says how often a guard would have stopped a call."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.operations.redaction import redacting
from journal.records import exchanges, lookup, rules, shared, store, supersede
from journal.records.details import Via
from journal.records.model import Record, Scope, with_details
from journal.text import globs, guards, shell


class Past(NamedTuple):
    """What a guard would have done in the project's captured conversations."""

    conversations: int
    stopped: int  # the conversations with a matching call, each of which it would have stopped once
    exchanges: int  # the exchanges with a matching call


class Added(NamedTuple):
    record: Record
    existing: bool  # a rule with the same words was there already
    replaced: Record | None
    redacted: int = 0


@redacting
def add(
    ctx: Context,
    text: str,
    *,
    commands: Sequence[str] | None = None,
    paths: Sequence[str] | None = None,
    scope: Scope | None = None,
    replaces: str | None = None,
    via: Via,
) -> Added:
    """Add a rule, or widen the guard of the one that has the same words, and supersede the one that it `replaces`."""
    starts = _distinct([_checked_start(start) for start in commands or ()], "commands")
    patterns = _distinct([one for glob in paths or () for one in _checked_globs(ctx, glob)], "paths")
    with ctx.db.write():
        shared.follow(ctx)
        replaced = lookup.resolve(ctx, replaces, "rule") if replaces else None
        scope = scope or (replaced.scope if replaced else "project")
        same = (one for one in rules.standing(ctx) if (one.text.split(), one.scope) == (text.split(), scope))
        existing = next((one for one in same if not replaced or one.id != replaced.id), None)
        if existing:
            starts = _distinct(existing.rule_details.get("commands", []) + starts, "commands")
            patterns = _distinct(existing.rule_details.get("paths", []) + patterns, "paths")
            rule = store.revise(ctx, existing, details=with_details(existing, commands=starts, paths=patterns))
        else:
            rule = rules.add(
                ctx, text.strip(), commands=starts, paths=patterns, scope=scope, author=ctx.user_name, via=via
            )
        if replaced and replaced.successor != rule.ref:
            supersede.refuse_if_replaced(ctx, replaced)
            supersede.supersede(ctx, replaced, rule)
    return Added(rule, existing is not None, replaced)


def past(ctx: Context, rule: Record) -> Past:
    """Count the captured exchanges that ran a command or changed a file that the rule guards."""
    root, conversations, stopped, count = ctx.checkout.root, set(), set(), 0

    @cache
    def is_guarded_start(start: str) -> bool:
        return bool(start.split() and guards.guarded_command(rule.details, [start.split()]))

    @cache
    def is_guarded_file(name: str) -> bool:
        return bool(guards.guarded_path(rule.details, [os.path.join(root, name)], root))

    with ctx.db.read():
        for exchange in exchanges.every_without_text(ctx):
            conversations.add(exchange.conversation)
            if any(map(is_guarded_start, exchange.starts)) or any(map(is_guarded_file, exchange.files)):
                stopped.add(exchange.conversation)
                count += 1
    return Past(len(conversations), len(stopped), count)


def _distinct(items: list[str], name: str) -> list[str]:
    kept = list(dict.fromkeys(items))
    limits.check(f"'{name}'", len(kept), limits.GUARDED, "items")
    for item in kept:
        limits.check(f"{short_repr(item)} in '{name}'", len(item), limits.NAME)
    return kept


def _checked_start(start: str) -> str:
    """Return the start of a command. A closing `*`, as hosts' permissions write it, says nothing more."""
    trimmed = start.strip().removesuffix(":*").removesuffix(" *")
    found = shell.commands_as_written(trimmed)
    if len(found) != 1 or found[0].then or found[0].outputs:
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
