"""An MCP server with no tools. It runs where the mcp extra is missing, so that Claude Code reports no failure."""

import json
import sys

for line in sys.stdin.buffer:
    request = json.loads(line) if line.strip() else {}
    if "id" not in request or "method" not in request:
        continue
    if request["method"] == "initialize":
        about = {"name": "journal", "version": "without the mcp extra"}
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}}
    elif request["method"] == "ping":
        reply = {"result": {}}
    else:
        reply = {"error": {"code": -32601, "message": "Method not found"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
