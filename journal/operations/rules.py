"""Adds, proposes and accepts rules."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.errors import Conflict, InvalidArgument
from journal.operations import proposals
from journal.operations.redaction import redacting
from journal.records import lookup, model, rules, store, supersede
from journal.records.details import Via
from journal.records.model import Record, Scope, with_details
from journal.team import shared
from journal.text import words


class Added(NamedTuple):
    record: Record
    existing: bool  # a rule with the same words, or a proposal like it, was there already
    replaced: Record | None
    redacted: int = 0
    changed_files: Sequence[str] = ()  # of shared rules


@redacting
def add(
    ctx: Context,
    text: str,
    *,
    commands: Sequence[str] | None = None,
    paths: Sequence[str] | None = None,
    requires: Sequence[str] | None = None,
    evidence: Sequence[str] | None = None,
    scope: Scope | None = None,
    replaces: str | None = None,
    via: Via,
    is_proposal: bool = False,
) -> Added:
    """Add a rule, or widen the guard of the one that has the same words, and supersede the one that it `replaces`.

    A replacement keeps each part of that rule's guard, unless it is given another or an empty list. It is only
    proposed if it has `evidence`, or if an agent gives words that hooks did not hear the user say.
    """
    with shared.writing(ctx) as changed:
        cited = proposals.checked_evidence(ctx, evidence or ())
        is_proposal = is_proposal or bool(cited)
        if via == "agent" and not is_proposal and (heard := proposals.heard(ctx)) is not None:
            is_said, cited = proposals.said_in(text, heard)
            is_proposal = not is_said
        replaced = lookup.resolve(ctx, replaces, "rule") if replaces else None
        ctx = ctx if scope else supersede.context_of(ctx, replaced)
        home = model.home_of(ctx.project, scope or (replaced.scope if replaced else "project"))
        same = (one for one in shared.standing_rules(ctx) if (one.text.split(), one.home) == (text.split(), home))
        existing = next((one for one in same if not replaced or one.id != replaced.id), None)
        guard = _guard(ctx, {"commands": commands, "paths": paths, "requires": requires}, replaced, existing)
        draft = Record("rule", ctx.project, home, text.strip(), status="active", author=ctx.user_name)
        draft = draft._replace(details=with_details(draft, **guard, evidence=cited, via=via))
        if evidence:
            proposals.refuse_if_unfounded(ctx, draft)
        added = (_propose if is_proposal else _set)(ctx, draft, existing, replaced)
    return added._replace(changed_files=changed)


def accept(ctx: Context, refs: Sequence[str], via: Via) -> tuple[list[Record], list[str]]:
    """Let proposals stand, as the user's own rules. If one of them cannot, none does.

    Return them, and the shared files that changed.
    """
    if not refs:
        raise InvalidArgument("name the proposals to accept")
    with shared.writing(ctx) as changed:
        named = dict.fromkeys(lookup.resolve(ctx, ref, "rule").id for ref in refs)
        accepted = [_accept(ctx, lookup.by_id(ctx, one), via) for one in named]
    return accepted, changed


def _guard(
    ctx: Context, given: dict[str, Sequence[str] | None], replaced: Record | None, existing: Record | None
) -> dict[str, list[str]]:
    inherited, kept = (one.details if one else {} for one in (replaced, existing))
    guard = {key: [*kept.get(key, ()), *(inherited.get(key, ()) if new is None else new)] for key, new in given.items()}
    if not (guard["commands"] or guard["paths"] or given["requires"]):
        guard["requires"] = []
    return rules.checked_guard(ctx, **guard)


def _set(ctx: Context, draft: Record, existing: Record | None, replaced: Record | None) -> Added:
    if existing:
        # The user who repeats a teammate's rule, or an agent's, makes it their own.
        via, earlier = draft.details["via"], existing.details.get("via")
        given = via if via != "agent" and earlier in (None, "agent") else earlier
        guard = {key: draft.details.get(key) for key in rules.GUARD}
        rule = store.revise(ctx, existing, details=with_details(existing, **guard, via=given))
    else:
        rule = store.create(ctx, draft)
    if replaced and not rules.has_stood(replaced):
        _withdraw(ctx, replaced)
    elif replaced and replaced.successor != rule.ref:
        supersede.refuse_if_replaced(ctx, replaced)
        supersede.supersede(ctx, replaced, rule)
    for waiting in proposals.pending(ctx):
        if waiting.project == ctx.project and _adds_nothing(waiting, rule):
            _withdraw(ctx, waiting)
    return Added(rule, existing is not None, replaced)


def _propose(ctx: Context, draft: Record, existing: Record | None, replaced: Record | None) -> Added:
    """Store a proposal. What a ref proposes never changes, since the user may be about to accept what they read."""
    if existing and not replaced and _adds_nothing(draft, existing):
        return Added(existing, True, None)
    proposals.refuse_if_declined(ctx, draft)
    alike = (one for one in proposals.pending(ctx) if (one.project, one.home) == (draft.project, draft.home))
    earlier = next((one for one in alike if _adds_nothing(draft, one) or _adds_nothing(one, draft)), None)
    target = replaced or existing
    if replaced and not rules.has_stood(replaced):
        earlier, target = replaced, lookup.by_ref(ctx, str(replaced.details.get("replaces")))
    elif replaced:
        supersede.refuse_if_replaced(ctx, replaced)
    cited = [*(earlier.details.get("evidence", ()) if earlier else ()), *draft.details.get("evidence", ())]
    cited = list(dict.fromkeys(cited))[-proposals.MAX_EVIDENCE :]
    if earlier and not replaced and _adds_nothing(draft, earlier):
        return Added(store.revise(ctx, earlier, details=with_details(earlier, evidence=cited)), True, None)
    if earlier:
        _withdraw(ctx, earlier)
    details = with_details(draft, via="agent", evidence=cited, replaces=target and target.ref)
    return Added(store.create(ctx, draft._replace(status="proposed", details=details)), False, None)


def _withdraw(ctx: Context, proposal: Record) -> None:
    """Retire a proposal with no successor, since forgetting one would make the proposal stand in its place."""
    store.revise(ctx, proposal, status="superseded")


def _adds_nothing(draft: Record, rule: Record) -> bool:
    """True if a rule has the draft's words, and all of its guard."""
    is_guarded = all(set(draft.details.get(key, ())) <= set(rule.details.get(key, ())) for key in rules.GUARD)
    return is_guarded and words.terms(draft.text) == words.terms(rule.text)


def _accept(ctx: Context, rule: Record, via: Via) -> Record:
    if rule.status == "superseded":
        raise Conflict(f"{rule.ref} has been replaced; `journal review` lists the proposals that wait")
    if rule.status == "active":
        return rule
    old = lookup.by_ref(ctx, str(rule.details.get("replaces")))
    details = with_details(rule, via=via, accepted=True, replaces=None)
    rule = store.revise(ctx, rule, status="active", author=ctx.user_name or rule.author, details=details)
    if old and old.kind == "rule" and old.status == "active" and not old.forgotten:
        supersede.supersede(ctx, old, rule)
    return rule
