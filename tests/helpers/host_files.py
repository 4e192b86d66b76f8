"""Lays out a fixture of tests/fixtures/hosts as its host would have left it, for a conversation in this folder."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from support import FIXTURES

from journal.hosts.host import settings_folder

FORMATS = sorted(file.stem for file in (FIXTURES / "hosts").glob("*.txt"))


def install(name, change=lambda text: text):
    """Write the fixture's files in the home folder, and return them. The first has the conversation."""
    text = change((FIXTURES / "hosts" / f"{name}.txt").read_text(encoding="utf-8"))
    here = Path.cwd().as_posix()
    text = text.replace("/home/dev/shop", here).replace("home-dev-shop", re.sub(r"\W+", "-", here).strip("-"))
    _, *parts = re.split(r"(?m)^==> (.+) <==\n", text)
    files = []
    for place, content in zip(parts[::2], parts[1::2], strict=True):
        inside = place.removeprefix(".config/")
        file = Path(Path.home() if inside == place else settings_folder(), inside)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        if file.suffix in (".db", ".vscdb"):
            with closing(sqlite3.connect(file)) as database:
                database.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; {content}")
        else:
            file.write_bytes(content.encode())
        files.append(file)
    return files


def touch(files):
    """Make the files look changed, as they would after their host wrote to them."""
    for file in files:
        if file.name == "opencode.db":
            with closing(sqlite3.connect(file)) as database, database:
                database.execute("UPDATE session SET time_updated = time_updated + 1000")
        os.utime(file, ns=(file.stat().st_mtime_ns + 1_000_000,) * 2)
