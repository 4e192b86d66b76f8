"""Imports point one way, and the core needs only the standard library."""

import ast
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

from support import ROOT

# Highest first. A module may import from its own layer and those after it; what is not listed is pure logic.
LAYERS = [
    {"__main__", "cli", "server"},
    {"ui"},
    {"hosts/setup", "hooks", "report"},
    {"api", "public", "request"},
    {"tools", "compat", "operations"},
    {"doctor", "importers", "backfill"},
    {"sync", "resume", "reminders", "capture"},
    {"search", "workers"},
    {"team"},
    {"context", "records", "conversations"},
    {"storage"},
]
EXTRAS = {"mcp": "server.py", "anyio": "server.py", "brotli": "storage/compression.py"}
# The package's public names, and the script that hosts run where the package is not installed.
ENTRY_POINTS = {"__init__.py", "hosts/launcher.py"}


def imports(walk=ast.walk):
    for path in sorted((ROOT / "journal").rglob("*.py")):
        source = path.relative_to(ROOT / "journal").as_posix()
        for node in walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((source, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((source, [*node.module.split("."), alias.name]) for alias in node.names)


def code_that_runs(node):
    """Yield the nodes below this one, those in functions too, but for what only a type checker reads."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from code_that_runs(child)


def file_of(parts):
    for path in (f"{'/'.join(parts)}.py", "/".join([*parts, "__init__.py"])):
        if (ROOT / "journal" / path).is_file():
            return path
    return file_of(parts[:-1])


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


def test_no_modules_import_each_other():
    needs = defaultdict(set)
    for source, target in imports(code_that_runs):
        if target[0] == "journal":
            needs[source].add(file_of(target[1:]))
    needs["__init__.py"].discard("public.py")  # on first use
    assert "team/shared_files.py" in needs["team/shared.py"]  # it is imported in a function
    TopologicalSorter(needs).prepare()  # raises CycleError, which names the files


def test_each_extra_is_imported_in_one_place():
    outside = {
        (target[0], source) for source, target in imports() if target[0] not in {"journal", *sys.stdlib_module_names}
    }
    assert outside == set(EXTRAS.items())
