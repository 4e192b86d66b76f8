"""Prints "mcp" or "core", by whether this Python can run the server, and then its path. Fails if it is too old."""

import os
import sqlite3  # noqa: F401 - some builds lack it
import sys
from importlib.util import find_spec

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(1)
# Importing the SDK takes a second. Its version 1, which will not do, lacks this part.
sdk = find_spec("mcp")
has_sdk = sdk and sdk.origin and os.path.isdir(os.path.join(os.path.dirname(sdk.origin), "server", "mcpserver"))
sys.stdout.buffer.write((b"mcp " if has_sdk else b"core ") + os.fsencode(sys.executable))
