"""Builds small stores of the tools that the journal imports, and imports them."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest
from syncing import exported_from

from journal.context import Context
from journal.importers.runner import import_path

MONDAY, TUESDAY, WEDNESDAY = (f"2024-03-0{day}T10:00:00.250Z" for day in (4, 5, 6))
MONDAY_MS = 1_709_546_400_250
TIMES = {"created_at": MONDAY, "updated_at": TUESDAY}
CAMEL_TIMES = {"createdAt": MONDAY, "updatedAt": TUESDAY}

_KEY, _TIMES = "id INTEGER PRIMARY KEY AUTOINCREMENT", "created_at TEXT, updated_at TEXT"
_EVERY_VERSION = {
    "schema_version": "version INTEGER",
    "memory": f"{_KEY}, namespace TEXT DEFAULT 'default', key TEXT, value TEXT, {_TIMES}",
    "sessions": f"id TEXT PRIMARY KEY, name TEXT, description TEXT, status TEXT DEFAULT 'active', {_TIMES}",
    "todos": f"{_KEY}, title TEXT, description TEXT, status TEXT DEFAULT 'pending', priority INTEGER DEFAULT 0, "
    f"tags TEXT DEFAULT '[]', session_id TEXT, {_TIMES}",
    "events": f"{_KEY}, session_id TEXT, event_type TEXT DEFAULT 'note', content TEXT, metadata TEXT DEFAULT '{{}}', "
    "created_at TEXT",
}
_VERSION_1 = {
    "docs": f"{_KEY}, doc_id TEXT, text TEXT, language TEXT, description TEXT, {_TIMES}",
    "cache": f"{_KEY}, chunk_id TEXT, topic TEXT, summary TEXT, tags TEXT, content BLOB, {_TIMES}",
    "context_entries": f"{_KEY}, entry_id TEXT, title TEXT, content TEXT, tags TEXT, source TEXT, {_TIMES}",
}
WHIMSICALITY_TABLES = {
    1: _EVERY_VERSION | _VERSION_1,
    2: _EVERY_VERSION
    | _VERSION_1
    | {f"{owner}_tags": f"{owner}_id INTEGER, tag TEXT" for owner in ("cache", "context", "todo")},
    3: _EVERY_VERSION
    | {f"{owner}_tags": f"{owner}_id INTEGER, tag TEXT" for owner in ("entry", "todo")}
    | {
        "entries": f"{_KEY}, entry_id TEXT, title TEXT, content BLOB, content_text TEXT, "
        f"is_compressed INTEGER DEFAULT 0, source TEXT, {_TIMES}"
    },
}
MEMORY_WORTH_TABLES = {
    "memories": "id TEXT PRIMARY KEY, project TEXT DEFAULT 'ferry', scope TEXT DEFAULT 'project', content TEXT, "
    "applies_when TEXT DEFAULT 'sailing', tags TEXT DEFAULT '[]', trust_score REAL DEFAULT 0.5, "
    "trust_label TEXT DEFAULT 'unproven', evidence_refs TEXT DEFAULT '[]', "
    f"created_at INTEGER DEFAULT {MONDAY_MS}, updated_at INTEGER DEFAULT {MONDAY_MS + 5}, "
    "status TEXT DEFAULT 'active', superseded_by TEXT, session_id TEXT",
    "sessions": "id TEXT PRIMARY KEY, project TEXT, started_at INTEGER, last_active_at INTEGER, metadata TEXT",
    "trust_calibration": f"{_KEY}, memory_id TEXT, outcome TEXT, recorded_at INTEGER DEFAULT {MONDAY_MS + 9}",
}


def connect(path, tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
    for name, columns in tables.items():
        connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    return connection


def insert(connection, table, rows):
    """Insert rows, which have the usual times unless they give their own. One with an id replaces its namesake."""
    columns = {column for _, column, kind, *_ in connection.execute(f"PRAGMA table_info({table})") if kind == "TEXT"}
    for given in rows:
        row = {key: value for key, value in TIMES.items() if key in columns} | given
        marks = ", ".join("?" * len(row))
        connection.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))


def database(path, tables, **rows):
    with closing(connect(path, tables)) as connection:
        for table, its_rows in rows.items():
            insert(connection, table, its_rows)
    return path


def whimsicality_db(folder, version=3, **rows):
    rows = {"schema_version": [{"version": version}], **rows}
    return database(folder / "whimsicality.db", WHIMSICALITY_TABLES[version], **rows)


def memory_worth(folder, **rows):
    return database(folder / "memory.db", MEMORY_WORTH_TABLES, **rows)


def packed(text):
    return pytest.importorskip("brotli").compress(text.encode(), quality=1)


def json_file(path, value, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, **options), encoding="utf-8")
    return path


def lines_file(path, *values):
    """Write the values as JSON Lines. A value that is a string is the line itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [value if isinstance(value, str) else json.dumps(value) for value in values]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def chunk(folder, name, data, *, hashed=True):
    path = folder / "cache-chunks" / f"{sha256(name.encode()).hexdigest() if hashed else name}.br"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def issue(name, *, after=(), **fields):
    blockers = [{"issue_id": name, "depends_on_id": other, "type": "blocks"} for other in after]
    usual = {"id": name, "title": f"Mend {name}", "status": "open", "priority": 2, "issue_type": "task", **TIMES}
    return usual | {"dependencies": blockers} | fields


def entity(name, *observations):
    return {"type": "entity", "name": name, "entityType": "service", "observations": observations}


def observation(number, **fields):
    usual = {"id": number, "sync_id": f"obs-{number}", "session_id": "s1", "type": "decision", "scope": "project"}
    times = {"created_at": "2024-03-04 10:00:00", "updated_at": "2024-03-04 10:00:00"}
    return usual | {"title": f"Title {number}", "content": f"Content {number}", "project": "shop"} | times | fields


def engram(*observations, **more):
    session = {"id": "s1", "project": "shop", "started_at": "2024-03-04 09:00:00", "ended_at": "2024-03-04 11:00:00"}
    return {"version": "0.1.0", "sessions": [session], "observations": observations, "prompts": None} | more


def imported(db, path, *, project=None, **options):
    """Import the path, and return the report as `journal import --json` prints it."""
    with closing(Context(db, project=project)) as ctx:
        return import_path(ctx, str(path), **options).as_json()


def contents(db):
    """Return every line of the journal's export, without the ids of projects, which each journal makes up."""
    lines = [json.loads(line) for line in exported_from(db).encode().splitlines()[1:]]
    return [{**line, "project": None} for line in lines if line["kind"] != "project"]


def snapshot(folder):
    """Return every path under the folder with each file's bytes and time, to show that nothing was touched."""
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}
