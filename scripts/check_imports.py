"""Imports real stores with `journal import`, and compares every record with its source.

    python scripts/check_imports.py DIR...

Under each DIR, a folder with an expected.json is a store that this file describes, read back through the db and
memory toolsets. Any other .json or .jsonl file is one of beads, engram or the MCP memory server, and describes
itself. Each source must stay unchanged, and a second import must add nothing. Exits 1 on a difference.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import Journal, JournalError

PROJECT = "check"
NEAREST_STATUS = {"done": "completed", "on-hold": "paused"}
BEADS_STATUS = {"closed": "completed", "in_progress": "in_progress", "hooked": "in_progress"}


def pick(row, *keys):
    return {key: row[key] for key in keys if key in row}


def times_of(row):
    spellings = {"created_at": "createdAt", "updated_at": "updatedAt"}
    return {key: time for key, camel in spellings.items() if (time := row.get(key) or row.get(camel))}


def tags_of(row):
    tags = row.get("tags", [])
    return list(dict.fromkeys(json.loads(tags) if isinstance(tags, str) else tags))


def parse_time(text):
    at = datetime.fromisoformat(text)
    return at.replace(tzinfo=at.tzinfo or UTC, microsecond=at.microsecond // 1000 * 1000)


def read_whole(j, ref):
    record = page = j.read(ref)
    while page["next"] is not None:
        page = j.read(ref, offset=page["next"])
        record["text"] += page["text"]
    return record


def whimsicality(j, source):
    """Yield for each record what was found and what is expected of it, as the functions for other formats do."""
    for row in source.get("memory", []) + source.get("unreachable_in_0.7.4", []):
        found = j.call("db_memory_get", pick(row, "namespace", "key"))
        yield found, {"value": row.get("value", row.get("text")), **times_of(row)}
    entries = {entry["entry_id"]: entry for entry in j.call("db_entry_list", {"limit": 1000})["results"]}
    for collection in ("entries", "docs", "cache", "context_entries"):
        for row in source.get(collection, []):
            name = next(row[key] for key in ("entry_id", "doc_id", "chunk_id", "id") if key in row)
            name = name if name in entries else f"{name}-2"
            found = entries.pop(name) | j.call("db_entry_read", {"id": name, "length": 5_000_000})
            labels = {
                "title": row.get("title") or row.get("description") or row.get("summary") or "",
                "source": row.get("source") or row.get("language") or "",
                "tags": tags_of(row),
            }
            text = row.get("text", row.get("content"))
            labels.update(pick(row, "is_compressed"), original_size=len(text.encode()))
            yield found, {"content": text, **labels, **times_of(row)}
    for row in source.get("sessions", []):
        kept = {"description": f"{row['description']}\n(status: {row['status']})".lstrip()}
        adjusted = {**kept, "status": NEAREST_STATUS[row["status"]]} if row["status"] in NEAREST_STATUS else {}
        yield j.call("db_session_list", {"id": row["id"]}), row | adjusted
    todos = {todo["id"]: todo for todo in j.call("db_todo_list", {"limit": 1000})["results"]}
    for number, row in enumerate(source.get("todos", []), 1):
        status = NEAREST_STATUS.get(row["status"], row["status"])
        adjusted = {"title": row["title"] or "(untitled)", "priority": min(row["priority"], 100), "status": status}
        adjusted["tags"] = tags_of(row) if status == row["status"] else [*tags_of(row), row["status"]]
        yield todos[row.get("id", number)], row | adjusted
    events = {event["id"]: event for event in j.call("db_event_list", {"limit": 1000})["results"]}
    for number, row in enumerate(source.get("events", []), 1):
        yield events[row.get("id", number)], row


def memory_worth(j, source):
    for row in source["memories"]:
        results = [each["outcome"] for each in source["trust_calibration"] if each["memory_id"] == row["id"]]
        found = j.call("memory_get", {"id": row["id"]})
        found["trust_score"] = round(found["trust_score"], 12)
        found["outcomes"] = [found.get(counted, 0) for counted in ("successes", "failures", "neutrals")]
        outcomes = [results.count(result) for result in ("success", "failure", "neutral")]
        yield found, row | {"trust_score": round(row["trust_score"], 12), "outcomes": outcomes}
    for row in source["sessions"]:
        found = j.call("db_session_list", {"id": row["id"]})
        yield {"started_at": round(parse_time(found["created_at"]).timestamp() * 1000)}, pick(row, "started_at")


def beads(j, rows):
    refs = {row["id"]: j.read(row["id"])["ref"] for row in rows}
    for row in rows:
        found, links = read_whole(j, row["id"]), row.get("dependencies", [])
        texts = pick(row, "description", "design", "acceptance_criteria", "notes", "close_reason").values()
        found.update(
            created=parse_time(found["created"]),
            lost=[text for text in texts if text not in found["text"]],
            untagged={row["issue_type"], *row.get("labels", [])} - set(found["tags"]),
            links=len(found.get("dependencies", [])),
        )
        after = [
            refs[link["depends_on_id"]] for link in links if link["type"] == "blocks" and link["depends_on_id"] in refs
        ]
        if {link["type"] for link in links} & {"parent-child", "waits-for", "conditional-blocks"}:
            del found["after"][len(after) :]  # such links add blockers of their own after these
        expected = {
            "title": row["title"],
            "created": parse_time(row["created_at"]),
            "priority": 100 - 25 * row["priority"],
        }
        expected.update(status=BEADS_STATUS.get(row["status"], "pending"), after=after, links=len(links))
        yield found, expected | {"lost": [], "untagged": set()}


def engram(j, source):
    for row in source["sessions"] or []:
        found = j.call("db_session_list", {"id": row["id"]})
        expected = {
            "created": parse_time(row["started_at"]),
            "status": "completed" if row.get("ended_at") else "active",
        }
        yield found | {"created": parse_time(found["created_at"])}, expected
    for row in source["observations"] or []:
        found = read_whole(j, row["sync_id"])
        if row.get("topic_key") and row["type"] != "decision":
            expected = {"kind": "document", "title": row["title"], "text": row["content"], "tags": [row["type"]]}
        else:
            expected = {
                "kind": "event",
                "type": row["type"],
                "text": f"{row['title']}\n\n{row['content']}".rstrip("\n"),
            }
        expected.update(pick(row, "project"), session=row["session_id"], created=parse_time(row["created_at"]))
        expected["scope"] = "global" if row["scope"] == "personal" else "project"
        yield found | {"created": parse_time(found["created"])}, expected


def memory_server(j, rows):
    for row in (row for row in rows if row["type"] == "entity"):
        relations = [
            " ".join(pick(r, "from", "relationType", "to").values()) for r in rows if r.get("from") == row["name"]
        ]
        text = "\n".join(row["observations"] + relations) or "(empty)"
        yield read_whole(j, row["name"]), {"text": text, "tags": [row["entityType"]]}


def comparisons(j, path, source_format):
    if path.is_dir():
        source = json.loads((path / "expected.json").read_bytes())
        return (memory_worth if source_format == "memory-worth" else whimsicality)(j, source)
    if source_format == "engram":
        return engram(j, json.loads(path.read_bytes()))
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    return (beads if source_format == "beads" else memory_server)(j, rows)


def run_import(path, database):
    arguments = ["import", path, "--json", "--db", database, "--project", PROJECT]
    done = subprocess.run([sys.executable, "-m", "journal", *arguments], capture_output=True, cwd=ROOT)
    if done.returncode:
        sys.exit(f"{path}: exit {done.returncode}\n{done.stdout.decode()}{done.stderr.decode()}")
    return json.loads(done.stdout)


def snapshot(path):
    folder = path if path.is_dir() else path.parent
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def check(path, database):
    """Import one source, and print a line for it and one for each difference. Return True if there is none."""
    before, problems, compared = snapshot(path), [], 0
    report, again = run_import(path, database), run_import(path, database)
    with Journal(database, project=PROJECT) as j:
        try:
            for found, expected in comparisons(j, path, report["format"]):
                compared += 1
                wrong = [key for key in expected if found.get(key) != expected[key]]
                problems += [f"{key}: {found.get(key)!r:.200} is not {expected[key]!r:.200}" for key in wrong]
        except (JournalError, KeyError) as error:
            problems.append(f"a record is missing: {error}")
    for failed, problem in (
        (compared != sum(report["added"].values()), f"{compared} records were compared, and {report['added']} added"),
        (again["added"] or again["updated"], "the second import changed the journal"),
        (snapshot(path) != before, "the source changed"),
    ):
        problems += [problem] if failed else []
    print(f"{'FAIL' if problems else 'ok':4} {path.name}: {compared} records, {len(report['warnings'])} warnings")
    for problem in problems:
        print(f"     {problem}")
    return not problems


def sources_under(folder):
    stores = [expected.parent for expected in folder.rglob("expected.json")]
    files = [path for path in folder.glob("*.json*") if path.name != "expected.json"]
    return sorted(stores + files)


def main(folders):
    sources = [path for folder in folders for path in sources_under(Path(folder).resolve())]
    if not sources:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        passed = [check(path, os.path.join(scratch, f"{number}.db")) for number, path in enumerate(sources)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
