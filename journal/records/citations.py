"""The files and names that a record cites, and whether they have changed or gone since.

Any record is stale when a file that it lists is gone. A lesson or a saved file describes things as they were, so it is
also stale when a cited file changes. A decision asks for changes, so only a missing file or name counts.
"""

import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from journal.context import Context
from journal.errors import Fault
from journal.git.history import Git
from journal.records import projects
from journal.records.details import Citations
from journal.records.filters import Filter, marks
from journal.records.model import Record
from journal.text.display import first_few, quote_for_prompt
from journal.util import refs
from journal.util.files import open_binary

# Larger files are compared by their size and their start.
_MAX_BYTES = 1 << 20
_MAX_MENTIONS = 20
_MAX_NAMES = 5
_MAX_CHECKED = 200
_MAX_NAMED = 3
_SEARCH_SECONDS = 0.5
# For `model.with_details`: takes away all that an earlier `cite` noted.
NOTHING_CITED = dict.fromkeys(Citations.__annotations__)


class Staleness(NamedTuple):
    changed: list[str]  # files
    gone: list[str]  # files and names

    def note(self) -> str:
        """Return the words that tell a model of it, with the paths quoted, or "" if nothing is stale."""
        changed, gone = ([quote_for_prompt(one, keep_end=True) for one in cited] for cited in self)
        groups = ((changed, "changed since"), (gone, "gone"))
        parts = [f"{first_few(cited, _MAX_NAMED, ' and ')} {how}" for cited, how in groups if cited]
        return f"stale: {', '.join(parts)}" if parts else ""


class _Tips(dict[str, str | None]):
    """What `_tip` gave in this transaction, by branch."""


def cite(ctx: Context, files: Sequence[str], text: str | None = None, *, is_decision: bool = False) -> Citations:
    """Return details that list the files, and note which of them are not there yet.

    With `text`, they also hold the state of those and of any that it mentions, and for a decision its names.
    """
    from journal.text import code_references

    listed = list(dict.fromkeys(relative(ctx, path) for path in files))
    details: Citations = {"files": listed} if listed else {}
    if ctx.clock.fixed:
        return details
    root, paths = ctx.checkout.root, list(map(code_references.without_line, listed))
    absent = [path for path in paths if _is_missing(root, path)]
    if text is not None:
        text = code_references.without_rejected(text) if is_decision else text
        paths += [relative(ctx, path) for path in code_references.mentioned_paths(text)[:_MAX_MENTIONS]]
        if states := {path: state for path in paths if (state := _fingerprint(root, path))}:
            details["fingerprints"] = states
        if is_decision:
            absent = [path for path in dict.fromkeys(paths) if _is_missing(root, path)]
            names = {}
            for name in code_references.mentioned_names(text)[:_MAX_NAMES]:
                holder = _holder(root, name, list(states)) if paths else _search(ctx, root, name)
                if holder:
                    names[name] = holder
                elif paths and name.endswith("()"):
                    absent.append(name)
            if names:
                details["names"] = names
            if any(name.endswith("()") for name in absent):
                details["cited_in"] = ctx.checkout.worktree_id
    if absent:
        details["absent"] = absent
    return details


def citing(filter_: Filter) -> Filter:
    """Narrow a filter to the records that cite anything, since no other can be stale."""
    keys = list(NOTHING_CITED)
    return filter_.where(f"EXISTS (SELECT 1 FROM json_each(details) WHERE key IN ({marks(keys)}))", *keys)


def stale(ctx: Context, record: Record) -> list[str]:
    """Return all that `check` finds."""
    found = check(ctx, record)
    return found.changed + found.gone


def check(ctx: Context, record: Record) -> Staleness:
    """Return what the record cites that has changed or gone, but for what its own branch still has."""
    found = _in_worktree(ctx, record)
    branch = record.branch
    if not (found.gone and branch and ctx.checkout.git_dir and record.project == ctx.project):
        return found
    tips = ctx.db.state(_Tips)
    if branch not in tips:
        tips[branch] = None if branch == ctx.checkout.branch() else _tip(ctx.checkout.root, branch)
    if (tip := tips[branch]) is None:
        return found
    return found._replace(gone=[one for one in found.gone if not _commit_has(ctx.checkout.root, tip, record, one)])


def _tip(root: str, branch: str) -> str | None:
    """Return the last commit of a branch here or at origin, unless it is gone or has been merged into the trunk."""
    for name in (branch, f"origin/{branch}"):
        with suppress(OSError, LookupError, ValueError):
            git = Git(root, _SEARCH_SECONDS)
            return git.commit(name).hash if git.work_on(name, 0, 1) else None
    return None


def _commit_has(root: str, commit: str, record: Record, cited: str) -> bool:
    """True if the commit has a file or a name that the record cites."""
    with suppress(OSError, LookupError):
        if cited.endswith("()") or cited in record.details.get("names", {}):
            Git(root, _SEARCH_SECONDS).run("grep", "-qIwF", "-e", cited.removesuffix("()"), commit, "--", ":!.journal")
        else:
            Git(root, _SEARCH_SECONDS).run("cat-file", "-e", f"{commit}:{cited}")
        return True
    return False


def _in_worktree(ctx: Context, record: Record) -> Staleness:
    """Return what has changed or gone in the project's folder. Nothing has, where that is not here."""
    cites = any(key in record.details for key in NOTHING_CITED)
    roots = _folders_of(ctx, record.project) if cites and not ctx.clock.fixed else []
    if not roots:
        return Staleness([], [])
    first, *others = (_check_in(ctx, record, root) for root in roots)
    return Staleness._make([one for one in part if all(one in a + b for a, b in others)] for part in first)


def _check_in(ctx: Context, record: Record, root: str) -> Staleness:
    from journal.text.code_references import without_line

    details = cast(Citations, record.details)
    states, absent = details.get("fingerprints", {}), details.get("absent", [])
    # Where a record has fingerprints, they are of all its files that were there.
    listed = [] if states else [without_line(path) for path in record.files]
    awaited_names = [one for one in absent if one.endswith("()")]
    awaited_files = [one for one in absent if one not in awaited_names]
    paths = list(dict.fromkeys([*states, *listed, *awaited_files]))[:_MAX_CHECKED]
    missing = [path for path in paths if _is_missing(root, path)]
    there = [path for path in paths if path not in missing]
    gone = [path for path in missing if path not in absent or _was_seen(ctx, record, path)]
    seen = [path for path in there if path in absent]
    for name, holder in details.get("names", {}).items():
        if holder in gone or _holder(root, name, [holder, *there]):
            continue
        # With no file cited, the name may have moved to any other. If git cannot say, it is taken to be there.
        if paths or _search(ctx, root, name) == "":
            gone.append(name)
    for name in awaited_names if there else ():
        if _holder(root, name, there):
            seen.append(name)
        elif _was_seen(ctx, record, name) or _was_reverted(ctx, record, root):
            gone.append(name)
    _note_seen(ctx, record, seen)
    if record.kind == "event":
        return Staleness([], gone)
    return Staleness([path for path in there if path in states and _fingerprint(root, path) != states[path]], gone)


def _was_reverted(ctx: Context, record: Record, root: str) -> bool:
    """True if, in the worktree of the decision, its files were all written since and are as they were before."""
    details = cast(Citations, record.details)
    states = details.get("fingerprints")
    if not states or details.get("cited_in") != ctx.checkout.worktree_id:
        return False
    return all(
        _fingerprint(root, path) == state and os.stat(os.path.join(root, path)).st_mtime_ns // 1000 > record.updated
        for path, state in states.items()
    )


def _was_seen(ctx: Context, record: Record, cited: str) -> bool:
    """True if a file or name that was absent when the record cited it has been in this worktree since."""
    return ctx.db.value("SELECT 1 FROM sightings WHERE id = ?", (_sighting(ctx, record, cited),)) is not None


def _note_seen(ctx: Context, record: Record, cited: list[str]) -> None:
    """Note that these have appeared. Best effort: a read neither waits nor fails for it."""
    rows = [(_sighting(ctx, record, one),) for one in cited if not _was_seen(ctx, record, one)]

    def save() -> None:
        with suppress(Fault), ctx.db.write(wait_seconds=0):
            ctx.db.execute_many("INSERT OR IGNORE INTO sightings VALUES (?)", rows)

    if rows and not ctx.db.read_only:
        ctx.db.afterwards(save)


def _sighting(ctx: Context, record: Record, cited: str) -> str:
    return refs.fingerprint(f"{record.ref} {ctx.checkout.worktree_id} {cited}")


def _folders_of(ctx: Context, project: int) -> list[str]:
    """Return the folders where the project's files may be.

    A project that was chosen by name lies in the folder where it is known, and may lie in this one too.
    """
    here = [ctx.checkout.root] if project == ctx.project else []
    if here and ctx.given_project is None:
        return here
    known = projects.locators(ctx.db, project, "path")
    return here if here and ctx.checkout.stored_path in known else here + list(filter(os.path.isdir, known))[:1]


def relative(ctx: Context, cited: str) -> str:
    """Return the path relative to the worktree where it lies inside, so that it means the same in every clone."""
    from journal.text.code_references import without_line

    path = without_line(cited)
    whole = path if (base := ctx.base_of(path)) == ctx.checkout.root else os.path.join(base, path)
    if os.path.isabs(whole) and "\0" not in whole and ctx.checkout.contains(real := os.path.realpath(whole)):
        return os.path.relpath(real, ctx.checkout.root).replace(os.sep, "/") + cited[len(path) :]
    return cited.removeprefix("./")


def _inside(root: str, path: str) -> str | None:
    """Return the real path, if it lies in the worktree. Nothing outside is ever looked at."""
    try:
        real = os.path.realpath(os.path.join(root, path))
    except (OSError, ValueError):
        return None
    return real if real.startswith(os.path.join(root, "")) else None


def _is_missing(root: str, path: str) -> bool:
    real = _inside(root, path)
    return real is not None and not os.path.exists(real)


def _start_of(root: str, path: str) -> tuple[bytes, int] | None:
    """Return the start of a file in the worktree, and the size of the rest."""
    real = _inside(root, path)
    if real is None or not os.path.isfile(real):
        return None
    try:
        with open_binary(real) as file:
            start = file.read(_MAX_BYTES)
        return start, os.path.getsize(real) - len(start)
    except OSError:
        return None


def _fingerprint(root: str, path: str) -> str | None:
    if (found := _start_of(root, path)) is None:
        return None
    # Line endings differ between checkouts of the same content.
    content = found[0].replace(b"\r\n", b"\n")
    return f"{found[1] + len(content)}:{zlib.crc32(content):08x}"


def _holder(root: str, name: str, paths: list[str]) -> str | None:
    """Return the first of the files that has the name as a whole word, or is too long to tell."""
    word = re.escape(name.removesuffix("()").encode())
    pattern = re.compile(rb"%b(?<!\w%b)(?!\w)" % (word, word))  # a literal start makes the scan quick
    return next((path for path in paths if (at := _start_of(root, path)) and (at[1] or pattern.search(at[0]))), None)


def _search(ctx: Context, root: str, name: str) -> str | None:
    """Return a file of the repository that has the name, "" if none has, or None if git cannot say."""
    if root == ctx.checkout.root and ctx.checkout.git_dir is None:
        return None
    # The team's folder holds the very decisions that cite the name.
    options = ("-lzIwF", "--untracked", "-e", name.removesuffix("()"), "--", ":!.journal")
    try:
        return Git(root, _SEARCH_SECONDS).run("grep", *options).partition("\0")[0].encode(errors="replace").decode()
    except LookupError:
        return ""
    except OSError:
        return None
