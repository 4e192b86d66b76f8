"""Which checkout a folder belongs to, and its state.

It is read from git's own files, since starting git would slow every hook, and git is asked only where they are not
plain.
"""

import os
import re
from typing import NamedTuple

from journal.git import running
from journal.util.files import open_binary
from journal.util.jsonio import encodable
from journal.util.refs import fingerprint

# What git keeps while an operation waits for its user. A rebase can hold one of the others, so it comes first.
_IN_PROGRESS = {
    "rebase-merge": "rebase",
    "rebase-apply/rebasing": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Checkout(NamedTuple):
    root: str  # this worktree, or the folder itself outside a repository
    main: str  # the repository's main worktree
    git_dir: str | None = None
    common_dir: str | None = None

    def head(self) -> dict[str, str]:
        """Return the `branch` and `commit` that are checked out, as far as there are any."""
        if self.git_dir is None or self.common_dir is None:
            return {}
        branch, commit = self._named_by_head()
        if branch and commit is None:
            ref = f"refs/heads/{branch}"
            commit = read_file(self.common_dir, ref)
            if not commit:
                packed = re.search(rf"^(\w+) {re.escape(ref)}$", read_file(self.common_dir, "packed-refs"), re.M)
                commit = packed[1] if packed else ""
        found = {"branch": branch} if branch else {}
        return {**found, "commit": commit} if commit and is_hash(commit) else found

    def branch(self) -> str:
        """Return the branch that is checked out, or "". Unlike `head`, it never reads through all the packed refs."""
        return self._named_by_head()[0]

    def operation_in_progress(self) -> str | None:
        """Return the name of the merge, rebase or the like that was begun here and not finished."""
        for path, name in _IN_PROGRESS.items():
            if self.git_dir and os.path.exists(os.path.join(self.git_dir, path)):
                return name
        return None

    def urls(self) -> list[str]:
        """Return the URL of `origin` as it is written and, if that differs, as git rewrites it."""
        if self.common_dir is None:
            return []
        configs = self._configs()
        urls = _values(configs[-1], 'remote "origin"', "url")[:1]
        if not _are_plain(configs) or any("insteadof" in config.lower() for config in configs):
            urls = _answer(self.root, "config", "--get-all", "remote.origin.url").splitlines()[:1] or urls
            urls += _answer(self.root, "remote", "get-url", "origin").splitlines()[:1]
        return list(dict.fromkeys(normalise_url(url, self.main) for url in urls if url))

    def main_branch(self) -> str | None:
        """Return the default branch of `origin`, else main or master, else the only branch. It starts git."""
        if self.git_dir is None:
            return None
        default = _answer(self.root, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
        branches = _answer(self.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
        usual = (name for name in ("main", "master") if name in branches)
        return default or next(usual, branches[0] if len(branches) == 1 else None)

    def user_name(self) -> str:
        """Return git's `user.name` here, or "" if there is none."""
        configs = self._configs()
        if not _are_plain(configs):
            return encodable(_answer(self.root, "config", "user.name"))
        return ["", *(name for config in configs for name in _values(config, "user", "name"))][-1]

    def stamp(self) -> str:
        """Return a text that changes when the repository's config does, or another repository takes its place."""
        try:
            status = os.stat(os.path.join(self.common_dir, "config")) if self.common_dir else None
        except OSError:
            return ""
        return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}" if status else ""

    def shallow_stamp(self) -> str:
        """Return a text that changes with where a shallow clone's history is cut, or "" for a whole history."""
        cut = read_file(self.common_dir, "shallow") if self.common_dir else ""
        return cut and fingerprint(cut)

    def _named_by_head(self) -> tuple[str, str | None]:
        """Return the branch or "", and the commit, which is None where it must be read from the branch's ref."""
        head = read_file(self.git_dir, "HEAD") if self.git_dir else ""
        if not head.startswith("ref: refs/heads/"):
            return "", head
        if (branch := head.removeprefix("ref: refs/heads/")) != ".invalid":
            return branch, None
        # The refs are in a reftable, which is binary.
        commit, _, ref = _answer(self.root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD").partition("\n")
        ref = ref or _answer(self.root, "symbolic-ref", "HEAD")  # a branch that has no commit yet
        return encodable(ref.partition("refs/heads/")[2]), commit

    def _configs(self) -> list[str]:
        """Return the texts of git's config files, the one that counts most last."""
        get, home = os.environ.get, os.path.expanduser("~")
        system = [] if get("GIT_CONFIG_NOSYSTEM") else [get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
        users = [f"{get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config", f"{home}/.gitconfig"]
        if "GIT_CONFIG_GLOBAL" in os.environ:
            users = [os.environ["GIT_CONFIG_GLOBAL"]]
        own = [os.path.join(self.common_dir, "config")] if self.common_dir else []
        return [read_file(path).removeprefix("\ufeff") for path in (*system, *users, *own)]

    @property
    def stored_path(self) -> str:
        """The main worktree's path as the journal keeps it, which is as text even if its name is not UTF-8."""
        return encodable(self.main)

    @property
    def worktree_id(self) -> str:
        """An id that tells worktrees apart in records, which are exported and so hold no path."""
        return fingerprint(self.root)

    def place_of(self, folder: str) -> "tuple[Checkout | None, str]":
        """Return the worktree of this repository that holds a folder, and its path from there, or "." for the top.

        A folder in none keeps its absolute path.
        """
        folder = os.path.normpath(folder)
        if folder == self.root:
            return self, "."
        found = locate(folder)
        # This worktree may lie in another, and be gone.
        is_other = (
            found.git_dir and found.main == self.main and not (found.contains(self.root) and self.contains(folder))
        )
        worktree = found if is_other else self
        for form in (folder, os.path.realpath(folder)):
            if worktree.contains(os.path.join(form, "")):
                return worktree, form[len(os.path.join(worktree.root, "")) :].replace(os.sep, "/") or "."
        return None, folder

    def branches(self) -> tuple[set[str], set[str], set[str]] | None:
        """Return the ids of its worktrees, its branches and those of its remotes, or None if git does not tell."""
        if self.git_dir is None or not (worktrees := _answer(self.root, "worktree", "list", "--porcelain")):
            return None
        refs = _answer(self.root, "for-each-ref", "--format=branch %(refname)", "refs/heads", "refs/remotes")
        roots, own, remote = (
            set(re.findall(rf"(?m)^{start}(.+)$", f"{worktrees}\n{refs}"))
            for start in ("worktree ", "branch refs/heads/", "branch refs/remotes/[^/]+/")
        )
        return {fingerprint(os.path.realpath(root)) for root in roots}, own, remote

    def contains(self, real_path: str) -> bool:
        return real_path.startswith(os.path.join(self.root, ""))


def locate(folder: str) -> Checkout:
    """Return the checkout that holds the folder, which need not exist. Outside a repository, the folder is its own."""
    folder = os.path.realpath(folder)
    for root in (folder, *folders_above(folder)):
        if git_dir := _git_dir(root):
            break
    else:
        return Checkout(folder, folder)
    common_dir = os.path.realpath(os.path.join(git_dir, read_file(git_dir, "commondir")))
    if common_dir == os.path.realpath(git_dir):
        main = root
    else:
        main = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else common_dir
    return Checkout(root, main, git_dir, common_dir)


def folders_above(folder: str) -> list[str]:
    """Return the folders that may claim this one, nearest first. The home folder and the root claim nothing."""
    home, above = os.path.realpath(os.path.expanduser("~")), []
    while folder != home and (folder := os.path.dirname(folder)) not in (home, os.path.dirname(folder)):
        above.append(folder)
    return above


def normalise_url(url: str, folder: str) -> str:
    """Return one spelling for every way to clone a repository: host/path, without scheme, credentials or port.

    A relative path starts at `folder`.
    """
    if url.startswith("."):
        url = os.path.normpath(os.path.join(folder, url))
    remote = re.fullmatch(r"[\w+]+://(?:[^/]*@)?([^/:]*)(?::\d*)?(/[^?#]*).*", url) or re.fullmatch(
        r"(?:[^/]*@)?([^/:\\]{2,}):(.*)", url
    )
    if remote:
        url = f"{remote[1].lower()}/{remote[2].lstrip('/')}"
    return encodable(url.rstrip("/").removesuffix(".git").rstrip("/"))


def _git_dir(folder: str) -> str | None:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = read_file(marker)
    return os.path.join(folder, pointer.removeprefix("gitdir: ")) if pointer.startswith("gitdir: ") else None


def _are_plain(configs: list[str]) -> bool:
    """True if `_values` can read the user and the remotes: none is included, escaped or set by a variable."""
    given = (key for name, key in os.environ.items() if name.startswith("GIT_CONFIG_KEY_"))
    if any(key.lower().startswith(("user.", "remote.", "url.", "include")) for key in given):
        return False
    unusual = r"(?im)^\s*(?:\[include|worktreeconfig|\[remote\.|\[.*\][ \t]*\w|(?:url|name)\s*=.*[\\#;])"
    return not any(re.search(unusual, config) for config in configs)


def _values(config: str, section: str, name: str) -> list[str]:
    """Return the values of a key in a plain config file."""
    values, in_section = [], False
    for line in map(str.strip, config.splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            in_section = line.lower().startswith(f"[{section}]")
        elif in_section and key.strip().lower() == name:
            values.append(value.strip().replace('"', ""))
    return values


def _answer(folder: str, *arguments: str) -> str:
    """Return a git command's output, or "" if it gives none."""
    try:
        return running.run(folder, *arguments).strip()
    except (OSError, LookupError):
        return ""


def is_hash(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def read_file(*path: str) -> str:
    """Return the text of a file of git's, or "" if it cannot be read."""
    try:
        with open_binary(os.path.join(*path)) as file:
            return file.read().decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
