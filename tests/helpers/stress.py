"""Real processes that write, claim and hold locks, for the tests and for scripts/soak.py."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import syncing
from support import environment

from journal import doctor, request
from journal.context import Context

_PRELUDE = """
import sys
from journal import Journal
path, name = sys.argv[1:3]
def say(text):
    sys.stdout.write(f"{text}\\n")
    sys.stdout.flush()
def wait_for_release():
    say("ready")
    sys.stdin.readline()
"""
_WRITER = """
wait_for_release()
with Journal(path) as j:
    for number in range(int(sys.argv[3])):
        say(j.log(f"entry {number} of writer {name} in {path}", type="decision", session=name)["ref"])
"""
_CLAIMER = """
wait_for_release()
with Journal(path) as j:
    while ref := j.todo(claim=True, session=name)["ref"]:
        say(ref)
"""
_HOLDERS = {
    "journal": "from journal.context import Context\nctx = Context(path)\nwith ctx.db.write(): wait_for_release()",
    "maintenance": "from journal.context import Context\nctx = Context(path)\n"
    "with ctx.db.maintenance(): wait_for_release()",
    **{
        mode: f"import sqlite3\nheld = sqlite3.connect(path)\nheld.execute('BEGIN {mode}')\nwait_for_release()"
        for mode in ("immediate", "exclusive")
    },
    "reader": "import sqlite3\nheld = sqlite3.connect(path)\nheld.execute('BEGIN')\n"
    "held.execute('SELECT count(*) FROM records').fetchall()\nwait_for_release()",
}


@contextmanager
def process(code, path, name="one", *arguments, **env):
    """Run code that has `path`, `name`, `say` and `wait_for_release`. It is killed if it outlives the block."""
    with subprocess.Popen(
        [sys.executable, "-c", _PRELUDE + code, *map(str, (path, name, *arguments))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment(**env),
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def release(child):
    child.stdin.write("\n")
    child.stdin.flush()


def run(code, path, *arguments, **env):
    """Run the code in a process that must end well, and return the lines that it says."""
    with process(code, path, "one", *arguments, **env) as child:
        said = child.stdout.read().splitlines()
        assert child.wait() == 0
    return said


def together(count, code, path, *arguments):
    """Release processes at one moment, and return every line that they say."""
    with ExitStack() as stack:
        children = [stack.enter_context(process(code, path, f"p{n}", *arguments)) for n in range(count)]
        assert [child.stdout.readline() for child in children] == ["ready\n"] * count
        for child in children:
            release(child)
        said = [line for child in children for line in child.stdout.read().splitlines()]
        assert [child.wait() for child in children] == [0] * count
    return said


def write_together(path, writers, each):
    acknowledged = together(writers, _WRITER, path, each)
    assert len(acknowledged) == writers * each
    assert stored_refs(path, "event") == set(acknowledged)
    assert_sound(path)


def claim_together(path, claimers):
    return together(claimers, _CLAIMER, path)


def kill_writers(path, rounds, seed):
    """Kill two writers at a time at a random moment. Return the number of writes that were acknowledged."""
    chance, acknowledged = random.Random(seed), set()
    for _ in range(rounds):
        with process(_WRITER, path, "a", 10**6) as one, process(_WRITER, path, "b", 10**6) as other:
            for child in (one, other):
                child.stdout.readline()
            for child in (one, other):
                release(child)
            acknowledged.update(one.stdout.readline().strip() for _ in range(chance.randrange(3)))
            time.sleep(chance.uniform(0, 0.06))
            for child in (one, other):
                child.kill()
                acknowledged.update(line.strip() for line in child.stdout if line.endswith("\n"))
        assert_sound(path)
        assert acknowledged <= stored_refs(path, "event")
    return len(acknowledged)


def kill_imports(path, records, rounds, seed):
    """Kill an import at a random moment after it has stored something new, again and again, then let it finish."""
    chance, file = random.Random(seed), path.with_suffix(".jsonl")
    with closing(Context(":memory:", project="shop")) as source:
        calls = [{"tool": "journal_log", "args": {"text": f"entry {number}"}} for number in range(records)]
        request.run_plan(source, request.plan_of(calls))
        whole = syncing.exported(source)
    file.write_text(whole, encoding="utf-8")
    code = "from journal.__main__ import main\nsys.exit(main(['import', sys.argv[3], '--db', path]))"
    stored = set()
    for _ in range(rounds):
        with process(code, path, "importer", file) as importer:
            while (seen := stored_refs(path, "event")) == stored and importer.poll() is None:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.15))
        assert_sound(path)
        stored = stored_refs(path, "event")
        assert seen <= stored
    run(code, path, file)
    assert syncing.exported_from(path) == whole


@contextmanager
def held(path, holder):
    """Have another process hold the file during the block.

    `holder` is "journal" for a writer of ours, "immediate" or "exclusive" for plain SQLite, "maintenance" for our lock
    and none of SQLite's, or "reader".
    """
    with process(_HOLDERS[holder], path) as child:
        assert child.stdout.readline() == "ready\n"
        yield child


def stored_refs(path, kind):
    with closing(Context(path)) as ctx, ctx.db.read():
        return set(ctx.db.column("SELECT ref FROM records WHERE kind = ?", (kind,)))


def findings(ctx):
    """Return the doctor's checks that are not ok."""
    return [check for check in doctor.examine(ctx) if check.status != "ok"]


def assert_sound(path):
    with closing(Context(path)) as ctx:
        if ctx.db.exists:
            assert findings(ctx) == [], findings(ctx)


def tamper(path, *statements):
    """Run statements on one connection, behind the journal's back."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement)


def overwrite_table(path, table):
    """Fill the table's first page with rubbish."""
    with closing(sqlite3.connect(path)) as connection:
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,))
    with open(path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def error_of(done):
    """Return the error of a request that failed."""
    assert done.stdout == ""
    return json.loads(done.stderr)["error"]
