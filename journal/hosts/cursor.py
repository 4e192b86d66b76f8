"""Cursor: the editor and its CLI."""

from collections.abc import Mapping

from journal.hosts.host import ConfigFiles, HookEvent, Host, home, path
from journal.hosts.payload import Payload
from journal.util.jsonio import Json


class Cursor(Host):
    name = "cursor"
    next_step = "Restart Cursor."
    project_variable = "CURSOR_PROJECT_DIR"
    events: Mapping[str, HookEvent] = {"sessionStart": "start"}
    groups_hooks = False
    hooks_file_keys: Mapping[str, int] = {"version": 1}

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder or home(), ".cursor")
        return ConfigFiles(path(folder, "mcp.json"), path(folder, "hooks.json"))

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        # It starts a server outside the project, and doesn't tell it where that is.
        return {self.project_variable: project_folder or "${workspaceFolder}"}

    def instruction_places(self, project_folder: str) -> list[str]:
        return [path(project_folder, name) for name in (".cursorrules", ".cursor/rules")]

    def hook_entry(self, event: str, command: str) -> Json:
        return {"command": command, **self.hook_timeout()}

    def event_name(self, payload: Payload) -> str:
        return super().event_name(payload) or ("sessionStart" if payload.working_folder() else "")

    def reply(self, event: str, context: str) -> Json:
        return {"additional_context": context}


HOST = Cursor()
