"""Which checkout a folder belongs to, read from git's own files: starting git would slow every hook."""

import os
import re
import select
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from journal.util.files import open_binary
from journal.util.refs import fingerprint

_SECONDS = 1.5
_SETTINGS = {"core.fsmonitor": "", "log.showSignature": "false", "i18n.logOutputEncoding": "UTF-8"}
# No index lock, and no fetch of objects that a partial clone lacks.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_SIGKILL = 9
_PAUSE_SECONDS = 0.0005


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


class Git:
    """Its methods share one deadline, and raise TimeoutError past it, OSError without git, and LookupError when
    git refuses."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._deadline = time.monotonic() + _SECONDS

    def subjects_since(self, commit: str, limit: int) -> list[str]:
        return self._ask("log", "-z", "--format=%s", f"--max-count={limit}", f"{commit}..HEAD", "--")

    def files_since(self, commit: str) -> list[str]:
        return self._ask("diff-tree", "-z", "-r", "--name-only", "--no-renames", commit, "HEAD", "--")

    def subjects_after(self, second: int, limit: int) -> list[str]:
        return self._ask("log", "-z", "--format=%s", f"--max-count={limit}", f"--max-age={second}", "HEAD", "--")

    def files_after(self, second: int, limit: int) -> list[str]:
        options = ("-z", "--format=", "--name-only", "--no-renames", f"--max-count={limit}", f"--max-age={second}")
        return sorted(set(self._ask("log", *options, "HEAD", "--")))

    def uncommitted(self) -> list[str]:
        options = ("-z", "--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
        return [entry[3:] for entry in self._ask("status", *options, settings=self._without_own_filters())]

    def _without_own_filters(self) -> dict[str, str]:
        """`status` would pipe files through the filters that the repository's config defines. The user's own stay."""
        listed = self._ask("config", "-z", "--list", "--name-only", "--show-scope")
        return {
            key: ""
            for scope, key in zip(listed[::2], listed[1::2], strict=False)
            if key.startswith("filter.") and scope in ("local", "worktree")
        }

    def _ask(self, *arguments: str, settings: dict[str, str] | None = None) -> list[str]:
        command = [_program(), "--no-pager", "-C", self._root, *arguments]
        output = output_of(command, _git_environment(_SETTINGS | (settings or {})), self._deadline)
        if output is None:
            raise LookupError(arguments[0])
        return output.decode(errors="surrogateescape").split("\0")[:-1]


def _program() -> str:
    """Return git's absolute path. Given a bare name, Windows would run a git.exe from the working folder."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, "git.exe" if sys.platform == "win32" else "git")
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError("git is not on PATH")


def _git_environment(settings: dict[str, str]) -> dict[str, str]:
    """Without variables such as GIT_DIR, which would point git at another repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in _KEPT}
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings))}


def output_of(command: list[str], environment: dict[str, str], deadline: float) -> bytes | None:
    """None if it fails. Raises TimeoutError past the `time.monotonic` deadline, and OSError if it cannot start."""
    if sys.platform == "win32" or not (hasattr(os, "posix_spawnp") and hasattr(select, "poll")):
        return _by_subprocess(command, environment, deadline)
    source, sink = os.pipe()
    with open(source, "rb", buffering=0):
        actions = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 2)]
        try:
            child = os.posix_spawnp(
                command[0], command, environment, file_actions=[(os.POSIX_SPAWN_DUP2, sink, 1), *actions], setpgroup=0
            )
        finally:
            os.close(sink)
        try:
            output, status = _read_all(source, deadline), _status_of(child, deadline)
        except BaseException:
            with suppress(OSError):
                os.killpg(child, _SIGKILL)
                os.waitpid(child, 0)
            raise
    return None if status else output


def _read_all(source: int, deadline: float) -> bytes:
    waiting, chunks = select.poll(), []
    waiting.register(source, select.POLLIN)
    while True:
        if waiting.poll(_seconds_left(deadline) * 1000):
            chunks.append(os.read(source, 1 << 16))
            if not chunks[-1]:
                return b"".join(chunks)


def _status_of(child: int, deadline: float) -> int:
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        time.sleep(min(_PAUSE_SECONDS, _seconds_left(deadline)))
    return ended[1]


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _by_subprocess(command: list[str], environment: dict[str, str], deadline: float) -> bytes | None:
    from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

    left = _seconds_left(deadline)
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=environment) as process:
        try:
            output = process.communicate(timeout=left)[0]
        except TimeoutExpired:
            process.kill()
            raise TimeoutError from None
    return None if process.returncode else output
