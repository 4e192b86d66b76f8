"""The files that a lesson or a decision cites, and whether they have changed since."""

import os
import zlib
from collections.abc import Sequence
from typing import cast

from journal.context import Context
from journal.records import projects
from journal.records.details import Citations
from journal.records.model import Record
from journal.util.files import open_binary

# Larger files are compared by their size and their start.
_MAX_BYTES = 1 << 20
_MAX_MENTIONS = 20


def cite(ctx: Context, files: Sequence[str], text: str | None = None) -> Citations:
    """Return details that list the files.

    With `text`, they also hold the state of those and of any that it mentions.
    """
    listed = list(dict.fromkeys(relative(ctx, path) for path in files))
    details: Citations = {"files": listed} if listed else {}
    if text is not None and not ctx.clock.fixed:
        from journal.text.code_references import mentioned_paths, without_line

        paths = [relative(ctx, path) for path in (*map(without_line, files), *mentioned_paths(text)[:_MAX_MENTIONS])]
        states = {path: state for path in paths if (state := _fingerprint(ctx.checkout.root, path))}
        if states:
            details["fingerprints"] = states
    return details


def stale(ctx: Context, record: Record) -> list[str]:
    """Return the cited files that have changed or gone, or none where the project's folder is not on this machine."""
    states = cast(Citations, record.details).get("fingerprints")
    roots = _folders_of(ctx, record.project) if states else []
    if not states or not roots:
        return []
    return [path for path, state in states.items() if all(_fingerprint(root, path) != state for root in roots)]


def _folders_of(ctx: Context, project: int) -> list[str]:
    """Return the folders where the project's files may be.

    A project that was chosen by name may lie in this folder, or in the one where it is known.
    """
    here = [ctx.checkout.root] if project == ctx.project else []
    if here and ctx.given_project is None:
        return here
    known = projects.locators(ctx.db, project, "path")
    return here if here and ctx.checkout.main in known else here + list(filter(os.path.isdir, known))[:1]


def relative(ctx: Context, path: str) -> str:
    """Return the path relative to the worktree where it lies inside, so that it means the same in every clone."""
    whole = path if (base := ctx.base_of(path)) == ctx.checkout.root else os.path.join(base, path)
    if os.path.isabs(whole) and "\0" not in whole and ctx.checkout.contains(real := os.path.realpath(whole)):
        return os.path.relpath(real, ctx.checkout.root).replace(os.sep, "/")
    return path.removeprefix("./")


def _fingerprint(root: str, path: str) -> str | None:
    try:
        real = os.path.realpath(os.path.join(root, path))
        if not real.startswith(os.path.join(root, "")) or not os.path.isfile(real):
            return None
        with open_binary(real) as file:
            start = file.read(_MAX_BYTES)
        # Line endings differ between checkouts of the same content.
        content = start.replace(b"\r\n", b"\n")
        return f"{os.path.getsize(real) - len(start) + len(content)}:{zlib.crc32(content):08x}"
    except (OSError, ValueError):
        return None
