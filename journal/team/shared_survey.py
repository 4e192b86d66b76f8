"""Compares a worktree's .journal files with the shared records. It only reads, so a lock does not hinder it."""

import os
import zlib
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.errors import JournalError
from journal.records import lookup, matching, model
from journal.records.model import Record
from journal.team import folder, markdown, shared_fields, shared_rules
from journal.text.display import counted
from journal.util import refs

_PURGED = "its record was purged from this journal; delete the file, or give it a new id to have it taken again"
_STILL_HOLDS = "; the rule holds as it last was"
_GONE = (
    "it is not in this worktree, but your rule {0} still holds; `journal share {0}` writes it again, "
    "and `journal forget {0}` drops the rule"
)
LIMITS = f"{limits.SHARED_FILES:,} files, {limits.SHARED_BYTES:,} bytes and {limits.SHARED_RULES:,} rules"


class File(NamedTuple):
    """A row of `shared_files`: what was last found at a path. It holds none of the file's text."""

    path: str
    stamp: str
    checksum: int | None = None
    id: str | None = None
    problem: str | None = None


class Change(NamedTuple):
    """What a file says, where its record says something else or does not exist."""

    old: Record | None
    draft: Record
    file: File
    is_edit: bool  # false where only the asking worktree has changed


class Survey:
    """What must happen to a project's shared records for them to agree with a listing.

    Only files that differ are read.
    """

    def __init__(self, ctx: Context, listing: dict[str, str], records: list[Record]) -> None:
        self._ctx, self._is_accepted = ctx, bool(shared_rules.choice(ctx))
        self._drafts: dict[str, Record] = {}
        query = "SELECT path, stamp, checksum, id, problem FROM shared_files WHERE worktree = ?"
        self.known = {row[0]: File(*row) for row in ctx.db.rows(query, (ctx.checkout.worktree_id,))}
        self.files = self._within_limits(listing)
        self.changes: list[Change] = []
        self.retired: list[Record] = []
        self.hidden: list[Record] = []  # the rules of others, in a repository that is not accepted
        self.held: list[tuple[Record, Record]] = []  # the rules that no file speaks for, each with what it is to be
        self.own = {one.id: own for one in records if (own := shared_rules.own_version(ctx, one))}
        self._unchanged: list[Record] = []
        by_id = _by_id(list(self.files.values()))
        standing = {record.details.get("shared_id", record.ref): record for record in records}
        without_file = [record for id_, record in standing.items() if id_ not in by_id]
        # Of the rules that have been at one path, the last gets it.
        self._last_at = {one.shared_file: one for one in sorted(without_file, key=lambda one: (-one.forgotten, one.at))}
        for record in without_file:
            self._without_file(record)
        for id_, file in by_id.items():
            self._with_file(id_, file, standing.get(id_))

    def standing_rules(self) -> list[Record]:
        """Return the shared rules that stand once all that has happened."""
        found = [*self._unchanged, *(rule for _, rule in self.held)]
        for old, draft, file, _ in self.changes:
            via = self.via_for(old, draft)
            made = draft.created or (old.created if old else self._ctx.clock.now())
            details = model.with_details(draft, shared_file=file.path, via=via)
            new = draft._replace(created=made, updated=made, at=made, details=details)
            found.append(new._replace(id=old.id, ref=old.ref) if old else new)
        return [one for one in found if one.kind == "rule" and one.status == "active" and not one.forgotten]

    def via_for(self, old: Record | None, draft: Record) -> str | None:
        """Return how a rule came in, if its file says just what the user did."""
        own = old and self.own.get(old.id)
        is_own = own and not own.forgotten and shared_rules.say_the_same(own, draft) and own.author == draft.author
        return shared_rules.via_of(own) if own and is_own else None

    def _within_limits(self, listing: dict[str, str]) -> dict[str, File]:
        """Return the files by path, as far as the limits go: rules first, and then the smallest, as rules are small."""
        files: dict[str, File] = {}
        room, rules, unread = limits.SHARED_BYTES, 0, []
        for path in sorted(listing, key=lambda path: (not folder.is_among_rules(path), folder.size(listing[path]))):
            stamp, known = listing[path], self.known.get(path)
            is_full = len(files) == limits.SHARED_FILES or (
                rules == limits.SHARED_RULES and folder.is_among_rules(path)
            )
            if is_full or folder.size(stamp) > room:
                unread.append(path)
                continue
            room -= folder.size(stamp)
            file = known if known and known.stamp == stamp else self._load(path, stamp)
            if _is_rule(file.id) and rules == limits.SHARED_RULES:
                unread.append(path)
                continue
            rules += _is_rule(file.id)
            files[path] = file._replace(problem=None if file.id else str(file.problem).removesuffix(_STILL_HOLDS))
        files = {path: files[path] for path in listing if path in files}
        if unread:
            left = f"{'at least ' * (len(listing) > limits.SHARED_FILES)}{counted(len(unread), 'file')}"
            problem = f"it is past the limits of {LIMITS}, which leaves {left} unread, such as {unread[0]}"
            files[folder.NAME] = File(folder.NAME, "", problem=problem)
        return files

    def _load(self, path: str, stamp: str) -> File:
        """Read a file, and keep a draft of its record unless it has a problem."""
        try:
            data = folder.read(self._ctx.checkout.root, path) or b""
            self._drafts[path] = draft = shared_fields.record_of(self._ctx, path, markdown.parse(data))
        except JournalError as error:
            return File(path, stamp, problem=str(error))
        return File(path, stamp, zlib.crc32(data), draft.ref)

    def _draft(self, id_: str, file: File) -> Record | None:
        if file.path not in self._drafts:
            self._load(file.path, file.stamp)
        draft = self._drafts.get(file.path)
        return draft and draft._replace(ref=id_)

    def _note(self, file: File, problem: str) -> None:
        self.files[file.path] = file._replace(problem=problem)

    def _with_file(self, id_: str, file: File, old: Record | None) -> None:
        known = self.known.get(file.path)
        if old is None and stays_purged(self._ctx, id_):
            self._note(file, _PURGED)
        elif _is_rule(id_) and not self._is_accepted and not self._may_take(id_, file, old):
            return
        elif old and not old.forgotten and old.details.get("shared_as") == mark(file, old.version_id):
            self._unchanged.append(old)
        elif draft := self._draft(id_, file):
            self.changes.append(Change(old, draft, file, known is not None and known.checksum != file.checksum))

    def _may_take(self, id_: str, file: File, old: Record | None) -> bool:
        """Settle a rule's file in a repository that is not accepted. True if it is to be taken all the same."""
        own = self.own.get(old.id) if old else lookup.by_ref(self._ctx, id_)
        if not old and not own and self.known.get(file.path) == file._replace(problem=folder.WAITS):
            self._note(file, folder.WAITS)
            return False
        draft = self._draft(id_, file)
        is_users = own and draft and shared_rules.say_the_same(own, draft)
        # The user's file has reached their other machine, or is back after they forgot the rule.
        if own and draft and is_users and (own.forgotten if old else is_same(own, draft) and not own.shared_file):
            return True
        if draft and not (old and is_users) and (draft.status == "active" or (own and own.status == "active")):
            self._note(file, folder.WAITS)
        if old and own:
            self.held.append((old, own._replace(details=model.with_details(own, shared_file=file.path))))
        elif old:
            self.hidden.append(old)
        return False

    def _without_file(self, record: Record) -> None:
        """Settle a record that no sound file here speaks for. A fault must not take a guard away."""
        path, own = str(record.shared_file), self.own.get(record.id)
        broken = self._broken_file(record) if record.kind == "rule" else None
        rule = record._replace(forgotten=0) if broken and self._is_accepted else own
        if rule is None:
            (self.hidden if broken else self.retired).append(record)
            return
        self.held.append((record, rule))
        if rule.forgotten or rule.status != "active":
            return
        if broken:
            self._note(broken, str(broken.problem).removesuffix(_STILL_HOLDS) + _STILL_HOLDS)
        elif not os.path.lexists(os.path.join(self._ctx.checkout.root, path)):
            self._note(File(path, "gone"), _GONE.format(record.ref))

    def _broken_file(self, record: Record) -> File | None:
        """Return the record's file if that cannot be taken, or a folder above it that cannot be read."""
        path = str(record.shared_file)
        if path in self.files:
            file = self.files[path]
            return file if not file.id and file.stamp != "gone" and self._last_at[path] is record else None
        while not record.forgotten and (path := path.rpartition("/")[0]):
            if path in self.files and self.files[path].stamp:
                return self.files[path]
        return None


def _is_rule(id_: str | None) -> bool:
    return id_ is not None and id_.startswith("r-")


def stays_purged(ctx: Context, id_: str) -> bool:
    """True if a file's record was purged by itself. Deleting a project does not disown the team's files."""
    tombstones = filter(None, (lookup.tombstone(ctx, ref) for ref in (id_, own_ref(ctx, id_))))
    return any(at > matching.deleted_at(ctx, project) for at, project in tombstones)


def mark(file: File, version: str) -> str:
    """Return what a record notes when it takes a file. It stops matching when either of them changes."""
    return refs.fingerprint(f"{file.path} {file.checksum} {version}")


def _by_id(files: list[File]) -> dict[str, File]:
    """Return the sound files by id. Of a file and its copy, the one that is named for the id keeps it."""
    by_id: dict[str, File] = {}
    for file in sorted(files, key=lambda file: (not file.path.endswith(f"{file.id}.md"), len(file.path), file.path)):
        if file.id:
            by_id[shared_fields.id_for(file.id, file.path) if file.id in by_id else file.id] = file
    return by_id


def is_same(private: Record, draft: Record) -> bool:
    """True if a record is the very one that the file was made of, as on its author's other machine.

    Having its ref is not enough, or a file could alter any private record.
    """

    def said(record: Record) -> tuple[object, ...]:
        return record.project, record.kind, record.type, record.name, record.title.split(), record.text.split()

    is_global = private.details.get("declared_global") or (private.kind == "rule" and private.scope == "global")
    return said(private) == said(draft) and not (private.automatic or is_global)


def own_ref(ctx: Context, id_: str) -> str:
    """Return the ref that a file's record gets when another record has its id, or had it until a deletion."""
    return shared_fields.id_for(id_, f"{ctx.project} {matching.deleted_at(ctx, ctx.project)} {id_}")
