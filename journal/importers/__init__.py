"""Imports files of other formats. To add a format, write its reader in formats/ and list it here.

`runner` is the way in. The first reader that recognises a file takes it, so the loosest tests come last.
"""

from journal.importers.formats import (
    beads,
    engram,
    export,
    memory_server,
    memory_worth,
    notes,
    whimsicality_db,
    whimsicality_mcp,
)
from journal.importers.reader import DatabaseReader, JsonReader, Reader

DATABASE_READERS: tuple[DatabaseReader, ...] = (
    memory_worth.MemoryWorthReader(),
    whimsicality_db.WhimsicalityDbReader(),
    notes.NotesReader(),
)
JSON_READERS: tuple[JsonReader, ...] = (
    export.ExportReader(),
    memory_server.MemoryServerReader(),
    beads.BeadsReader(),
    engram.EngramReader(),
    whimsicality_mcp.WhimsicalityMcpReader(),
)
READERS: tuple[Reader, ...] = (*DATABASE_READERS, *JSON_READERS)
