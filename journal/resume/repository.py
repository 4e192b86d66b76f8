"""The repository against the last checkpoint."""

from typing import NamedTuple

from journal.git import Checkout, is_hash
from journal.git.history import Git
from journal.records.model import Record
from journal.resume.budget import Item
from journal.text.display import counted, quote_for_prompt
from journal.util import times

_MAX_COMMITS = 100
_SHORT_HASH = 8


class State(NamedTuple):
    """The repository's lines of the digest, and which of the edited files are uncommitted."""

    items: list[Item]
    uncommitted: list[str]


def describe(checkout: Checkout, checkpoint: Record | None, edited: list[str]) -> State:
    """Return the repository's state, which is empty if git can read no repository.

    The `edited` files have a section of their own, and are not named here.
    """
    uncommitted: list[str] = []
    if checkout.git_dir is None:
        return State([], [])
    git, now, then = Git(checkout.root), checkout.head(), _head_at(checkpoint)
    position = f"on {_place(now)}"
    if then == now:
        position += ", as at the checkpoint"
    elif then:
        position += f"; the checkpoint was on {_place(then)}"
    if operation := checkout.operation_in_progress():
        position += f"; a {operation} is in progress"
    found = [Item(position)]
    try:
        if "commit" in then and then["commit"] != now.get("commit"):
            found += _committed_since(git, then["commit"])
        elif checkpoint and "commit" in now and "commit" not in then:
            found += _committed_after(git, checkpoint.at // times.SECOND)
        line, uncommitted = _uncommitted(git.uncommitted(), edited)
        found.append(line)
    except TimeoutError:
        found.append(Item("git was too slow to say more"))
    except (OSError, LookupError):
        return State([], [])
    return State(found, uncommitted)


def _uncommitted(paths: list[str], edited: list[str]) -> tuple[Item, list[str]]:
    """Return the line on git's uncommitted paths, and the edited files among them."""
    # Git names a new folder in place of its files, however many those are.
    folders = tuple(path for path in paths if path.endswith("/"))
    label = counted(len(paths) - len(folders), "uncommitted file")
    if folders:
        new = counted(len(folders), "untracked folder")
        label = f"{label} and {new}" if len(folders) < len(paths) else new
    others = [path for path in paths if path not in edited]
    if named := len(paths) - len(others):
        label += (
            f", {named} of them among the files edited lately, and also"
            if others
            else ", named among the files edited lately"
        )
    return Item(label, ", ".join(others)), [path for path in edited if path in paths or path.startswith(folders)]


def _committed_since(git: Git, commit: str) -> list[Item]:
    try:
        subjects, files = git.subjects(_MAX_COMMITS + 1, f"{commit}..HEAD"), git.files_since(commit)
    except LookupError:
        return [Item("the checkpoint's commit is not in this clone")]
    return _commits(subjects, files)


def _committed_after(git: Git, second: int) -> list[Item]:
    """Describe the commits after a time, for a checkpoint that names none: it was backdated or imported."""
    subjects = git.subjects(_MAX_COMMITS + 1, f"--max-age={max(second, 0)}", "HEAD")
    return _commits(subjects, git.files_after(max(second, 0), _MAX_COMMITS)) if subjects else []


def _commits(subjects: list[str], files: list[str]) -> list[Item]:
    count = f"over {_MAX_COMMITS} commits" if len(subjects) > _MAX_COMMITS else counted(len(subjects), "commit")
    commits = Item(f"{count} since" + (", newest first" if len(subjects) > 1 else ""), "; ".join(subjects))
    return [commits, Item(f"{counted(len(files), 'committed file')} changed", ", ".join(files))] if files else [commits]


def _head_at(checkpoint: Record | None) -> dict[str, str]:
    """Return the checkpoint's branch and commit, checked: an import can hold anything, and git is given it."""
    noted = checkpoint.details.get("git") if checkpoint else None
    if not isinstance(noted, dict):
        return {}
    head = {key: noted[key] for key in ("branch", "commit") if isinstance(noted.get(key), str)}
    return {key: value for key, value in head.items() if key == "branch" or is_hash(value)}


def _place(head: dict[str, str]) -> str:
    branch = f"branch {quote_for_prompt(head['branch'], 100)}" if "branch" in head else "no branch"
    return f"{branch} at {head['commit'][:_SHORT_HASH]}" if "commit" in head else branch
