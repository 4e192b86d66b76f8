"""Takes a worktree's .journal files into the shared records, and writes changed records back to their files."""

from contextlib import suppress

from journal.context import Context
from journal.errors import Conflict, JournalError, short_repr
from journal.records import citations, lineage, lookup, model, remote, store, supersede, todos
from journal.records.model import Record
from journal.team import folder, markdown, shared_fields, shared_rules
from journal.team.shared_survey import Change, Survey, is_same, mark, own_ref, stays_purged

_FROM_FILE = (
    "home",
    "type",
    "name",
    "namespace",
    "title",
    "text",
    "author",
    "priority",
    "successor",
    "tags",
    "details",
)


def take(ctx: Context, listing: dict[str, str], records: list[Record]) -> None:
    """Make the project's shared records say what the listed files do."""
    survey, worktree = Survey(ctx, listing, records), ctx.checkout.worktree_id
    for own in survey.own.values():
        shared_rules.keep_own(ctx, own)
    for record in survey.hidden:
        store.delete(ctx, record)
    for record in survey.retired:
        _retire(ctx, record)
    for record, rule in survey.held:
        if rule != record:
            store.overwrite(ctx, record, rule)
    for change in survey.changes:
        _put(ctx, survey, change)
    gone = survey.known.keys() - survey.files.keys()
    ctx.db.execute_many("DELETE FROM shared_files WHERE worktree = ? AND path = ?", [(worktree, one) for one in gone])
    changed = [(worktree, *file) for path, file in survey.files.items() if survey.known.get(path) != file]
    ctx.db.execute_many("REPLACE INTO shared_files VALUES (?, ?, ?, ?, ?, ?)", changed)


def _retire(ctx: Context, record: Record) -> None:
    # A fact gives up its key, or remembering that key here would write to the file of another branch.
    retired = record._replace(forgotten=1, namespace=record.ref if record.kind == "fact" else "")
    if retired != record:
        store.overwrite(ctx, record, retired)


def _put(ctx: Context, survey: Survey, change: Change) -> None:
    """Store what a file says."""
    old, draft, file, is_edit = change
    id_, now = draft.ref, ctx.clock.now()
    if old is None:
        old = lookup.by_ref(ctx, id_)
        if lookup.is_purged(ctx, id_) or (old and not is_same(old, draft)):
            old, draft = None, draft._replace(ref=own_ref(ctx, id_))
        elif old and shared_fields.fields_of(old) != shared_fields.fields_of(draft):
            # What it said in private is in no file, so its history keeps that.
            adopted = old._replace(version=ctx.ids.new(), updated=max(now, old.updated + 1))
            old = store.put_version(ctx, old, adopted)
        if old and old.kind == "rule":
            survey.own[old.id] = old
            shared_rules.keep_own(ctx, old)
    ref = old.ref if old else draft.ref
    successor = draft.successor and _local_ref(ctx, draft.successor)
    later = lookup.by_ref(ctx, successor) if successor else None
    blockers = [_local_ref(ctx, one) for one in draft.blockers]
    details = {key: draft.details.get(key) for key in shared_fields.DETAILS} | {
        "after": [one for one in blockers if not todos.find_cycle(ctx, ref, [one])],
        "shared_file": file.path,
        "shared_as": mark(file, old.version_id if old else ref),
        "shared_id": id_ if id_ != ref else None,
        "via": survey.via_for(old, draft),
    }
    if old and (old.text.strip(), shared_fields.fields_of(old)["files"]) != (draft.text.strip(), draft.files):
        details = {**citations.NOTHING_CITED, **details}
    is_loop = successor == ref or (old and later and supersede.leads_to(ctx, later, old))
    new = draft._replace(successor=None if is_loop else successor, details=model.with_details(old or draft, **details))
    if new.name is not None:
        holder = store.find_namesake(ctx, new)
        new = new._replace(namespace=ref) if holder and holder.ref != ref else new
    if old is None:
        # The age of an event or a rule is that of its creation, so `updated` can tell a digest that it is news.
        updated = now if new.kind in ("event", "rule") else new.created
        store.create(ctx, new._replace(created=new.created or now, updated=updated or now))
        return
    # A claim holds in all of a machine's worktrees, whatever their files say.
    is_claimed = old.claimant is not None and new.status == "pending" and not is_edit
    store.overwrite(
        ctx,
        old,
        old._replace(
            **{field: getattr(new, field) for field in _FROM_FILE},
            status=old.status if is_claimed else new.status,
            updated=max(now, old.updated + 1) if is_edit else old.updated,
            forgotten=0,
        ),
    )


def _local_ref(ctx: Context, id_: str) -> str:
    """Return the ref that the record of the file with this id has here, or will have once it is taken."""
    own = own_ref(ctx, id_)
    return own if lookup.by_ref(ctx, own) or (lookup.is_purged(ctx, id_) and not stays_purged(ctx, id_)) else id_


def write_back(ctx: Context, old: Record, new: Record, rewritten: list[str]) -> None:
    """Carry a change of a shared record to its file, and add that to `rewritten`. Forgetting deletes the file.

    Only the fields that changed are set, so whatever else people put in the header stays.
    """
    path, root = str(new.shared_file), ctx.checkout.root
    was, now = _fields(ctx, old), _fields(ctx, new)
    is_new = not new.forgotten and (old.forgotten or not old.shared_file)
    if new.home != new.project:
        raise Conflict(f"{new.ref} is shared, so it cannot be global")
    shared_rules.note_change(ctx, old, new)
    if not is_new and (old.forgotten or (was == now and not new.forgotten)):
        return
    if new.project != ctx.project or not ctx.is_home:
        raise Conflict(f"{new.ref} is shared as {short_repr(path)}; change it from its project's folder")
    try:
        before = folder.read(root, path)
        if new.forgotten or (before is None and not is_new):  # the user's own rule holds where its file is not
            data = None
        elif before is None:
            data = markdown.render(now)
        elif is_new:
            # It is broken or is now another record's, and may hold the only copy of someone's words.
            raise Conflict("a file is there already; mend it or delete it first")
        else:
            fields = markdown.parse(before)
            changes = {key: value for key, value in now.items() if value != was[key]}
            if not {"title", markdown.BODY}.isdisjoint(changes):  # by hand, a title may be part of the text
                changes |= {key: now.get(key, "") for key in ("title", markdown.BODY)}
            data = markdown.render(fields | changes, before)
        if data is not None:
            shared_fields.record_of(ctx, path, markdown.parse(data))
    except JournalError as error:
        raise Conflict(f"{new.ref} cannot be kept in {short_repr(path)}: {error}") from None
    if data != before and not ctx.is_dry_run:
        folder.write(root, path, data)
        rewritten.append(path)
        ctx.db.on_rollback(lambda: _undo(root, path, before))
    if new.forgotten != old.forgotten and remote.stored(ctx):
        _carry_to_private_copies(ctx, new)


def _carry_to_private_copies(ctx: Context, record: Record) -> None:
    """Forget or restore what the record was before it was shared, as a version that sync sends.

    Another machine may have that copy and never see the file, so the file's deletion would not reach it.
    """
    private = store.private_versions(ctx, record)
    if private and private[-1].forgotten != record.forgotten:
        version, updated = ctx.ids.new(), max(record.updated, private[-1].updated + 1)
        store.keep_version(ctx, private[-1]._replace(version=version, updated=updated, forgotten=record.forgotten))
        lineage.put_parents(ctx, record, version, [private[-1].version_id])


def _fields(ctx: Context, record: Record) -> dict[str, markdown.Value]:
    """Return a record's fields, with the records that it links to under the ids that their files have."""

    def id_of(ref: str) -> str:
        other = lookup.by_ref(ctx, ref)
        return str(other.details.get("shared_id", ref)) if other else ref

    links = {"replaced_by": id_of(record.successor) if record.successor else ""}
    return {**shared_fields.fields_of(record), **links, "after": list(map(id_of, record.blockers))}


def _undo(root: str, path: str, before: bytes | None) -> None:
    with suppress(JournalError):  # it would hide the error that led here
        folder.write(root, path, before)
