"""The reply of journal_rule."""

from journal.context import Context
from journal.operations import rules
from journal.operations.guard_past import History
from journal.records.rules import guarded
from journal.tools.results import RuleResult, with_redacted


def rule_reply(ctx: Context, added: rules.Added) -> RuleResult:
    """Return the reply for a rule that was added. For a guard, it says what that would have done in the past."""
    result: RuleResult = {"ref": added.record.ref}
    if added.existing:
        result["existing"] = True
    if added.changed_files:
        result["changed_files"] = list(added.changed_files)
    if added.record.status == "proposed":
        result["status"] = "proposed"
        result["note"] = (
            "This does nothing until the user accepts it. Tell them, and leave it to them to run "
            f"`journal rule accept {added.record.ref}`."
        )
    if guarded(added.record):
        past = History(ctx).past(added.record)
        result["past"] = {"conversations": past.conversations, "stopped": past.stopped, "exchanges": past.exchanges}
        if "requires" in added.record.details:
            result["past"]["kept"] = past.kept
    elif added.replaced and guarded(added.replaced):
        result["warning"] = f"{added.replaced.ref} guarded commands or paths, and the rule in its place guards none"
    if added.replaced and added.replaced.shared_file and not added.record.shared_file:
        ref = added.record.ref
        unshared = (
            f"{added.replaced.ref} was shared, and the team gets its replacement only after `journal share {ref}`"
        )
        result["warning"] = ". Also, ".join(filter(None, (result.get("warning"), unshared)))
    return with_redacted(result, added.redacted)
