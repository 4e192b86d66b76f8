"""Makes docs/report.png, the report of a made-up project on the morning after a night's work.

Needs playwright, and Chromium on PATH. The picture looks best with the font Inter installed.
"""

import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import Journal
from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.hosts.events import Answer, Edit, Prompt, Run
from journal.operations import rules
from journal.operations.opening import open_context
from journal.operations.reading import View
from journal.report.page import render

MORNING = datetime(2026, 1, 14, 8, 30, tzinfo=UTC)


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
            recorder.flush()


def earlier_days(demo):
    j = demo.j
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
        Prompt("Publish the public keys, and make rotation safe for tokens that are already out.", ""),
        Edit(["auth/jwks.py", "auth/tokens.py"]),
        *[Run("pytest tests/auth -q", failure, 1)] * 3,
        Answer(
            "`/jwks.json` serves both keys. One test still fails, since last week's tokens name no key.\n"
            "Should a token with no `kid` be tried against every key, or refused?"
        ),
    )


def demo_page() -> str:
    """Return the report of the made-up project."""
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
            return render(ctx, View())


def main() -> None:
    from playwright.sync_api import sync_playwright

    os.environ["TZ"] = "UTC"
    time.tzset()
    html = demo_page()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1280, "height": 1100}, color_scheme="light")
        page.set_content(html)
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
