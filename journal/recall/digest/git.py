"""Asks git about a worktree. It changes nothing, runs nothing that the repository names, and gives up soon."""

import os
import sys
import time

from journal.recall.digest.child import output_of

_SECONDS = 1.5
_SETTINGS = {"core.fsmonitor": "", "log.showSignature": "false", "i18n.logOutputEncoding": "UTF-8"}
# No index lock, and no fetch of objects that a partial clone lacks.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


class Git:
    """Its methods share one deadline, and raise TimeoutError past it, OSError without git, and LookupError when
    git refuses."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._deadline = time.monotonic() + _SECONDS

    def subjects_since(self, commit: str, most: int) -> list[str]:
        return self._ask("log", "-z", "--format=%s", f"--max-count={most}", f"{commit}..HEAD", "--")

    def files_since(self, commit: str) -> list[str]:
        return self._ask("diff-tree", "-z", "-r", "--name-only", "--no-renames", commit, "HEAD", "--")

    def subjects_after(self, second: int, most: int) -> list[str]:
        return self._ask("log", "-z", "--format=%s", f"--max-count={most}", f"--max-age={second}", "HEAD", "--")

    def files_after(self, second: int, most: int) -> list[str]:
        options = ("-z", "--format=", "--name-only", "--no-renames", f"--max-count={most}", f"--max-age={second}")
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
        output = output_of(command, _environment(_SETTINGS | (settings or {})), self._deadline)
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


def _environment(settings: dict[str, str]) -> dict[str, str]:
    """Without variables such as GIT_DIR, which would point git at another repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in _KEPT}
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings))}
