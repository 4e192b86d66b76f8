"""The work that tests/fixtures/release-*.db.gz hold, as each release's own hooks and commands stored it."""

import gzip

from past import Claude
from support import FIXTURES

NO_TABLE = "E   sqlite3.OperationalError: no such table: keys"
PURGED_ERROR = "error: the vault refused the phrase quimby marmalade"
FORGOTTEN_ERROR = "error: the printer zanzibar is out of paper"


def journal(release, path):
    """Unpack a release's journal at the path, and return the export that the release made of it."""
    path.write_bytes(gzip.decompress((FIXTURES / f"release-{release}.db.gz").read_bytes()))
    return gzip.decompress((FIXTURES / f"release-{release}.jsonl.gz").read_bytes()).decode()


def transcripts(folder="/shop"):
    """Write the transcripts that release 1.1 took in, and return their paths."""
    keys = Claude("keys", folder).user("Rotate the signing keys")
    keys.agent("I will run the tests first.").run("pytest -q", NO_TABLE).run("make migrate").run("pytest -q")
    keys.write("attachment", "", attachment={"type": "queued_command", "prompt": "Keep the old key for a week"})
    keys.run("make unseal", PURGED_ERROR).run("make labels", FORGOTTEN_ERROR).edit("keys.py")
    keys.call("TodoWrite", todos=[{"content": "Publish the public key", "status": "pending"}]).result()
    keys.call("Task", prompt="Find the callers").result("Only login.py signs tokens.").agent("The keys are rotated.")
    keys.user("A turn to forget").run("make forgotten").agent("Forgotten answer.")
    keys.user("A turn to purge").run("make purged").agent("Purged answer.")
    gone = Claude("gone", folder, minute=100).user("A conversation to purge").run("make gone").agent("Gone answer.")
    return [keys.path, gone.path]
