"""Writes plugin/hooks.json: the hooks that `journal setup claude` registers, with the plugin's own command."""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal.hosts.claude import HOST
from journal.hosts.setup.entries import hook_entry

COMMAND = '"${CLAUDE_PLUGIN_ROOT}/bin/journal" hook claude'

if __name__ == "__main__":
    hooks = {
        name: [hook_entry(HOST, HOST.hook(event, COMMAND), HOST.matcher(event))] for name, event in HOST.events.items()
    }
    (ROOT / "plugin/hooks.json").write_text(json.dumps({"hooks": hooks}, indent=2) + "\n")
