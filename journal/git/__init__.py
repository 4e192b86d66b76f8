"""All of git: which checkout a folder belongs to, and questions about its history.

The checkout is read from git's own files, since starting git would slow every hook, and git is asked only where they
are not plain. Running git changes nothing, runs nothing that the repository names, and gives up soon.
"""

import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

from journal.util.files import find_program, open_binary
from journal.util.jsonio import encodable
from journal.util.refs import fingerprint

_SECONDS = 1.5
_SETTINGS = {"core.fsmonitor": "", "log.showSignature": "false", "i18n.logOutputEncoding": "UTF-8"}
# No index lock, and no fetch of objects that a partial clone lacks.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
# Containers give settings such as `safe.directory` in these.
_GIVEN_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
# How forges and `git merge --squash` word a commit that holds a whole branch.
_SQUASHED = r"\A.*\((?:pull request )?[#!]\d+\)$|\AMerged PR \d|^(?:Squashed commit of|See merge request )"
# How many paths or hashes fit on a command line on every platform.
_AT_ONCE = 200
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
            commit = _read(self.common_dir, ref)
            if not commit:
                packed = re.search(rf"^(\w+) {re.escape(ref)}$", _read(self.common_dir, "packed-refs"), re.M)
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
        cut = _read(self.common_dir, "shallow") if self.common_dir else ""
        return cut and fingerprint(cut)

    def _named_by_head(self) -> tuple[str, str | None]:
        """Return the branch or "", and the commit, which is None where it must be read from the branch's ref."""
        head = _read(self.git_dir, "HEAD") if self.git_dir else ""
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
        return [_read(path).removeprefix("\ufeff") for path in (*system, *users, *own)]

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
    common_dir = os.path.realpath(os.path.join(git_dir, _read(git_dir, "commondir")))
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
    pointer = _read(marker)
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
        return Git(folder).run(*arguments).strip()
    except (OSError, LookupError):
        return ""


def is_hash(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def _read(*path: str) -> str:
    try:
        with open_binary(os.path.join(*path)) as file:
            return file.read().decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""


class Commit(NamedTuple):
    hash: str
    second: int  # its author's time
    author: str  # as the mailmap has it
    is_merge: bool
    message: str
    files: list[str]
    written_author: str  # as the commit has it
    is_cut: bool  # a shallow clone lacks its parents, so what it changed is unknown and `files` is empty

    @property
    def is_squash(self) -> bool:
        return bool(re.search(_SQUASHED, self.message, re.M))


class Git:
    """Asks git about a worktree.

    Its methods share one deadline. They raise TimeoutError past it, OSError without git, and LookupError,
    with git's reason, if git refuses.
    """

    def __init__(self, root: str, seconds: float = _SECONDS) -> None:
        self._root = root
        self._deadline = time.monotonic() + seconds

    def subjects(self, limit: int, *choice: str) -> list[str]:
        return self._ask("log", "-z", "--format=%s", f"--max-count={limit}", *choice, "--")

    def files_since(self, commit: str) -> list[str]:
        return self._ask("diff-tree", "-z", "-r", "--name-only", "--no-renames", commit, "HEAD", "--")

    def files_after(self, second: int, limit: int) -> list[str]:
        found = self._log("--no-renames", f"--max-count={limit}", f"--max-age={second}", "HEAD", "--")
        return sorted({name for commit in found for name in commit.files})

    def commits(self, head: str, known: list[str], skip: int, limit: int) -> list[Commit]:
        """Return the commits that lead to `head` and to none of the `known` ones, newest first."""
        choice = (f"--skip={skip}", f"--max-count={limit}", "--ignore-missing", head, "--not", *known)
        return self._log("--no-renames", *choice, "--")

    def commit(self, name: str) -> Commit:
        """Return the commit that a hash, a branch or the like names. A merge has the files that it brought in."""
        found = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").strip()
        if not is_hash(found):
            raise LookupError(name)
        return self._log("--no-renames", "--max-count=1", "-m", "--first-parent", found, "--")[0]

    def named(self, starts: list[str]) -> list[Commit]:
        """Return those of the commits that the repository has, given the starts of their hashes."""
        return self._log("--no-renames", "--no-walk", "--ignore-missing", *starts, "--") if starts else []

    def work_on(self, branch: str | None, second: int, limit: int) -> list[Commit]:
        """Return the commits since a time, without merges: those that a branch adds to the trunk, or any branch's."""
        choice = ["--branches"]
        if branch:
            trunks = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"]
            choice = [self.commit(branch).hash, "--not", *([] if branch in ("main", "master") else trunks)]
        bounds = (f"--max-age={max(second, 0)}", f"--max-count={limit}")
        return self._log("--no-renames", "--no-merges", "--ignore-missing", *bounds, *choice, "--")

    def commits_of(self, path: str, limit: int) -> list[Commit]:
        """Return the latest commits that changed a file or a folder. A file is followed to its earlier names."""
        choice = (f"--max-count={limit}", "--follow", "HEAD", "--", f":(literal){path}")
        try:
            found = self._log(*choice)
        except LookupError:  # a blobless clone can't compare old contents, but still sees a plain rename
            found = self._log("-M100%", *choice)
        return [commit for commit in found if not commit.is_cut]

    def commits_to(self, commit: str, paths: list[str], second: int) -> list[Commit]:
        """Return the commits since a time that changed any of the paths, up to this one, each with all its files."""
        literal = (f":(literal){path}" for path in paths)
        return self._log("--no-renames", "--full-diff", f"--max-age={max(second, 0)}", commit, "--", *literal)

    def dates(self, paths: list[str]) -> dict[str, int]:
        """Return the author's time of the last commit of each file that has not changed since."""
        found: dict[str, int] = {}
        for first in range(0, len(paths), _AT_ONCE):
            literal = (f":(literal){path}" for path in paths[first : first + _AT_ONCE])
            # Where a shallow clone's history is cut, all older files get that time, which is the nearest known.
            for commit in reversed(self._listed("--name-only", "--no-renames", "HEAD", "--", *literal)):
                found |= dict.fromkeys(commit.files, commit.second)
        changed = set(self.uncommitted()) if found else set()
        return {path: second for path, second in found.items() if path not in changed}

    def last_changed(self, commit: str, paths: list[str]) -> dict[str, int]:
        """Return for each path its author's time of the last commit before this one that changed it, if any did."""
        options = ("--format=%at", "--max-count=1", "--ignore-missing", f"{commit}^", "--")
        found = {path: self.run("log", *options, f":(literal){path}").strip() for path in paths}
        return {path: int(second) for path, second in found.items() if second}

    def blame(self, path: str, line: int) -> tuple[str, str]:
        """Return the commit that last changed a line, which is all zeros if none has, and the file's path then.

        It looks through the commits that the repository or the user lists as mere reformatting.
        """
        listed = [".git-blame-ignore-revs"]
        with suppress(LookupError):
            listed += self._ask("config", "-z", "--path", "--get-all", "blame.ignoreRevsFile")
        # Git fails on a list that is missing, or that has anything but whole hashes.
        named = (word for name in listed for word in re.findall(r"(?m)^\s*(\w+)", _read(self._root, name)))
        ignored = (f"--ignore-rev={commit}" for commit in self.existing(list(named)[-_AT_ONCE:]))
        options = ("--porcelain", "--no-textconv", "-w", "--no-ignore-revs-file", *ignored, f"-L{line},{line}")
        settings = {**self._without_own_filters(), "core.quotePath": "false"}
        said = self.run("blame", *options, "--", path, settings=settings)
        then = re.search(r'(?m)^filename ([^"].*)$', said)
        return said.partition(" ")[0], then[1] if then else path

    def own_names(self) -> set[str]:
        """Return the name that the user's commits have here, and the one that the mailmap makes of it."""
        with suppress(LookupError):
            contact = self.run("var", "GIT_AUTHOR_IDENT").rpartition(">")[0] + ">"
            return {each.partition(" <")[0] for each in (contact, self.run("check-mailmap", "--", contact))}
        return set()

    def is_partial(self) -> bool:
        """True for a clone that fetches old contents only when they are needed."""
        with suppress(LookupError):
            return bool(self.run("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))
        return False

    def _log(self, *choice: str) -> list[Commit]:
        try:
            found = self._listed("--name-only", *choice)
        except LookupError:
            if choice[-1] != "--" or not self.is_partial():
                raise
            found = self._listed("--no-patch", *choice)  # a treeless clone has the messages alone
        return [commit._replace(files=[]) if commit.is_cut else commit for commit in found]

    def _listed(self, *options: str) -> list[Commit]:
        fields = "--format=%x00%H%x00%at%x00%aN%x00%an%x00%P%x00%B"
        entries, found = iter(self._ask("log", "-z", fields, "--root", *options)), []
        for entry in entries:
            if not entry:  # no file has an empty name, so this starts a commit
                name, second, author, written, parents, message = (next(entries) for _ in range(6))
                is_cut = not parents and "\nparent " in self.run("cat-file", "commit", name).partition("\n\n")[0]
                found.append(
                    Commit(name, int(second or 0), author, " " in parents, message.strip(), [], written, is_cut)
                )
            else:
                found[-1].files.append(entry if found[-1].files else entry.removeprefix("\n"))
        return found

    def tracked(self) -> list[str]:
        return self._ask("ls-files", "-z")

    def abandoned(self, commits: list[str]) -> set[str]:
        """Return those of the commits that this repository has, but on no branch or tag."""
        listed = self.run("rev-list", "--ignore-missing", *commits, "--not", "--branches", "--tags", "HEAD", "--")
        return set(listed.split()).intersection(commits)

    def first_commit(self) -> str:
        """Return the commit that the checked-out history starts with."""
        return self.run("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").strip()

    def existing(self, commits: list[str]) -> list[str]:
        """Return those of the commits that the repository has."""
        hashes = list(filter(is_hash, commits))
        return self.run("rev-list", "--no-walk", "--ignore-missing", *hashes, "--").split() if hashes else []

    def files_named(self, name: str) -> list[str]:
        """Return the tracked files that have this name, in any folder."""
        return self._ask("ls-files", "-z", "--", ":(glob)**/" + re.sub(r"[][*?\\]", r"\\\g<0>", name))

    def uncommitted(self) -> list[str]:
        options = ("-z", "--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
        return [entry[3:] for entry in self._ask("status", *options, settings=self._without_own_filters())]

    def _without_own_filters(self) -> dict[str, str]:
        """Return settings that turn off the repository's filters, which `status` would run. The user's own stay."""
        listed = self._ask("config", "-z", "--list", "--name-only", "--show-scope")
        return {
            key: ""
            for scope, key in zip(listed[::2], listed[1::2], strict=False)
            if key.startswith("filter.") and scope in ("local", "worktree")
        }

    def run(self, *arguments: str, settings: dict[str, str] | None = None, given: str = "") -> str:
        """Run a git command with these config settings and this input, and return its output."""
        import subprocess

        try:
            done = subprocess.run(
                [find_program("git"), "--no-pager", "-C", self._root, *arguments],
                input=given.encode(),
                capture_output=True,
                env=_environment(_SETTINGS | (settings or {})),
                timeout=max(self._deadline - time.monotonic(), 0),
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        if done.returncode:
            raise LookupError(" ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: "))
        return done.stdout.decode(errors="surrogateescape")

    def _ask(self, *arguments: str, settings: dict[str, str] | None = None) -> list[str]:
        """Return the entries of an output in which each ends with NUL."""
        return self.run(*arguments, settings=settings).split("\0")[:-1]


def _environment(settings: dict[str, str]) -> dict[str, str]:
    """Return git's environment, without variables such as GIT_DIR that would point it at another repository."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _KEPT or name.startswith(_GIVEN_SETTINGS)
    }
    return with_settings(kept | _ENVIRONMENT, settings)


def with_settings(environment: dict[str, str], settings: dict[str, str]) -> dict[str, str]:
    """Return the environment with these config settings after those that it has, so that they prevail."""
    count = environment.get("GIT_CONFIG_COUNT", "")
    given = int(count) if count.isdecimal() else 0
    for index, (key, value) in enumerate(settings.items(), given):
        environment = environment | {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | {"GIT_CONFIG_COUNT": str(given + len(settings))}
