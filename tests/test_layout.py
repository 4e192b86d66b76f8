"""Imports point one way, and the core needs only the standard library."""

import ast
import sys

from support import ROOT

# Highest first. A module may import from its own layer and those after it; what is not listed is pure logic.
LAYERS = [
    {"__main__", "cli", "server"},
    {"hosts/setup", "hooks", "report"},
    {"api", "request"},
    {"tools", "compat", "operations"},
    {"doctor", "importers", "backfill"},
    {"sync", "resume", "reminders", "capture"},
    {"search"},
    {"context", "records", "conversations", "team"},
    {"storage"},
]
EXTRAS = {"mcp": "server.py", "anyio": "server.py", "brotli": "storage/compression.py"}
# The package's public names, and the script that hosts run where the package is not installed.
ENTRY_POINTS = {"__init__.py", "hosts/launcher.py"}


def imports():
    for path in sorted((ROOT / "journal").rglob("*.py")):
        source = path.relative_to(ROOT / "journal").as_posix()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((source, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((source, [*node.module.split("."), alias.name]) for alias in node.names)


def layer(parts):
    names = {parts[0].removesuffix(".py"), "/".join(parts[:2])}
    return next((depth for depth, members in enumerate(LAYERS) if names & members), len(LAYERS))


def test_imports_point_down():
    upward = [
        (source, target)
        for source, target in imports()
        if target[0] == "journal" and source not in ENTRY_POINTS and layer(target[1:]) < layer(source.split("/"))
    ]
    assert upward == []


def test_each_extra_is_imported_in_one_place():
    outside = {
        (target[0], source) for source, target in imports() if target[0] not in {"journal", *sys.stdlib_module_names}
    }
    assert outside == set(EXTRAS.items())
