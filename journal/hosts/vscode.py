"""VS Code, as a client of the server."""

from collections.abc import Mapping

from journal.hosts.host import ConfigFiles, Host, path, settings_folder


class VSCode(Host):
    name = "vscode"
    programs = ("code",)
    next_step = "Start the server from VS Code's 'MCP: List Servers'."
    # It starts the user's servers in the home folder, and cannot always give them ${workspaceFolder}.
    names_its_folder = False
    reads_comments = True
    servers_key = "servers"
    server_keys: Mapping[str, object] = {"type": "stdio"}

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder, ".vscode") if project_folder else path(settings_folder(), "Code", "User")
        return ConfigFiles(path(folder, "mcp.json"))

    def conversation_id(self, own_id: str) -> str:
        # Its hooks are Copilot's, and name a conversation so.
        return super().conversation_id(own_id).replace(self.name, "copilot", 1)


HOST = VSCode()
