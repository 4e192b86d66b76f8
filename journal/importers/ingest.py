"""Stores one source's drafts: adds what is new, brings up to date what has changed, and skips the rest.

A ref comes from the record's identity in its source and a version id from its content, so the journal keeps no
list of what it imported, and every machine arrives at the same ids.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from journal import limits
from journal.context import Context, Progress
from journal.errors import short_repr
from journal.importers import numbering
from journal.importers.drafts import Draft
from journal.importers.links import Links
from journal.importers.normalize import KNOWN_BY_TITLE, NO_TEXT, Adjusted, adjust
from journal.records import batches, bodies, credentials, evidence, lookup, model, projects, sessions, store
from journal.records.model import Record
from journal.storage import compression
from journal.sync.report import Renumbered, Report
from journal.util import refs

_VERSIONS_TO_COMPARE = 50


def take(ctx: Context, drafts: Iterable[Draft], modified: int, report: Report, progress: Progress | None) -> None:
    """Sessions must come before the records that name them. `modified` is the time of the source's file."""

    def adjusted() -> Iterator[tuple[Adjusted, bool]]:
        for draft in drafts:
            with report.attempt(draft.fields.where):
                incoming = adjust(draft, modified)
                # Searched here, before the write lock is taken.
                yield incoming, credentials.in_record(incoming.draft.record, [incoming.text])

    with ctx.db.read():
        intake = _Intake(ctx, report)
    batches.write_each(ctx, adjusted(), lambda one: intake.take(*one), progress, lambda one: len(one[0].text))
    batches.write_each(ctx, intake.links.wanted, intake.links.make)
    for project, count in intake.elsewhere.items():
        report.warnings.append(f"records that an earlier import put in the project {short_repr(project)}: {count:,}")


class _Intake:
    def __init__(self, ctx: Context, report: Report) -> None:
        self._ctx = ctx
        self._report = report
        self._session_names: dict[str | None, str | None] = {}
        self._suffixes: Counter[tuple[object, ...]] = Counter()
        self._users_session = _session_in_use(ctx)
        self.links = Links(ctx, report)
        self.elsewhere: Counter[str | None] = Counter()

    def take(self, incoming: Adjusted, has_credential: bool) -> None:
        draft, ctx = incoming.draft, self._ctx
        ref, existing = self._identify(incoming)
        if existing is None and (draft.deleted or lookup.is_purged(ctx, ref)):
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
        self.links.note(draft, stored, changed)

    def _keep_users_session_current(self, imported: Record) -> None:
        """Or a new worktree would resume in the imported one, as the project's most recently active."""
        own = self._users_session
        if own and imported.status == "active" and imported.project == own.project and imported.at >= own.at:
            sessions.touch(self._ctx, own)

    def _identify(self, incoming: Adjusted) -> tuple[str, Record | None]:
        """The draft's ref, and the record that has it."""
        ctx, ref, spare_ref = self._ctx, incoming.draft.record.ref, incoming.spare_ref
        existing = lookup.by_ref(ctx, ref)
        if existing is None and not lookup.is_purged(ctx, ref):
            return ref, None
        spare = lookup.by_ref(ctx, spare_ref)
        if spare or lookup.is_purged(ctx, spare_ref) or (existing and self._is_stranger(incoming, existing)):
            return spare_ref, spare
        return ref, existing

    def _is_stranger(self, incoming: Adjusted, existing: Record) -> bool:
        """Whether the record only shares the draft's identity, having come from another store. An edit in the
        source would have brought a new time; where there are no times, it would have kept some of the text."""
        record = incoming.draft.record
        if incoming.draft.sole_store or incoming.draft.deleted or self._has_version(existing, record):
            return False
        versions = [existing, *store.earlier_versions(self._ctx, existing, _VERSIONS_TO_COMPARE)]
        if incoming.dated or record.kind in KNOWN_BY_TITLE:
            rivals = [version for version in versions if version.updated == record.updated or not incoming.dated]
            return bool(rivals) and not any(_has_same_wording(version, record) for version in rivals)
        lines = set(incoming.text.splitlines()) - {""}
        texts = (bodies.read(self._ctx.db, version) for version in versions)
        return existing.text != NO_TEXT and all(lines.isdisjoint(text.splitlines()) for text in texts)

    def _has_version(self, existing: Record, record: Record) -> bool:
        return existing.version == record.version or bool(store.earlier_version(self._ctx, existing, record.version))

    def _add(self, incoming: Adjusted, record: Record) -> tuple[Record, bool]:
        draft, ctx = incoming.draft, self._ctx
        project = projects.by_name(ctx.db, draft.project, ctx.ids, ctx.clock) if draft.project else ctx.project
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
        stored = numbering.create(ctx, record, incoming.packed)
        if record.number is not None and stored.number is not None and stored.number != record.number:
            self._report.renumbered.append(Renumbered(stored.kind, record.number, stored.number, stored.ref))
        self._keep_source_id(draft, stored)
        self._add_outcomes(draft, stored)
        self._report.added[stored.kind] += 1
        return stored, True

    def _update(self, incoming: Adjusted, record: Record, existing: Record) -> tuple[Record, bool]:
        """The later edit stands, be it the source's or the journal's, and the other is in the history."""
        draft, ctx = incoming.draft, self._ctx
        is_news = not self._has_version(existing, record)
        if is_news and record.updated < existing.updated:
            self._keep_in_history(incoming, record, existing)
            draft.fields.adjustments.append(f"{existing.ref} has a later edit, so this version went to its history")
        elif is_news:
            store.keep_version(ctx, existing)
            version = self._as_version_of(incoming, record, existing)
            existing = store.overwrite(
                ctx, existing, version._replace(updated=max(record.updated, existing.updated + 1))
            )
        if self._add_outcomes(draft, existing) or is_news:
            self._report.updated += 1
        else:
            self._report.skipped += 1
        if not draft.project and existing.project != ctx.project:
            self.elsewhere[projects.name_of(ctx.db, existing.project)] += 1
        return existing, is_news

    def _keep_in_history(self, incoming: Adjusted, record: Record, existing: Record) -> None:
        store.keep_version(self._ctx, self._as_version_of(incoming, record, existing))

    def _as_version_of(self, incoming: Adjusted, record: Record, existing: Record) -> Record:
        """The source's content in the place of a record, which keeps its name and stays forgotten if it is."""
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
        if refs.is_whole(draft.source_id) or lookup.by_ref(self._ctx, draft.source_id):
            draft.fields.adjustments.append(f"the id {short_repr(draft.source_id)} is taken, so use {stored.ref}")
        else:
            store.add_alias(self._ctx, stored, draft.source_id)

    def _add_outcomes(self, draft: Draft, lesson: Record) -> int:
        """How many were new. They judge the source's wording, which the journal may have changed since."""
        if not draft.outcomes:
            return 0
        advice = evidence.advice_digest(draft.record.text)
        return sum(evidence.add(self._ctx.db, lesson, *outcome, advice) for outcome in draft.outcomes)


def _session_in_use(ctx: Context) -> Record | None:
    """The current session, unless it too was only imported and nobody has worked in it."""
    session = sessions.current(ctx)
    return session if session and sessions.was_worked_in(ctx, session) else None


def _has_same_wording(one: Record, other: Record) -> bool:
    if one.kind in KNOWN_BY_TITLE:
        return one.title == other.title
    return (one.text, one.details.get("body")) == (other.text, other.details.get("body"))


def _says_the_same(one: Record, other: Record) -> bool:
    fields = ("title", "text", "tags", "status")
    return _has_same_wording(one, other) and all(getattr(one, field) == getattr(other, field) for field in fields)
