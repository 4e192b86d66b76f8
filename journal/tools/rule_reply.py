"""The reply of journal_rule."""

from collections.abc import Sequence

from journal.context import Context
from journal.operations import rules
from journal.records.details import Via
from journal.records.model import Scope
from journal.records.rules import guarded
from journal.tools.results import RuleResult, with_redacted


def rule_reply(
    ctx: Context,
    text: str,
    *,
    commands: Sequence[str] | None = None,
    paths: Sequence[str] | None = None,
    scope: Scope | None = None,
    replaces: str | None = None,
    via: Via,
) -> RuleResult:
    """Add the rule, and for a guard say what it would have done in the captured past."""
    added = rules.add(ctx, text, commands=commands, paths=paths, scope=scope, replaces=replaces, via=via)
    result: RuleResult = {"ref": added.record.ref}
    if added.existing:
        result["existing"] = True
    if guarded(added.record):
        past = rules.past(ctx, added.record)
        result["past"] = {"conversations": past.conversations, "stopped": past.stopped, "exchanges": past.exchanges}
    elif added.replaced and guarded(added.replaced):
        result["warning"] = f"{added.replaced.ref} guarded commands or paths, and the rule in its place guards none"
    if added.replaced and added.replaced.shared_file and not added.record.shared_file:
        ref = added.record.ref
        unshared = (
            f"{added.replaced.ref} was shared, and the team gets its replacement only after `journal share {ref}`"
        )
        result["warning"] = ". Also, ".join(filter(None, (result.get("warning"), unshared)))
    return with_redacted(result, added.redacted)
