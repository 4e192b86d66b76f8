import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from journal import Journal

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_STEERING = (
    "JOURNAL_",
    "WHIMSICALITY_",
    "MEMORY_WORTH_",
    "NOTES_",
    "CLAUDE_",
    "GEMINI_",
    "CURSOR_",
    "CODEX_",
    "COPILOT_",
    "XDG_",
    "GIT_",
    # Commands run as they do for users: with buffered output, and not compiled anew each time.
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test has its own home, and works in an empty folder named shop."""
    for name in list(os.environ):
        if name.startswith(_STEERING) or name in ("LOCALAPPDATA", "APPDATA", "NO_COLOR"):
            monkeypatch.delenv(name)
    for folder in ("home", "shop"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "shop")


@pytest.fixture
def db(tmp_path):
    return tmp_path / "journal.db"


@pytest.fixture
def j(db):
    with Journal(db) as journal:
        yield journal


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a module. It cannot last longer, since its event loop would be in the way of other tests."""
    api = pytest.importorskip("playwright.sync_api")
    if CHROMIUM is None:
        pytest.skip("no Chromium on PATH")
    with api.sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def window(browser):
    """A window that stays open, since a tab costs far less. Its storage lasts too."""
    context = browser.new_context()
    context.new_page()
    return context


@pytest.fixture
def new_page(browser, window):
    """Opens a tab or, with settings, a window of its own."""
    opened = []

    def open_page(**settings):
        context = browser.new_context(**settings) if settings else window
        page = context.new_page()
        opened.append(context if settings else page)
        return page

    yield open_page
    for one in opened:
        one.close()
