"""Which checkout a folder belongs to, read from git's own files: starting git would slow every hook."""

import os
import re
from typing import NamedTuple

from journal.refs import fingerprint
from journal.util.files import open_binary


class Checkout(NamedTuple):
    root: str  # this worktree, or the folder itself outside a repository
    main: str  # the repository's main worktree
    origin: str | None = None
    git_dir: str | None = None
    common_dir: str | None = None

    def head(self) -> dict[str, str]:
        """The `branch` and `commit` that are checked out, as far as there are any."""
        if self.git_dir is None or self.common_dir is None:
            return {}
        head = _read(self.git_dir, "HEAD")
        if not head.startswith("ref: refs/heads/"):
            return {"commit": head} if is_hash(head) else {}
        ref = head.removeprefix("ref: ")
        commit = _read(self.common_dir, ref)
        if not commit:
            packed = re.search(rf"^(\w+) {re.escape(ref)}$", _read(self.common_dir, "packed-refs"), re.M)
            commit = packed[1] if packed else ""
        branch = {"branch": ref.removeprefix("refs/heads/")}
        return {**branch, "commit": commit} if is_hash(commit) else branch

    @property
    def worktree_id(self) -> str:
        """Tells worktrees apart in records, which are exported and so hold no path."""
        return fingerprint(self.root)

    def contains(self, real_path: str) -> bool:
        return real_path.startswith(os.path.join(self.root, ""))


def locate(folder: str) -> Checkout:
    folder = root = os.path.realpath(folder)
    while (git_dir := _git_dir(root)) is None:
        if os.path.dirname(root) == root:
            return Checkout(folder, folder)
        root = os.path.dirname(root)
    common_dir = os.path.realpath(os.path.join(git_dir, _read(git_dir, "commondir")))
    if common_dir == os.path.realpath(git_dir):
        main = root
    else:
        main = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else common_dir
    return Checkout(root, main, _origin(_read(common_dir, "config"), main), git_dir, common_dir)


def _normalise_url(url: str) -> str:
    """One spelling for every way to clone a repository: host/path, without scheme, credentials or port."""
    remote = re.fullmatch(r"[\w+]+://(?:[^/]*@)?([^/:]*)(?::\d*)?(/[^?#]*).*", url) or re.fullmatch(
        r"(?:[^/]*@)?([^/:\\]{2,}):(.*)", url
    )
    if remote:
        url = f"{remote[1].lower()}/{remote[2].lstrip('/')}"
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def _git_dir(folder: str) -> str | None:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = _read(marker)
    return os.path.join(folder, pointer.removeprefix("gitdir: ")) if pointer.startswith("gitdir: ") else None


def _origin(config: str, main: str) -> str | None:
    in_origin = False
    for line in map(str.strip, config.splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            in_origin = line.startswith('[remote "origin"]')
        elif in_origin and key.strip().lower() == "url":
            url = value.strip().strip('"')
            return _normalise_url(os.path.normpath(os.path.join(main, url)) if url.startswith(".") else url)
    return None


def is_hash(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def _read(*path: str) -> str:
    try:
        with open_binary(os.path.join(*path)) as file:
            return file.read().decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
