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
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from journal.context import Context
from journal.errors import JournalError
from journal.git.mirror import File, Mirror
from journal.records import model
from journal.sync import merge_records, outgoing, steps, versions
from journal.sync.export_format import OutcomeLine, ProjectLine, RecordLine, TombstoneLine
from journal.sync.report import Report

_AS_WRITTEN = re.compile(rb'\{"kind":"(\w+)","ref":"([\w-]+)"')
_REF = re.compile(rb'"ref"\s*:\s*"([\w-]+)"')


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
    files = [file for file in mirror.files_in_history(commit) if file.path.endswith(outgoing.SUFFIX)]
    return {ref for content in mirror.read(files) for ref in refs_in(content)}


def commit(ctx: Context, mirror: Mirror, last: str, purged: Collection[str]) -> str:
    """Return a commit with no parent, from which a journal learns what it would from `last`, but for these records."""
    files = outgoing.in_order(mirror.files(last))
    # Files that list the same projects can become one. The lists stay apart, since they tell namesakes apart.
    heads: defaultdict[bytes, list[File]] = defaultdict(list)
    copies: defaultdict[tuple[bool, str], list[_Copy]] = defaultdict(list)
    bad, numbers = [], count()
    for file, content in zip(files, mirror.read(files), strict=True):
        if (parsed := _parse(file, content)) is None:
            bad.append(file)
            continue
        heads[parsed[0]].append(file)
        for (is_tombstone, ref), copy in parsed[1]:
            known = copies[is_tombstone, ref]
            if (is_tombstone or ref not in purged) and not any(one.covers(copy) for one in known):
                known[:] = [*(one for one in known if not copy.covers(one)), copy]
    kept: defaultdict[File, list[range]] = defaultdict(list)
    for copy in (copy for known in copies.values() for copy in known):
        kept[copy.file].append(copy.lines)

    def new_files() -> Iterator[tuple[str, bytes]]:
        for file, content in zip(bad, mirror.read(bad), strict=True):
            yield file.path, b"".join(line for line in io.BytesIO(content) if not _is_among(line, purged))
        for head, alike in heads.items():
            time = re.sub(r"\W.*", "", posixpath.basename(alike[0].path))  # which keeps the files in their order
            for content in _packed(mirror, head, alike, kept):
                yield f"{outgoing.FOLDER}snapshot/{time}-{next(numbers):06}-{ctx.ids.new()}{outgoing.SUFFIX}", content

    replaced = [file.path for alike in heads.values() for file in alike]
    return mirror.commit_alone(last, replaced, new_files(), f"Snapshot from {outgoing.machine_name(ctx)}")


def _packed(mirror: Mirror, head: bytes, files: list[File], kept: dict[File, list[range]]) -> Iterator[bytes]:
    """Yield as few files as hold the lines that are kept of these, and at least one."""
    body = bytearray()
    for file, content in zip(files, mirror.read(files), strict=True):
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
                content = versions.without_session(model.content_of(one))
                facts.append((one.version_id, one.updated, content, line.parents))
                # So the copy that a session's purge has left covers the one that names it.
                facts += [("no session", one.version_id)] if one.session is None else []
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
