"""Makes the one commit that replaces the remote's history: all that its files say, less what is purged.

It is made from those files and not from the journal, which may lack some of it and holds much that must not go.
Of a file that this version cannot read whole, only the lines of purged records are taken out.
"""

import hashlib
import io
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from journal.context import Context
from journal.errors import JournalError
from journal.git.mirror import File, Mirror
from journal.records import lookup, model, remote, store
from journal.records.lineage import Version
from journal.sync import export, export_format, merge_records, outgoing, steps
from journal.sync.export_format import OutcomeLine, ProjectLine, RecordLine, TombstoneLine
from journal.sync.report import Report

_AS_WRITTEN = re.compile(rb'\{"kind":"(\w+)","ref":"([\w-]+)"')
_REF = re.compile(rb'"ref"\s*:\s*"([\w-]+)"')


class Purged(NamedTuple):
    """What the remote's history holds, though this journal has purged it."""

    refs: Collection[str] = ()
    sessions: Collection[tuple[str, str]] = ()  # the versions that name a purged session, by ref and id

    def __bool__(self) -> bool:
        return bool(self.refs or self.sessions)


class _Copy(NamedTuple):
    """The lines that one sync sent of a record, or a tombstone."""

    file: File
    lines: range
    facts: frozenset[bytes]  # a digest of each thing that they say
    progress: tuple[object, ...]  # of copies that say the same, a merge lets the greatest stand

    def covers(self, other: "_Copy") -> bool:
        """True if merging the other copy too would change nothing."""
        return self.facts >= other.facts and self.progress >= other.progress


def refs_in(content: bytes, *, tombstones: bool = False) -> set[str]:
    """Return the refs of the records that a file has any line of, even a bad one. Its tombstones count if asked for."""
    subjects = map(_subject, io.BytesIO(content))
    return {ref for kind, ref in subjects if ref and (tombstones or kind != "tombstone")}


def refs_in_history(mirror: Mirror, commit: str) -> set[str]:
    """Return the refs of the records that the commit or any before it has a line of."""
    return {ref for content in _history(mirror, commit) for ref in refs_in(content)}


def purged_in_history(ctx: Context, mirror: Mirror, commit: str) -> Purged:
    """Return what the commit or any before it holds of all that the journal has purged."""
    with ctx.db.read():
        has_sessions = lookup.has_purged(ctx, "session")
    refs: set[str] = set()
    named: defaultdict[str, set[tuple[str, str | None]]] = defaultdict(set)
    for content in _history(mirror, commit):
        refs |= refs_in(content)
        for line in filter(None, map(_in_session, io.BytesIO(content) if has_sessions else ())):
            named[line.record.ref].add((line.record.version_id, line.record.session))
    with ctx.db.read():
        sessions = {(ref, version) for ref in named for version in _left(ctx, ref, named[ref])}
        return Purged(remote.purged_among(ctx, refs), sessions)


def commit(ctx: Context, mirror: Mirror, last: str, purged: Purged) -> str:
    """Return a commit with no parent, from which a journal learns what it would from `last`, but for what is purged."""

    def read(files: list[File]) -> Iterator[tuple[File, bytes]]:
        for file, content in zip(files, mirror.read(files), strict=True):
            lines = (_without_session(line, purged) for line in io.BytesIO(content))
            yield file, b"".join(lines) if purged.sessions else content

    files = outgoing.in_order(mirror.files(last))
    # Files that list the same projects can become one. The lists stay apart, since they tell namesakes apart.
    heads: defaultdict[bytes, list[File]] = defaultdict(list)
    copies: defaultdict[tuple[bool, str], list[_Copy]] = defaultdict(list)
    bad, numbers = [], count()
    for file, content in read(files):
        if (parsed := _parse(file, content)) is None:
            bad.append(file)
            continue
        heads[parsed[0]].append(file)
        for (is_tombstone, ref), copy in parsed[1]:
            known = copies[is_tombstone, ref]
            if (is_tombstone or ref not in purged.refs) and not any(one.covers(copy) for one in known):
                known[:] = [*(one for one in known if not copy.covers(one)), copy]
    kept: defaultdict[File, list[range]] = defaultdict(list)
    for copy in (copy for known in copies.values() for copy in known):
        kept[copy.file].append(copy.lines)

    def new_files() -> Iterator[tuple[str, bytes]]:
        for file, content in read(bad):
            yield file.path, b"".join(line for line in io.BytesIO(content) if not _is_among(line, purged.refs))
        for head, alike in heads.items():
            time = re.sub(r"\W.*", "", posixpath.basename(alike[0].path))  # which keeps the files in their order
            for content in _packed(head, read(alike), kept):
                yield f"{outgoing.FOLDER}snapshot/{time}-{next(numbers):06}-{ctx.ids.new()}{outgoing.SUFFIX}", content

    replaced = [file.path for alike in heads.values() for file in alike]
    return mirror.commit_alone(last, replaced, new_files(), f"Snapshot from {outgoing.machine_name(ctx)}")


def _history(mirror: Mirror, commit: str) -> Iterator[bytes]:
    return mirror.read([file for file in mirror.files_in_history(commit) if file.path.endswith(outgoing.SUFFIX)])


def _in_session(line: bytes) -> RecordLine | None:
    """Return the line if it is a version that names a session."""
    with suppress(ValueError, RecursionError, JournalError):
        found = export_format.read(json.loads(line)) if b'"session"' in line else None
        return found if isinstance(found, RecordLine) and found.record.session else None
    return None


def _left(ctx: Context, ref: str, named: Collection[tuple[str, str | None]]) -> list[str]:
    """Given the ids and sessions of a record's versions, return those whose session the journal shows to be purged."""
    record = lookup.by_ref(ctx, ref)
    here = {one.version_id: one.session for one in (*store.history(ctx, record), record)} if record else {}
    purged = {session for version, session in named if version in here and not here[version]}
    return [version for version, session in named if session in purged and not here.get(version)]


def _without_session(line: bytes, purged: Purged) -> bytes:
    found = _in_session(line)
    if not found or (found.record.ref, found.record.version_id) not in purged.sessions:
        return line
    version = Version.of(found.record, {found.record.version_id: found.parents})
    left = version.without_session(stands=found.project is not None)
    value = {key: one for key, one in json.loads(line).items() if key != "session"}
    value |= {"version": left.id} if "version" in value else {}
    return export.encoded(value | {"parents": list(left.parents)} if left.parents else value)


def _packed(head: bytes, files: Iterable[tuple[File, bytes]], kept: dict[File, list[range]]) -> Iterator[bytes]:
    """Yield as few files as hold the lines that are kept of these, and at least one."""
    body = bytearray()
    for file, content in files:
        lines = content.split(b"\n")
        for span in sorted(kept.get(file, ()), key=lambda span: span.start):
            if len(body) >= outgoing.FILE_BYTES:
                yield head + body
                body.clear()
            body += b"\n".join(lines[span.start : span.stop]) + b"\n"
    yield head + body


def _parse(file: File, content: bytes) -> tuple[bytes, list[tuple[tuple[bool, str], _Copy]]] | None:
    """Return a file's header and projects, and its copies by ref, or None unless it is as a sync writes one."""
    lines, report = content.removesuffix(b"\n").split(b"\n"), Report()
    try:
        values = [json.loads(line.decode()) for line in lines]
        found = list(steps.read(enumerate(values), report))
    except (ValueError, RecursionError, JournalError):
        return None
    if report.errors or [number for number, value in enumerate(values) if "kind" not in value] != [0]:
        return None
    found = found[1:] if found and isinstance(found[0][0].line, ProjectLine) else found
    starts = [*(step[0].number for step in found), len(lines)]
    copies = []
    for step, start, end in zip(found, starts, starts[1:], strict=False):
        first = step[0].line
        if isinstance(first, TombstoneLine):
            copies.append(((True, first.ref), _Copy(file, range(start, end), frozenset([lines[start]]), ())))
        elif isinstance(first, RecordLine) and first.project is not None:
            copies.append(((False, first.record.ref), _Copy(file, range(start, end), *_extent(first, step))))
        else:
            return None
    return b"\n".join(lines[: starts[0]]) + b"\n", copies


def _extent(first: RecordLine, step: steps.Step) -> tuple[frozenset[bytes], tuple[object, ...]]:
    """Return the `facts` and the `progress` of a record's lines."""
    record = first.record
    facts: list[object] = [(first.project, bool(record.automatic)), *first.aliases]
    progress: tuple[object, ...]
    if record.automatic and len(step) == 1:
        facts.append("one state")
        progress = (1, *merge_records.progress_of(record), record.at)
    else:
        facts.append(record.created)
        progress = (0, record.at)
        for _, line, _ in step:
            if isinstance(line, RecordLine):
                one = line.record
                facts.append((one.version_id, one.updated, model.content_of(one), line.parents))
            elif isinstance(line, OutcomeLine):
                facts.append(line)
    return frozenset(hashlib.sha256(json.dumps(fact, sort_keys=True).encode()).digest() for fact in facts), progress


def _is_among(line: bytes, refs: Collection[str]) -> bool:
    kind, ref = _subject(line)
    return kind != "tombstone" and ref in refs


def _subject(line: bytes) -> tuple[object, str]:
    """Return a line's kind, and the ref that it is about or "". The line may be cut short, or of a later version."""
    if found := _AS_WRITTEN.match(line):
        return found[1].decode(), found[2].decode()
    with suppress(ValueError, RecursionError, AttributeError):
        value = json.loads(line)
        return value.get("kind"), str(value.get("ref", ""))
    found = _REF.search(line)
    return None, found[1].decode() if found else ""
