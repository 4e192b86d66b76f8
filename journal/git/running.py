"""Runs git so that it changes nothing, runs nothing that the repository names, and gives up soon."""

import os

from journal.util.files import find_program

SECONDS = 1.5
_SETTINGS = {"core.fsmonitor": "", "log.showSignature": "false", "i18n.logOutputEncoding": "UTF-8"}
# No index lock, and no fetch of objects that a partial clone lacks.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
# Containers give settings such as `safe.directory` in these.
_GIVEN_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")


def run(
    folder: str, *arguments: str, seconds: float = SECONDS, settings: dict[str, str] | None = None, given: str = ""
) -> str:
    """Return a git command's output.

    Raises TimeoutError past the time, OSError without git, and LookupError, with git's reason, if git refuses.
    """
    import subprocess

    try:
        done = subprocess.run(
            [find_program("git"), "--no-pager", "-C", folder, *arguments],
            input=given.encode(),
            capture_output=True,
            env=_environment(_SETTINGS | (settings or {})),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if done.returncode:
        raise LookupError(" ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: "))
    return done.stdout.decode(errors="surrogateescape")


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
