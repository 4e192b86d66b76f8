"""Writes a journal as JSON Lines. Journals that hold the same records give the same bytes.

docs/formats.md describes the format, and export_format.py reads it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from journal.context import Context, Progress
from journal.records import bodies, evidence, lineage, lookup, model, projects, store
from journal.records.model import Record
from journal.util import jsonio, times
from journal.util.jsonio import Json

FORMAT = "journal-export"
VERSION = 2
HEADER = {"format": FORMAT, "version": VERSION}
FIRST_COMMITS = "first_commits"

# JSON allows these in a string, but terminals obey them or editors break the line at them.
_UNRULY = re.compile(r"[\x80-\x9f\u2028\u2029]")


def lines(
    ctx: Context, project: int | None = None, progress: Progress | None = None, *, written: bool = False
) -> Iterator[bytes]:
    """Yield the export of one project or of all, a line at a time. The caller holds a transaction.

    `written` leaves out captured records.
    """
    return map(encoded, _values(ctx, project, progress, written))


def encoded(value: Json) -> bytes:
    """Return one line of an export."""
    text = jsonio.compact(value)
    if not text.isascii():
        text = _UNRULY.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode() + b"\n"


def _values(ctx: Context, only: int | None, progress: Progress | None, written: bool) -> Iterator[Json]:
    described = {one.id: project_line(ctx, one) for one in projects.every(ctx.db) if only in (None, one.id)}
    yield from head(described.values())
    for ref, project, at in lookup.tombstones(ctx, only):
        yield tombstone_line(ref, described[project]["id"], at)
    total = lookup.total(ctx, only) if progress else 0
    # Oldest first, so that new records land at the end of the file.
    for done, record in enumerate(lookup.oldest_first(ctx, only)):
        if progress:
            progress(done, total)
        if not (written and record.automatic):
            yield from record_lines(ctx, record, store.history(ctx, record), described[record.project]["id"])


def head(described: Iterable[Json]) -> list[Json]:
    """Return the lines that an export starts with, given its projects' lines.

    Their first commits move to the header, since a reader of this version may refuse a new key in any other line.
    """
    listed = sorted(map(dict, described), key=lambda line: str(line["id"]))
    commits = {line["id"]: line.pop(FIRST_COMMITS) for line in listed if FIRST_COMMITS in line}
    return [{**HEADER, FIRST_COMMITS: commits} if commits else HEADER, *listed]


def with_first_commits(values: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Yield an export's numbered values, with the first commits that `head` moved back in their projects' lines."""
    commits: Any = None
    for number, value in values:
        if is_header(value):
            commits = value.get(FIRST_COMMITS)
        elif isinstance(commits, dict) and isinstance(value, dict) and value.get("kind") == "project":
            own = commits.get(str(value.get("id")))
            value = value | {FIRST_COMMITS: own} if own else value
        yield number, value


def is_header(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == FORMAT and "kind" not in value


def tombstone_line(ref: str, project: str, at: int) -> Json:
    return {"kind": "tombstone", "ref": ref, "project": project, "at": _time(at)}


def project_line(ctx: Context, project: projects.Project) -> Json:
    uid, *merged = projects.uids(ctx.db, project.id)
    line: Json = {"kind": "project", "id": uid, "name": project.name, "named": _time(project.named)}
    if merged:
        line["aliases"] = merged
    if urls := projects.locators(ctx.db, project.id, "url"):
        line["urls"] = urls
    if project.tuned is not None:
        line.update(high=project.high, low=project.low, tuned=_time(project.tuned))
    if commits := projects.first_commits(ctx.db, project.id):
        line[FIRST_COMMITS] = commits
    return line


def unnamed_project_line(uid: str) -> Json:
    """Return a line that gives only a project's id. Any other line of that project names it."""
    return {"kind": "project", "id": uid, "name": uid, "named": _time(0)}


def record_lines(ctx: Context, record: Record, history: Iterable[Record], project: str) -> Iterator[Json]:
    """Yield a record with its texts, earlier versions and outcomes. `project` is its project's id in the export."""
    line: Json = {"kind": record.kind, "ref": record.ref, "project": project, "created": _time(record.created)}
    if record.updated != record.created:
        line["updated"] = _time(record.updated)
    if record.version_id != record.ref:
        line["version"] = record.version
    if record.kind != "event" and record.at > record.updated:
        line["active"] = _time(record.at)
    if aliases := store.aliases_of(ctx, record):
        line["aliases"] = aliases
    written: set[str] = set()
    parents = lineage.parents_of(ctx, record)
    yield line | _content(record, parents)
    yield from _text(ctx, record, written)
    for earlier in history:
        identity = {"ref": record.ref, "updated": _time(earlier.updated), "version": earlier.version}
        yield {"kind": "version", **identity, **_content(earlier, parents)}
        yield from _text(ctx, earlier, written)
    if record.kind == "lesson":
        for uid, at, result, advice in evidence.outcomes_of(ctx.db, record):
            yield {"kind": "outcome", "ref": record.ref, "id": uid, "at": _time(at), "result": result, "advice": advice}


def _content(version: Record, parents: Mapping[str, Sequence[str]]) -> Json:
    content = model.content_of(version)
    if version.version_id in parents:
        content = {"parents": list(parents[version.version_id])} | content
    return content | {flag: True for flag in ("forgotten", "automatic") if flag in content}


def _text(ctx: Context, version: Record, written: set[str]) -> Iterator[Json]:
    """Yield the lines of a version's text. A chunked text follows the first version that has it."""
    body = version.body
    if body is not None and body not in written:
        written.add(body)
        for piece in bodies.pieces(ctx.db, version):
            yield {"kind": "text", "ref": version.ref, "text": piece}


def _time(at: int) -> str:
    return times.to_datetime(at).isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"
