"""Claude Desktop, which has no hooks."""

from journal.hosts.host import ConfigFiles, Host, path, settings_folder


class Desktop(Host):
    name = "claude-desktop"
    next_step = "Restart Claude Desktop."
    project_variable = "CLAUDE_PROJECT_DIR"
    has_project_files = False

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        return ConfigFiles(path(settings_folder(), "Claude", "claude_desktop_config.json"))

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        # It starts a server outside the project. Set up for the user, it is no longer tied to one.
        return {self.project_variable: project_folder}


HOST = Desktop()
