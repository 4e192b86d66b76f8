"""A bare copy of one branch of a sync remote, and the git commands that fetch, read, extend and replace it.

It is only a cache: whatever is wrong with it, it is thrown away and fetched again. Its user holds a lock.
"""

import glob
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import IO, NamedTuple

from journal.errors import Fault, Unsupported
from journal.git import running
from journal.redact import redact
from journal.util.files import find_program

BRANCH = "journal-sync"
_REMOTE_REF, _FETCHED_REF = f"refs/heads/{BRANCH}", f"refs/fetched/{BRANCH}"
_BACKGROUND_SECONDS = 300
# Git holds a branch's lock for a moment, so one of this age was left by a push that was killed.
_ABANDONED_LOCK_SECONDS = 30
_MAX_MESSAGE = 500
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=", "push.gpgSign=false", "log.showSignature=false"),
    *("gc.autoDetach=false", "maintenance.autoDetach=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"),
    # The files share no lines, so a search for deltas is wasted, and a large pack is better passed on than unpacked.
    *("core.compression=1", "core.bigFileThreshold=1m", "transfer.unpackLimit=12"),
)
# They would point git at another repository. Those that say how to reach a remote stay.
_DROPPED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE"),
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "SSH_ASKPASS": "",
}


class GitFailed(Fault):
    """Git ended with an error, as it does offline or when a push is refused."""


class File(NamedTuple):
    path: str
    blob: str


class Mirror:
    """Only an `interactive` one lets git ask for a password, and wait for as long as it takes."""

    def __init__(self, folder: str, url: str, *, interactive: bool) -> None:
        self._folder, self._url, self._interactive = folder, url, interactive
        self._git_dir = os.path.join(folder, "mirror.git")
        self.is_new = False  # this object has fetched all of it, so no earlier sync has left anything there

    def reach(self) -> str:
        """Return the remote's object format. Raises GitFailed unless it answers."""
        # An empty remote has no hash to tell it by. It names the format in its greeting, which only a trace shows.
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            trace = Path(folder, "packets").absolute()
            trace.touch()
            self._git("ls-remote", "--heads", "--", self._url, _REMOTE_REF, variables={"GIT_TRACE_PACKET": str(trace)})
            return "sha256" if re.search(rb"< (?:.* )?object-format=sha256", trace.read_bytes()) else "sha1"

    def discard(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(self._git_dir, "HEAD"))  # first, so that no half of a mirror passes for one
        shutil.rmtree(self._git_dir, ignore_errors=True)

    def fetch(self) -> str | None:
        """Fetch the branch and return its last commit, or None if the remote has no such branch yet."""
        try:
            # With nothing to fetch, git does not notice a mirror of another object format.
            if (commit := self._fetch()) or self.is_new:
                return commit
        except GitFailed:
            self.reach()
        self.discard()
        return self._fetch()

    def _fetch(self) -> str | None:
        if not os.path.exists(os.path.join(self._git_dir, "HEAD")):
            self.discard()
            formats = {"GIT_DEFAULT_HASH": self.reach(), "GIT_DEFAULT_REF_FORMAT": "files"}
            self._git("init", "--quiet", "--bare", "--template=", variables=formats)
            self.is_new = True
        for pattern in ("*.lock", "refs/**/*.lock"):  # left by a git that was killed
            for lock in glob.glob(pattern, root_dir=self._git_dir, recursive=True):
                with suppress(FileNotFoundError):
                    os.remove(os.path.join(self._git_dir, lock))
        # A pattern, since a plain name that is missing would be an error.
        refspec = f"+{_REMOTE_REF}*:{_FETCHED_REF}*"
        self._git("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--", self._url, refspec)
        return self._git("for-each-ref", "--format=%(objectname)", _FETCHED_REF).strip() or None

    def follows(self, commit: str, earlier: str) -> bool:
        """True if `earlier` is in the commit's history."""
        with suppress(GitFailed):
            return commit == earlier or self._git("merge-base", earlier, commit).strip() == earlier
        return False

    def files(self, commit: str) -> list[File]:
        entries = (entry.split(None, 3) for entry in self._local("ls-tree", "-r", "-z", commit).split("\0")[:-1])
        return [File(path, blob) for _, kind, blob, path in entries if kind == "blob"]

    def files_in_history(self, commit: str) -> list[File]:
        """Return every state of every file that the commit or one before it has."""
        changes = self._changes("log", "--format=", "--root", "-m", commit)
        return list({File(path, blob) for (_, mode, _, blob, _), path in changes if mode.startswith("100")})

    def count_commits(self, commit: str) -> int:
        return int(self._local("rev-list", "--count", commit))

    def files_added(self, earlier: str, commit: str) -> list[File] | None:
        """Return the files that were added between two commits, or None if any was changed or removed."""
        changes = self._changes("diff-tree", "-r", earlier, commit)
        if any(status != "A" for (*_, status), _ in changes):
            return None
        return [File(path, blob) for (_, mode, _, blob, _), path in changes if mode != "160000"]

    def _changes(self, command: str, *arguments: str) -> list[tuple[list[str], str]]:
        """Return for each change that a command lists its two modes, two blobs and status, and then its path."""
        words = self._local(command, "--raw", "-z", "--no-abbrev", "--no-renames", *arguments).split("\0")[:-1]
        return [(change.split(), path) for change, path in zip(words[::2], words[1::2], strict=True)]

    def read(self, files: Sequence[File]) -> Iterator[bytes]:
        """Yield the content of each file."""
        with self.scratch() as names, self.scratch() as contents:
            names.write("".join(f"{file.blob}\n" for file in files).encode())
            self._local("cat-file", "--batch", stdin=names, stdout=contents)
            contents.seek(0)
            for _ in files:
                size = contents.readline().split()[-1]
                if not size.isdigit():
                    self.discard()
                    raise GitFailed("the local copy of the remote was damaged; the next sync fetches it again")
                yield contents.read(int(size))
                contents.readline()

    def commit(self, parent: str | None, files: Iterable[tuple[str, bytes]], message: str) -> str | None:
        """Return a new commit that adds the files, or None if there are none."""
        changes = starmap(_addition, files)
        if (first := next(changes, None)) is None:
            return None
        return self._commit(message, chain([f"from {parent}\n".encode() if parent else b"", first], changes))

    def commit_alone(self, last: str, removed: Iterable[str], files: Iterable[tuple[str, bytes]], message: str) -> str:
        """Return a commit with no parent that has the files of `last`, less the `removed` paths and with `files`."""
        tree = self._local("rev-parse", f"{last}^{{tree}}").strip()
        removals = (b"D %b\n" % _quoted(path) for path in removed)
        return self._commit(message, chain([f'M 040000 {tree} ""\n'.encode()], removals, starmap(_addition, files)))

    def _commit(self, message: str, changes: Iterable[bytes]) -> str:
        with self.scratch() as stream:
            author = f"committer journal <journal@localhost> {int(time.time())} +0000"
            stream.write(f"commit refs/outgoing\nmark :1\n{author}\n".encode() + _data(message.encode()))
            stream.writelines(changes)
            stream.write(b"\nget-mark :1\ndone\n")
            return self._local("fast-import", "--quiet", "--force", "--done", stdin=stream).strip()

    def push(self, commit: str, *, replacing: str | None = None) -> None:
        """Move the remote's branch forward to the commit, or there from `replacing`, whose history it need not have.

        Raises GitFailed if another push came first.
        """
        # No server tidies up in a remote that is a folder.
        for git_dir in (self._url, os.path.join(self._url, ".git")) if os.path.isabs(self._url) else ():
            with suppress(OSError):
                lock = os.path.join(git_dir, f"{_REMOTE_REF}.lock")
                if time.time() - os.path.getmtime(lock) > _ABANDONED_LOCK_SECONDS:
                    os.remove(lock)
        lease = [f"--force-with-lease={_REMOTE_REF}:{replacing}"] if replacing else []
        self._git("push", "--quiet", "--recurse-submodules=no", *lease, "--", self._url, f"{commit}:{_REMOTE_REF}")

    def scratch(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder)

    def _local(self, *arguments: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None) -> str:
        """Run a command that only a damaged mirror would fail."""
        try:
            return self._git(*arguments, stdin=stdin, stdout=stdout)
        except GitFailed:
            self.discard()
            raise

    @cached_property
    def _without_hooks(self) -> dict[str, str]:
        """Settings that turn off the hooks in the user's config, which `core.hooksPath` does not."""
        keys = self._git("config", "-z", "--list", "--name-only").split("\0")
        return {f"{key.rpartition('.')[0]}.enabled": "false" for key in keys if re.fullmatch(r"hook\..+\.event", key)}

    def _git(
        self,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
        variables: dict[str, str] | None = None,
    ) -> str:
        try:
            command = [find_program("git"), f"--git-dir={self._git_dir}"]
        except FileNotFoundError:
            raise Unsupported("syncing needs git, which is not on PATH") from None
        environment = {name: value for name, value in os.environ.items() if name not in _DROPPED} | (variables or {})
        if arguments[0] != "config":
            environment = running.with_settings(environment, self._without_hooks)
        settings = _SETTINGS if self._interactive else (*_SETTINGS, "credential.interactive=false")
        if stdin:
            stdin.seek(0)
        # Files and not pipes, which a connection that ssh keeps open would hold up.
        with self.scratch() as output, self.scratch() as complaints:
            process = subprocess.Popen(
                [*command, *(word for setting in settings for word in ("-c", setting)), *arguments],
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or output,
                stderr=complaints,
                cwd=self._folder,
                env=environment if self._interactive else environment | _NO_PROMPTS,
                start_new_session=not self._interactive,  # with no terminal, ssh cannot ask either
            )
            status = self._wait(process, arguments[0])
            output.seek(0)
            complaints.seek(0)
            if status:
                raise GitFailed(f"git {arguments[0]} failed: {_summary(complaints.read())}")
            return output.read().decode(errors="replace")

    def _wait(self, process: "subprocess.Popen[bytes]", name: str) -> int:
        try:
            return process.wait(None if self._interactive else _BACKGROUND_SECONDS)
        except BaseException as error:
            # Asked to end, git removes its locks.
            if self._interactive or sys.platform == "win32":
                process.terminate()
            else:
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            if isinstance(error, subprocess.TimeoutExpired):
                raise Fault(f"git {name} did not finish in {_BACKGROUND_SECONDS} seconds") from None
            raise


def _addition(path: str, content: bytes) -> bytes:
    return b"M 100644 inline %b\n%b" % (_quoted(path), _data(content))


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'[\n"\\]', lambda found: b"\\%03o" % found[0][0], path.encode())


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _summary(complaints: bytes) -> str:
    """Return git's complaints as one line, without its general advice or any credential."""
    lines = complaints.decode(errors="replace").split("\n\n")[0].splitlines()
    return redact(" ".join(" ".join(line for line in lines if not line.startswith("hint:")).split()))[0][:_MAX_MESSAGE]
