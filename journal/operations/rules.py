"""Adds rules, and says how often a guard would have stopped a call."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from journal.context import Context
from journal.conversations import model
from journal.conversations import store as conversations
from journal.operations.redaction import redacting
from journal.records import lookup, rules, store, supersede
from journal.records.details import Via
from journal.records.model import Record, Scope, with_details
from journal.shell.guards import Change, guards_command, guards_path
from journal.team import shared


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
    """Add a rule, or widen the guard of the one that has the same words, and supersede the one that it `replaces`.

    A replacement keeps that rule's commands and its paths, unless it is given others or an empty list.
    """
    with shared.writing(ctx):
        replaced = lookup.resolve(ctx, replaces, "rule") if replaces else None
        ctx = ctx if scope else supersede.context_of(ctx, replaced)
        inherited = replaced.details if replaced else {}
        starts = rules.checked_commands(inherited.get("commands", ()) if commands is None else commands)
        patterns = rules.checked_paths(ctx, inherited.get("paths", ()) if paths is None else paths)
        scope = scope or (replaced.scope if replaced else "project")
        same = (one for one in shared.standing_rules(ctx) if (one.text.split(), one.scope) == (text.split(), scope))
        existing = next((one for one in same if not replaced or one.id != replaced.id), None)
        if existing:
            starts = rules.within_limits(existing.rule_details.get("commands", []) + starts, "commands")
            patterns = rules.within_limits(existing.rule_details.get("paths", []) + patterns, "paths")
            # The user who repeats a teammate's rule, or an agent's, makes it their own.
            earlier = existing.details.get("via")
            given = via if via != "agent" and earlier in (None, "agent") else earlier
            details = with_details(existing, commands=starts, paths=patterns, via=given)
            rule = store.revise(ctx, existing, details=details)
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
    root = ctx.checkout.root

    @cache
    def is_guarded_line(line: str) -> bool:
        return guards_command(rule.details, line)

    @cache
    def is_guarded_file(name: str) -> bool:
        return guards_path(rule.details, [Change(name, os.path.join(root, name))])

    every, stopped = set(), {}
    with ctx.db.read():
        for record in conversations.every_exchange(ctx):
            every.add(record.conversation)
            # Format 2 kept only the first words of commands.
            lines = [step.text for _, step in model.steps_in(record) if step.kind == "run"]
            lines += map(str, record.details.get("starts", ()))
            if any(map(is_guarded_line, lines)) or any(map(is_guarded_file, record.files)):
                stopped[record.details.get("exchange", record.ref)] = record.conversation
    return Past(len(every), len(set(stopped.values())), len(stopped))
