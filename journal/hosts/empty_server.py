"""An MCP server with no tools, so that a host reports no failure where the journal has none to offer.

The plugin runs this file by its path, so it imports nothing of the package.
"""

import json
import sys


def serve() -> int:
    for line in sys.stdin.buffer:
        request = json.loads(line) if line.strip() else {}
        if "id" not in request or "method" not in request:
            continue
        about = {"name": "journal", "version": "without tools"}
        results: dict[str, object] = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about},
            "ping": {},
            "tools/list": {"tools": []},  # some hosts ask whatever the capabilities are
        }
        result = results.get(request["method"])
        reply = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
    return 0


if __name__ == "__main__":
    serve()
