"""Works out what stands from all the versions of a record. The result depends on that set alone.

Each edit changed the fields in which it differs from its first parent. Where edits were made apart, their changes are
applied in the order of their times. If that gives what no edit had, it is a merged version, with a derived id.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from journal import limits
from journal.records.lineage import Fork, Version, spelled
from journal.util import refs
from journal.util.jsonio import Json

# Keys that make sense only together, and so change as one field.
_GROUPS = {
    **dict.fromkeys(
        ("details.body", "details.size", "details.bytes", "details.uncompressed", "details.masked"), "text"
    ),
    **dict.fromkeys(("successor", "details.reason"), "status"),
    "details.fingerprints": "details.files",
}
# Lists to which both sides may add, and from which both may remove.
_SETS = ("tags", "details.after")

# A version's keys and their values, by field.
_Fields = dict[str, Json]


class Resolution(NamedTuple):
    standing: Version
    fork: Fork = Fork()
    rivals: tuple[str, ...] = ()  # the successors that it was given apart, if there are several


class _Edit(NamedTuple):
    version: Version
    before: _Fields
    after: _Fields
    seen: int  # one bit for itself and one for each edit that it followed, by their places in time


def add(known: dict[str, Version], version: Version) -> None:
    """Add a version to those known by id."""
    twin = known.setdefault(version.id, version)
    if twin.content == version.content:
        # An export of version 1 names no parents.
        parents = max(twin.parents, version.parents, key=lambda ids: (version.id not in ids, ids))
        known[version.id] = twin._replace(updated=max(twin.updated, version.updated), parents=parents)
        return
    # One id for two contents: an export was edited, or two machines imported two states of another tool's store.
    loser, known[version.id] = sorted((twin, version), key=lambda one: (one.updated, spelled(one.content)))
    add(known, loser._replace(id=refs.derived_id(loser.id, spelled(loser.content))))


def without_purged_sessions(side: list[Version], other_side: list[Version]) -> list[Version]:
    """Return one journal's versions, the standing one last, without any session that the other's show to be purged.

    The purge left the other's copies with their ids and no session, and a captured record one tick later. This side
    has not heard of it, so the edits that it made meanwhile mean the same session by that name.
    """
    others = {version.id: version for version in other_side}
    purged = {
        version.content["session"]
        for version in side
        if "session" in version.content
        and (twin := others.get(version.id))
        and twin.updated - version.updated in (0, 1)
        and twin.content == version.without_session(stands=False).content
    }
    return [
        one.without_session(stands=one is side[-1])
        if one.content.get("session") in purged and (one.id not in others or others[one.id].content != one.content)
        else one
        for one in side
    ]


def resolve(known: Mapping[str, Version]) -> Resolution:
    """Return what stands, given every version by id."""
    edits = _edits(known)
    if len(edits) < 2:
        return Resolution(edits[0].version if edits else max(known.values(), key=lambda one: one.order))
    followed = 0
    for place, edit in enumerate(edits):
        followed |= edit.seen ^ 1 << place
    heads = [edit for place, edit in enumerate(edits) if not followed >> place & 1]
    latest, rivals = edits[-1].version, _rivals(edits)
    if len(heads) == 1:
        return Resolution(latest, rivals=rivals)
    fields, clashes = _apply(edits, heads)
    if rivals:
        clashes.discard("status")
    content = _content(fields)
    standing = latest if content == latest.content else Version.merged(latest.updated + 1, content)
    names = sorted(field.removeprefix("details.") for field in clashes)
    return Resolution(standing, Fork(tuple(head.version.id for head in heads), tuple(names)), rivals)


def _edits(known: Mapping[str, Version]) -> list[_Edit]:
    """Return the versions that changed something, oldest first.

    One whose parent is not known, as in format 1, is taken to have changed the last such version before it.
    """
    edits: dict[str, _Edit] = {}
    last_without_parent: list[str] = []
    for version in sorted(known.values(), key=lambda one: one.order):
        if version.id in version.parents or version.is_merged:
            continue
        parents = list(version.parents)
        if not parents or parents[0] not in known:
            # A first version has its record's ref for an id. There are two once namesakes have become one record.
            parents = [] if refs.is_whole(version.id) else last_without_parent
            last_without_parent = [version.id]
        seen = 1 << len(edits)
        for parent in parents:
            seen |= edits[parent].seen if parent in edits else 0
        # To make a record anew is to restore its forgotten namesake.
        before = known[parents[0]].content if parents else {"forgotten": 1}
        edits[version.id] = _Edit(version, _fields(before), _fields(version.content), seen)
    return list(edits.values())


def _apply(edits: list[_Edit], heads: list[_Edit]) -> tuple[_Fields, set[str]]:
    """Return the fields after all the edits, and those where one overruled another and no edit has seen both."""
    fields = dict(edits[0].after)
    # By field, the edits that set it and that no later change of it had seen.
    setters: dict[str, list[_Edit]] = {}
    for edit in edits:
        for field in sorted(edit.before.keys() | edit.after.keys()):
            if edit.before.get(field) == edit.after.get(field):
                continue
            if field in _SETS:
                before, after, present = (side.get(field, {}).get(field, []) for side in (*edit[1:3], fields))
                items = [item for item in present if item in after or item not in before]
                items += [item for item in after if item not in before and item not in items]
                fields[field] = {field: items} if items else {}
            else:
                fields[field] = edit.after.get(field, {})
                setters[field] = [*(one for one in setters.get(field, ()) if not _has_seen(edit, one)), edit]
    clashes = {
        field
        for field, (*overruled, last) in setters.items()
        for other in overruled
        if other.after.get(field) != last.after.get(field)
        and not any(_has_seen(head, other) and _has_seen(head, last) for head in heads)
    }
    if len(tags := fields.get("tags", {}).get("tags", ())) > limits.TAGS:
        fields["tags"] = {"tags": tags[-limits.TAGS :]}
        clashes.add("tags")
    return fields, clashes


def _has_seen(edit: _Edit, other: _Edit) -> bool:
    return edit.seen & other.seen == other.seen


def _rivals(edits: Iterable[_Edit]) -> tuple[str, ...]:
    """Return the successors that no edit knowingly took back, if there are several."""
    successors: set[str | None] = set()
    for edit in edits:
        before, after = (side.get("status", {}).get("successor") for side in (edit.before, edit.after))
        if before != after:
            successors = (successors - {before} if edit.version.parents else successors) | {after}
    named = sorted(filter(None, successors))
    return tuple(named) if len(named) > 1 else ()


def _fields(content: Json) -> _Fields:
    keys = {key: value for key, value in content.items() if key != "details"}
    keys |= {f"details.{key}": value for key, value in content.get("details", {}).items()}
    fields: _Fields = {}
    for key, value in keys.items():
        fields.setdefault(_GROUPS.get(key, key), {})[key] = value
    return fields


def _content(fields: _Fields) -> Json:
    content: dict[str, Any] = {}
    for key, value in (pair for keys in fields.values() for pair in keys.items()):
        if key.startswith("details."):
            content.setdefault("details", {})[key.removeprefix("details.")] = value
        else:
            content[key] = value
    return content
