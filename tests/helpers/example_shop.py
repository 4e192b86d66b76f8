"""The made-up project that the manual's examples are run in: a few commits, and the conversations that made them."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from past import START, Claude, stamp
from support import git

ERROR = "E   sqlite3.OperationalError: no such table: signing_keys"


def build():
    """Make the working folder that project, and put its transcripts in the home folder."""
    git(".", "init")
    git(".", "config", "user.name", "you")
    git(".", "config", "user.email", "you@example.invalid")
    files = {"CLAUDE.md": "Run the tests with pytest -q.\n", "src/auth.py": 'ALGORITHM = "HS256"\n'}
    _commit(_minute(days_ago=20), "Start the shop", files | {"src/prices.py": "CACHE_SECONDS = 600\n"})

    prices = Claude("prices", minute=_minute(days_ago=12))
    prices.user("Customers see old prices after a sale starts. Find out why.").edit("src/prices.py")
    _commit_in(prices, "Read prices from Postgres", {"src/prices.py": "QUERY = 'SELECT price FROM items'\n"})
    prices.agent("I dropped the Redis cache: it kept old prices for ten minutes, and Postgres is fast enough.")

    tokens = Claude("tokens", minute=_minute(days_ago=2))
    tokens.user("Partners need to verify our login tokens without our secret.").edit("src/auth.py")
    tokens.run("pytest -q", error=ERROR)
    tokens.run("make migrate").run("pytest -q")
    _commit_in(tokens, "Sign tokens with RS256", {"src/auth.py": 'ALGORITHM = "RS256"\n'})
    tokens.agent("Login now signs tokens with RS256. The public keys are not published yet.")


def _minute(days_ago):
    return (datetime.now(UTC) - timedelta(days=days_ago, hours=1) - START) // timedelta(minutes=1)


def _commit_in(conversation, message, files):
    conversation.call("Bash", command=f'git commit -am "{message}"')
    conversation.result(_commit(conversation.minute, message, files))


def _commit(minute, message, files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    git(".", "add", ".")
    dates = {"GIT_AUTHOR_DATE": stamp(minute), "GIT_COMMITTER_DATE": stamp(minute)}
    return subprocess.check_output(["git", "commit", "-m", message], env=os.environ | dates, text=True)
