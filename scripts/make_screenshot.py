"""Makes docs/ui.png and docs/report.png, of a made-up project on the morning after a night's work.

Needs playwright, and Chromium on PATH. The picture looks best with the font Inter installed.
"""

import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import Journal
from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.hosts.events import Answer, Comment, Edit, Prompt, Run, Title
from journal.operations import rules
from journal.operations.opening import open_context
from journal.operations.reading import View
from journal.report.page import render
from journal.ui.server import Server

MORNING = datetime(2026, 1, 14, 8, 30, tzinfo=UTC)
EARLIER_TALK = [
    (210, "gemini", "Why is the product page slow on a cold start?", "It loaded each price by itself. One query now."),
    (188, "claude", "Customers see old prices after a sale starts", "I dropped the cache: Postgres is fast enough."),
    (185, "codex", "Send the order mail from a queue, not from the request", "A worker sends it, with three retries."),
    (165, "claude", "Let a customer keep two delivery addresses", "The checkout now offers each saved address."),
    (161, "codex", "Review the refund branch before I merge it", "It is sound. I added a test for partial refunds."),
    (143, "claude", "Compare server sessions with signed tokens for our partners", "Tokens: partners can check them."),
]


class Demo:
    """A journal in a scratch folder, with a clock that the story sets."""

    def __init__(self, j, ctx, folder, clock):
        self.j, self.ctx, self.folder, self._clock = j, ctx, folder, clock

    def at(self, hours_ago):
        self._clock.return_value = int((MORNING - timedelta(hours=hours_ago)).timestamp()) * 10**9

    def talk(self, name, session, *events):
        opt_outs = OptOuts(self.ctx, name)
        source = Source(name, self.ctx.checkout, opt_outs, "tokens" if session else "main", session=session)
        with self.ctx.db.write():
            recorder = Recorder(self.ctx, source, None, is_live=True)
            for event in events:
                recorder.record(cleaning.cleaned(opt_outs, event), self.ctx.clock.now())
                self._clock.return_value += 40 * 10**9
            recorder.flush()


def earlier_days(demo):
    j = demo.j
    for hours_ago, host, request, answer in EARLIER_TALK:
        demo.at(hours_ago)
        demo.talk(f"{host}:{hours_ago}", None, Prompt(request), Answer(answer))
    demo.at(140)
    j.session("refactor-auth", goal="Move login from server sessions to signed tokens, without logging anyone out.")
    rules.add(demo.ctx, "Never edit a migration that has been released.", paths=["migrations/*"], via="terminal")
    j.remember("test-command", "pytest tests/auth -q")
    script = demo.folder / "seed_users.sh"
    script.write_text("true\n")
    j.learn("Run seed_users.sh before the login tests.", "the login tests find no user", files=[script.name])
    script.unlink()
    lesson = j.learn("Freeze the clock instead of sleeping.", "testing token expiry")["ref"]
    for _ in range(12):
        j.outcome("success", refs=[lesson])
    first = j.log("Sign tokens with HS256: one shared secret is simplest.", type="decision")["ref"]
    demo.at(92)
    j.log("Permissions in the token failed: an admin's cookie passes 4 KB, and browsers drop it.", type="failure")
    demo.at(44)
    text = "Sign tokens with RS256: partners must verify them without holding our secret."
    j.log(text, type="decision", replaces=first)
    j.share(j.log("Keep a retired key listed for 24 hours, as partners cache our keys.", type="decision")["ref"])
    j.todo("Issue tokens at login", status="completed")
    j.todo("Accept both cookies and tokens", status="completed")
    demo.at(15)
    keys = j.todo("Publish the public keys at /jwks.json", priority=80)["ref"]
    j.todo("Drop the sessions table", priority=70, after=[keys])
    j.todo("Document key rotation")
    j.todo("Rate-limit the refresh route")


def the_night(demo):
    demo.at(10)
    demo.talk(
        "codex:invoices",
        None,
        Prompt("Invoices round each line, and totals are a cent off. Round once, at the end.", ""),
        Run("ruff check .", "billing/totals.py:14:1: F401 `math` imported but unused", 1),
        Edit(["billing/totals.py"]),
        Run("ruff check .", "All checks passed!", 0),
        Answer("Totals are now summed as decimals and rounded once. All 41 billing tests pass."),
    )
    demo.at(7)
    demo.j.log("Login issues RS256 tokens, and old cookies still work. Next: publish the keys.", type="checkpoint")
    demo.at(1.5)
    demo.j.todo(claim=True)
    failure = "FAILED tests/auth/test_rotation.py::test_old_key - KeyError: 'kid'"
    demo.talk(
        "claude:keys",
        "refactor-auth",
        Prompt("Publish the public keys at /jwks.json."),
        Title("Publish the keys, and make rotation safe"),
        Edit(["auth/jwks.py"]),
        Run("pytest tests/auth/test_jwks.py -q", "4 passed", 0),
        Answer("`/jwks.json` now serves the public key, with a cache time of one hour."),
        Prompt("Good. Now make rotation safe for tokens that are already out."),
        Comment("remark", "A token must name its key, and the retired key has to stay listed for a day."),
        Edit(["auth/jwks.py", "auth/tokens.py"]),
        Run("ruff check auth", "All checks passed!", 0),
        Run("pytest tests/auth -q", failure, 1),
        Answer(
            "Rotation works for new tokens:\n\n"
            "- Each token names its key in `kid`.\n"
            "- A retired key stays listed for **24 hours**.\n\n"
            "One test still fails, since last week's tokens name no key. "
            "Should a token with no `kid` be tried against every key, or refused?"
        ),
    )


@contextmanager
def morning():
    """Yield a context of the made-up project, whose clock stands still."""
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home).resolve() / "shop"
        folder.mkdir()
        place = {"path": Path(home) / "journal.db", "folder": folder}
        with (
            mock.patch.dict(os.environ, HOME=home, XDG_CONFIG_HOME=home),  # so that no real name signs a record
            mock.patch("time.time_ns", return_value=0) as clock,
            Journal(**place) as j,
            closing(open_context(**place)) as ctx,
        ):
            demo = Demo(j, ctx, folder, clock)
            earlier_days(demo)
            the_night(demo)
            demo.at(0)
            yield ctx


def demo_page() -> str:
    """Return the report of the made-up project."""
    with morning() as ctx:
        return render(ctx, View())


def main() -> None:
    from playwright.sync_api import sync_playwright

    os.environ["TZ"] = "UTC"
    time.tzset()
    with sync_playwright() as playwright, morning() as ctx, Server(ctx, 0, []) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1280, "height": 1100}, color_scheme="light")
        page.set_content(render(ctx, View()))
        page.screenshot(path=ROOT / "docs" / "report.png")
        page = browser.new_page(viewport={"width": 1200, "height": 830}, color_scheme="light")
        page.goto(f"{server.address}conversations")
        page.screenshot(path=ROOT / "docs" / "ui.png")
        browser.close()
        server.shutdown()


if __name__ == "__main__":
    main()
