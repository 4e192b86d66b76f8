"""Questions about a worktree's history and files, which git answers."""

import re
import time
from contextlib import suppress
from typing import NamedTuple

from journal.git import is_hash, read_file, running

# How forges and `git merge --squash` word a commit that holds a whole branch.
_SQUASHED = r"\A.*\((?:pull request )?[#!]\d+\)$|\AMerged PR \d|^(?:Squashed commit of|See merge request )"
# How many paths or hashes fit on a command line on every platform.
_AT_ONCE = 200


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

    Its methods share one deadline, and raise as `running.run` does.
    """

    def __init__(self, root: str, seconds: float = running.SECONDS) -> None:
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
        named = (word for name in listed for word in re.findall(r"(?m)^\s*(\w+)", read_file(self._root, name)))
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
        seconds = max(self._deadline - time.monotonic(), 0)
        return running.run(self._root, *arguments, seconds=seconds, settings=settings, given=given)

    def _ask(self, *arguments: str, settings: dict[str, str] | None = None) -> list[str]:
        """Return the entries of an output in which each ends with NUL."""
        return self.run(*arguments, settings=settings).split("\0")[:-1]
