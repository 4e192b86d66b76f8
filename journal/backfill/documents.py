"""Keeps a project's instruction, memory and decision files as captured documents, which follow their files.

The bookmark has each document's name, with its file's path, size and time. A hook checks it at every start, so this
file loads little until something has changed.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from journal import git, hosts, limits
from journal.context import Context
from journal.errors import InvalidArgument
from journal.git.history import Git
from journal.records import bookmarks, captured, lookup, projects, store
from journal.records.model import CAPTURED_FILES, Record
from journal.team import folder as shared_folder
from journal.util import jsonio, refs, times
from journal.util.files import open_binary
from journal.util.jsonio import Json

MAX_FILES = 1000
_MAX_BYTES = 1 << 20
_MAX_CHARACTERS = 200_000
_HOOK_FILES = 10
_GIT_SECONDS, _HOOK_SECONDS = 30, 0.5
_SOURCE = "documents"
_EXTENSIONS = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_DECISION_FOLDERS = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
_DECISION_PARENTS = ("", "doc", "docs", "doc/architecture", "docs/architecture")
_NESTED_INSTRUCTIONS = r"(?:^|/)(?:(?:CLAUDE|AGENTS|GEMINI)\.md$|\.cursor/rules/)"
_VENDORED = r"(?:^|/)(?:node_modules|vendor|third_party|testdata|fixtures)/"


def take(ctx: Context, errors: list[str]) -> int:
    """Bring the documents up to date, and return how many were added or changed."""
    known = _bookmark(ctx).get("files", {})
    known |= dict.fromkeys(_bookmark(ctx, bookmarks.UNREAD_DOCUMENTS))  # each is tried, and named, again
    return _update(ctx, known, find(ctx.checkout), MAX_FILES, _GIT_SECONDS, errors)


def follow(ctx: Context) -> None:
    """Update as many documents as a hook has time for. It starts git only for a new one."""
    # Another clone of the project has other files.
    if (bookmark := _bookmark(ctx)) and bookmark["top"] == jsonio.encodable(top := _top(ctx.checkout)):
        known = bookmark["files"]
        if (found := _states(top, [path for path, *_ in known.values()])) != known:
            _update(ctx, known, found, _HOOK_FILES, _HOOK_SECONDS, [])


def find(checkout: git.Checkout) -> Json:
    """Return the path, size and time of each file to keep, by its document's name."""
    top, tracked = _top(checkout), []
    with suppress(OSError, LookupError):
        tracked = Git(top, _GIT_SECONDS).tracked() if checkout.git_dir else []
    wanted = (
        name
        for name in tracked
        if name.endswith(_EXTENSIONS)
        and (re.search(_NESTED_INSTRUCTIONS, name) or _is_decision(name))
        and not re.search(_VENDORED, name)
    )
    return _states(top, [os.path.join(top, name) for name in wanted])


def instructions(ctx: Context) -> Iterator[tuple[str, str]]:
    """Yield the name and the cleaned text of each instruction or memory file as it is now, those at the top first."""
    for name, (path, size, _) in sorted(find(ctx.checkout).items(), key=lambda item: item[0].count("/")):
        with suppress(OSError):
            if ctx.is_home and not _is_decision(name):
                yield name, _text(ctx, path, size)


def _top(checkout: git.Checkout) -> str:
    """Return the main worktree, so that branches in other worktrees don't take turns at changing a document."""
    return checkout.root if checkout.main == checkout.common_dir else checkout.main


def _bookmark(ctx: Context, source: str = _SOURCE) -> Json:
    with ctx.db.read():
        return bookmarks.get(ctx, ctx.project, source)


def _is_decision(name: str) -> bool:
    return any(folder in _DECISION_FOLDERS for folder in name.lower().split("/")[:-1])


def _states(top: str, others: list[str]) -> Json:
    """Return what `find` does, for the files in the usual places and these others."""
    places = [place for host in hosts.every() for place in host.instruction_places(top)]
    places += [os.path.join(top, parent, name) for parent in _DECISION_PARENTS for name in _DECISION_FOLDERS]
    states: Json = {}
    inside, seen = os.path.join(top, ""), set()
    for path in dict.fromkeys((*(os.path.normpath(path) for place in places for path in _files_at(place)), *others)):
        is_memory, real = not path.startswith(inside), os.path.realpath(path)
        name = path.removeprefix(inside).replace(os.sep, "/")
        name = f"memory:{name.rpartition('/memory/')[2]}" if is_memory else name
        # A repository's link could lead to any file of the user's.
        is_fit = (is_memory or real.startswith(inside)) and len(name) <= limits.NAME and jsonio.is_encodable(path)
        # Shared files are records already, which know what has replaced them.
        is_fit = is_fit and shared_folder.NAME not in real.removeprefix(inside).split(os.sep)
        if is_fit and real not in seen and len(states) < MAX_FILES and os.path.isfile(real):
            with suppress(OSError):
                status = os.stat(real)
                states[name] = [path, status.st_size, status.st_mtime_ns]
                seen.add(real)
    return states


def _files_at(place: str) -> Iterator[str]:
    if os.path.isfile(place):
        yield place
    for folder, _, names in os.walk(place):
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(_EXTENSIONS))


def _update(ctx: Context, known: Json, found: Json, limit: int, seconds: float, errors: list[str]) -> int:
    """Store up to `limit` files that have changed, and remove the documents of those that are gone."""
    changed = [name for name in found if found[name] != known.get(name)][:limit]
    gone = [name for name in known if name not in found]
    noted, stored = {name: state for name, state in known.items() if name in found}, 0
    was_unread = _bookmark(ctx, bookmarks.UNREAD_DOCUMENTS)
    unread = {name: why for name, why in was_unread.items() if name in found and name not in changed}
    dates = _dates(ctx.checkout, [name for name in changed if not known.get(name)], seconds)
    for name in changed:
        path, size, modified = noted[name] = found[name]
        try:
            text = _text(ctx, path, size)
        except OSError as error:
            unread[name] = error.strerror
            errors.append(f"cannot read {path}: {error.strerror}")
            noted[name] = [path, size, -1] if error.errno else found[name]  # a refusal by the system may pass
            continue
        with ctx.db.write():
            stored += _put(ctx, name, text, min(dates.get(name, modified // 1000), ctx.clock.now()))
    with ctx.db.write():
        for name in gone:
            _put(ctx, name, "", 0)
        bookmarks.put(ctx, ctx.project, _SOURCE, {"top": jsonio.encodable(_top(ctx.checkout)), "files": noted})
        if unread != was_unread:
            bookmarks.put(ctx, ctx.project, bookmarks.UNREAD_DOCUMENTS, unread)
    return stored


def _dates(checkout: git.Checkout, names: list[str], seconds: float) -> dict[str, int]:
    """Return when the committed files last changed. A file's own time is only that of its checkout."""
    with suppress(OSError, LookupError):
        dates = Git(_top(checkout), seconds).dates(names) if checkout.git_dir else {}
        return {name: max(second * times.SECOND, 1) for name, second in dates.items()}
    return {}


def _text(ctx: Context, path: str, size: int) -> str:
    from journal.text import decoding

    if size > _MAX_BYTES:
        raise OSError(0, f"it is larger than {_MAX_BYTES >> 20} MiB; `journal save` takes it")
    try:
        with open_binary(path) as file:
            return captured.cleaned_ends(ctx, decoding.strictly(file.read(_MAX_BYTES)), _MAX_CHARACTERS)
    except InvalidArgument as error:
        raise OSError(0, str(error)) from None


def _put(ctx: Context, name: str, text: str, at: int) -> bool:
    """Store a file's text, or remove its document if there is none. True if that adds or changes one."""
    known = lookup.in_home(ctx, "document", name, ctx.project, CAPTURED_FILES)
    own_refs = [f"d-{refs.quick_id(f'{uid} {name}')}" for uid in projects.uids(ctx.db, ctx.project)]
    if (known and known.forgotten) or any(lookup.is_purged(ctx, ref) for ref in own_refs):
        return False
    if not text:
        if known:
            store.delete(ctx, known)
        return False
    heading = re.search(r"(?m)^# +(\S.*)", text)
    title = heading[1].strip()[: limits.EXCERPT] if heading else ""
    if known:
        return store.revise(ctx, known, text=text, title=title) is not known
    tag = "memory" if name.startswith("memory:") else "decision" if _is_decision(name) else "instructions"
    draft = Record("document", ctx.project, ctx.project, text, title, name, CAPTURED_FILES, automatic=1, tags=(tag,))
    store.create(ctx, draft._replace(ref=own_refs[0], created=at, updated=at))
    return True
