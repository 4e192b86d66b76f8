"""Claude Desktop, which has no hooks."""

import os
import sys

from journal.hosts.host import ConfigFiles, Host, path, settings_folder

_CONFIG = "claude_desktop_config.json"


class Desktop(Host):
    name = "claude-desktop"
    next_step = "Restart Claude Desktop."
    project_variable = "CLAUDE_PROJECT_DIR"
    has_project_files = False

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        usual = path(settings_folder(), "Claude", _CONFIG)
        # The packaged app reads its own copy, and the usual file only while it has none.
        packaged = [path(package, "LocalCache", "Roaming", "Claude", _CONFIG) for package in _packages()]
        return ConfigFiles(next(filter(os.path.exists, [*packaged, usual]), (packaged or [usual])[0]))

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        # It starts a server outside the project. Set up for the user, it is no longer tied to one.
        return {self.project_variable: project_folder}


def _packages() -> list[str]:
    """Return the folders that Windows has given to the app, if it was installed as a package."""
    from glob import escape, glob

    local = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
    return sorted(glob(path(escape(local), "Packages", "Claude_*"))) if local else []


HOST = Desktop()
