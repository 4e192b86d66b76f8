"""Stores one source's drafts: adds what is new, brings up to date what has changed, and skips the rest.

A ref comes from the record's identity in its source and a version id from its content, so the journal keeps no
list of what it imported, and every machine arrives at the same ids.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

from journal import limits
from journal.context import Context
from journal.errors import short_repr
from journal.importers.drafts import Draft
from journal.importers.links import Links
from journal.importers.normalize import KNOWN_BY_TITLE, NO_TEXT, Normalized, derived_ref, masked, normalize
from journal.importers.reader import Job
from journal.records import (
    batches,
    bodies,
    checkouts,
    credentials,
    evidence,
    interop,
    lineage,
    lookup,
    masking,
    model,
    projects,
    sessions,
    store,
)
from journal.records.model import Record
from journal.storage import compression
from journal.sync.report import Renumbered, Report
from journal.util import refs

_VERSIONS_TO_COMPARE = 50


def store_drafts(drafts: Iterable[Draft], job: Job) -> None:
    """Store the drafts, and then the links between them. Sessions must come before the records that name them."""
    ctx, report = job.ctx, job.report

    def normalized() -> Iterator[tuple[Normalized, bool]]:
        for draft in drafts:
            with report.attempt(draft.fields.where):
                incoming = normalize(draft, job.modified)
                # Searched here, before the write lock is taken.
                if job.masks:
                    clean = masked(draft, incoming, job.modified)
                    yield clean, clean is not incoming
                else:
                    yield incoming, credentials.in_record(incoming.draft.record, [incoming.text])

    with ctx.db.read():
        writer = _Writer(ctx, report)
    # What is stored is compared with the drafts, so it is loaded as they are.
    with nullcontext() if job.masks else masking.as_given():
        batches.write_each(
            ctx, normalized(), lambda one: writer.write(*one), job.progress, lambda one: len(one[0].text)
        )
    batches.write_each(ctx, writer.links.pending, writer.links.make)
    for project, count in writer.elsewhere.items():
        report.warnings.append(f"records that an earlier import put in the project {short_repr(project)}: {count:,}")


def amend(ctx: Context, record: Record, change_id: str, at: int, **changes: Any) -> bool:
    """Apply a change that a source reports apart from the record, and return whether it made a version.

    It is applied once, so undoing it in the journal lasts, and never to a record that was edited after `at`.
    """
    changed, version = record._replace(**changes), refs.derived_id(record.ref, change_id)
    if changed == record or record.updated > at or _has_version(ctx, record, version):
        return False
    store.put_version(ctx, record, changed._replace(version=version, updated=max(at, record.updated + 1)))
    return True


class _Writer:
    """Writes one source's drafts, each inside a transaction that the caller holds."""

    def __init__(self, ctx: Context, report: Report) -> None:
        self._ctx = ctx
        self._report = report
        self._session_names: dict[str | None, str | None] = {}
        self._suffixes: Counter[tuple[object, ...]] = Counter()
        self._users_session = _session_in_use(ctx)
        self.links = Links(ctx, report)
        self.elsewhere: Counter[str | None] = Counter()

    def write(self, incoming: Normalized, has_credential: bool) -> None:
        draft, ctx = incoming.draft, self._ctx
        ref, existing = self._identify(incoming)
        if existing is None and (draft.deleted or lookup.is_purged(ctx, ref) or not self._retire_former(draft)):
            self._report.skipped += 1
            return
        session = self._session_names.get(draft.record.session, draft.record.session)
        record = draft.record._replace(ref=ref, session=session)
        if existing is None:
            stored, changed = self._add(incoming, record)
        else:
            stored, changed = self._update(incoming, record, existing)
        if changed:
            self._report.credentials += has_credential
            self._report.warnings += [
                f"{draft.fields.where}: {note}" for note in dict.fromkeys(draft.fields.adjustments)
            ]
        if stored.kind == "session":
            self._session_names[record.name] = stored.name
            if changed:
                self._keep_users_session_current(stored)
        self.links.collect(draft, stored, changed)

    def _keep_users_session_current(self, imported: Record) -> None:
        """Touch the user's session, or a new worktree would resume in the imported one as the most recent."""
        own = self._users_session
        if own and imported.status == "active" and imported.project == own.project and imported.at >= own.at:
            sessions.touch(self._ctx, own)

    def _identify(self, incoming: Normalized) -> tuple[str, Record | None]:
        """Return the draft's ref, and the record that has it."""
        ctx, ref, fallback_ref = self._ctx, incoming.draft.record.ref, incoming.fallback_ref
        existing = lookup.by_ref(ctx, ref)
        if existing is None and not lookup.is_purged(ctx, ref):
            return ref, None
        fallback = lookup.by_ref(ctx, fallback_ref)
        if (
            fallback
            or lookup.is_purged(ctx, fallback_ref)
            or (existing and self._is_from_another_store(incoming, existing))
        ):
            return fallback_ref, fallback
        return ref, existing

    def _is_from_another_store(self, incoming: Normalized, existing: Record) -> bool:
        """True if the record only shares the draft's identity, having come from another store. An edit in the
        source would have brought a new time; where there are no times, it would have kept some of the text."""
        record = incoming.draft.record
        if incoming.draft.sole_store or incoming.draft.deleted or _has_version(self._ctx, existing, record.version):
            return False
        versions = [existing, *store.earlier_versions(self._ctx, existing, _VERSIONS_TO_COMPARE)]
        if incoming.dated or record.kind in KNOWN_BY_TITLE:
            rivals = [version for version in versions if version.updated == record.updated or not incoming.dated]
            return bool(rivals) and not any(_has_same_wording(version, record) for version in rivals)
        lines = set(incoming.text.splitlines()) - {""}
        texts = (bodies.read(self._ctx, version) for version in versions)
        return existing.text != NO_TEXT and all(lines.isdisjoint(text.splitlines()) for text in texts)

    def _retire_former(self, draft: Draft) -> bool:
        """Forget the record that an earlier import made of the draft as another kind.

        Return False if that one settles the matter instead, having been purged, forgotten or edited later.
        """
        if draft.former_kind is None:
            return True
        ref = derived_ref(draft.former_kind, draft.identity)
        former = lookup.by_ref(self._ctx, ref)
        if former is None:
            return not lookup.is_purged(self._ctx, ref)
        return amend(self._ctx, former, draft.record.ref, draft.record.updated, forgotten=1)

    def _add(self, incoming: Normalized, record: Record) -> tuple[Record, bool]:
        """Store a new record. Return it and True, or a namesake that says the same and False."""
        draft, ctx = incoming.draft, self._ctx
        name = draft.project
        project = checkouts.named(ctx.db, name, ctx.checkout, ctx.ids, ctx.clock) if name else ctx.project
        record = record._replace(project=project, home=model.home_of(project, draft.scope))
        if record.name is not None and (holder := store.find_namesake(ctx, record, any_project=record.kind == "note")):
            if record.kind == "note" or _says_the_same(holder, record):
                # From now on the holder stands for the source's record, through its edits and its purge.
                store.add_alias(ctx, holder, record.ref)
                self._keep_in_history(
                    incoming, record._replace(updated=min(record.updated, holder.updated - 1)), holder
                )
                self._report.skipped += 1
                return holder, False
            record = record._replace(name=self._free_name(record))
            draft.fields.adjustments.append(
                f"the name {short_repr(holder.name)} is taken, so it is {short_repr(record.name)}"
            )
        stored = interop.create_keeping_number(ctx, record, incoming.packed)
        if record.number is not None and stored.number is not None and stored.number != record.number:
            self._report.renumbered.append(Renumbered(stored.kind, record.number, stored.number, stored.ref))
        self._keep_source_id(draft, stored)
        self._add_outcomes(draft, stored)
        self._report.added[stored.kind] += 1
        return stored, True

    def _update(self, incoming: Normalized, record: Record, existing: Record) -> tuple[Record, bool]:
        """Bring a record up to date. The later edit stands, whoever made it, and the other goes to the history."""
        draft, ctx = incoming.draft, self._ctx
        is_changed = not _has_version(self._ctx, existing, record.version)
        if is_changed and record.updated < existing.updated:
            self._keep_in_history(incoming, record, existing)
            draft.fields.adjustments.append(f"{existing.ref} has a later edit, so this version went to its history")
        elif is_changed:
            version = self._as_version_of(incoming, record, existing)
            existing = store.put_version(
                ctx, existing, version._replace(updated=max(record.updated, existing.updated + 1))
            )
        if self._add_outcomes(draft, existing) or is_changed:
            self._report.updated += 1
        else:
            self._report.skipped += 1
        if not draft.project and existing.project != ctx.project:
            self.elsewhere[projects.name_of(ctx.db, existing.project)] += 1
        return existing, is_changed

    def _keep_in_history(self, incoming: Normalized, record: Record, existing: Record) -> None:
        store.keep_overruled(self._ctx, self._as_version_of(incoming, record, existing))

    def _as_version_of(self, incoming: Normalized, record: Record, existing: Record) -> Record:
        """Return the record with the source's content. It keeps its name, and stays forgotten if it is."""
        if incoming.packed:
            compression.save(self._ctx.db, existing.id, incoming.packed)
        content = {field: getattr(record, field) for field in model.CONTENT_FIELDS}
        content.update(
            name=existing.name, namespace=existing.namespace, forgotten=existing.forgotten | record.forgotten
        )
        home = model.home_of(existing.project, incoming.draft.scope) if existing.name is None else existing.home
        return existing._replace(**content, home=home, version=record.version, updated=record.updated)

    def _free_name(self, record: Record) -> str:
        place = (record.kind, record.home, record.namespace, record.name)
        while True:
            self._suffixes[place] += 1
            suffix = f"-{self._suffixes[place] + 1}"
            name = str(record.name)[: limits.NAME - len(suffix)] + suffix
            if store.find_namesake(self._ctx, record._replace(name=name)) is None:
                return name

    def _keep_source_id(self, draft: Draft, stored: Record) -> None:
        if not draft.source_id:
            return
        holder = lookup.by_ref(self._ctx, draft.source_id)
        if holder and draft.former_kind and holder.ref == derived_ref(draft.former_kind, draft.identity):
            store.take_alias(self._ctx, stored, draft.source_id)
        elif holder or refs.is_whole(draft.source_id):
            draft.fields.adjustments.append(f"the id {short_repr(draft.source_id)} is taken, so use {stored.ref}")
        else:
            store.add_alias(self._ctx, stored, draft.source_id)

    def _add_outcomes(self, draft: Draft, lesson: Record) -> int:
        """Store the outcomes and return how many were new. They judge the source's wording, not a later one."""
        if not draft.outcomes:
            return 0
        advice = evidence.advice_digest(draft.record.text)
        return sum(evidence.add(self._ctx.db, lesson, *outcome, advice) for outcome in draft.outcomes)


def _has_version(ctx: Context, record: Record, version: str | None) -> bool:
    return record.version == version or lineage.has_had(ctx, record, version)


def _session_in_use(ctx: Context) -> Record | None:
    """Return the current session, unless it too was only imported and nobody has worked in it."""
    session = sessions.current(ctx)
    return session if session and sessions.was_worked_in(ctx, session) else None


def _has_same_wording(one: Record, other: Record) -> bool:
    if one.kind in KNOWN_BY_TITLE:
        return one.title == other.title
    return (one.text, one.details.get("body")) == (other.text, other.details.get("body"))


def _says_the_same(one: Record, other: Record) -> bool:
    fields = ("title", "text", "tags", "status")
    return _has_same_wording(one, other) and all(getattr(one, field) == getattr(other, field) for field in fields)
