"""The report: as a file, and in headless Chromium where there is one."""

import os
import runpy
import shutil
from pathlib import Path

import pytest
from support import ROOT, command

import journal
from journal.cli.main import main

MARKUP = '"><img src=x onerror="document.title=1"></script><script>document.title=1</script><!-- &amp;'
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture
def report(db):
    def write(*arguments):
        assert main(["report", "--db", str(db), "-o", "report.html", *arguments]) == 0
        return Path("report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if CHROMIUM is None:
        pytest.skip("no Chromium on PATH")
    with api.sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, report):
    """Opens the report, which must load nothing else and raise no error."""
    pages, surprises = [], []

    def open_page(**settings):
        report()
        address = Path("report.html").resolve().as_uri()
        page = browser.new_page(**settings)
        pages.append(page)
        page.on("request", lambda request: request.url == address or surprises.append(request.url))
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("console", lambda message: surprises.append(message.text))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert surprises == []


@pytest.fixture
def work(j):
    j.session("blog", goal="Draft the post")
    j.log("Ancient outline", type="checkpoint", at="2020-01-05T09:00:00Z")
    j.session("auth", goal="Move to tokens")
    made = {"old": j.log("Sign with HS256", type="decision")["ref"]}
    made["new"] = j.log("Sign with RS256", type="decision", replaces=made["old"])["ref"]
    made["failure"] = j.log("Redis évicted sessions", type="failure")["ref"]
    j.log("Signing is done", type="checkpoint")
    made["first"] = j.todo("Publish keys")["ref"]
    made["blocked"] = j.todo("Rotate keys", after=[made["first"]])["ref"]
    made["lesson"] = j.learn("Freeze the clock", "testing expiry")["ref"]
    for result in ["success"] * 9 + ["failure"]:
        j.outcome(result, refs=[made["lesson"]])
    j.remember("port", "Port 8080")
    j.save("spec", "Partners verify\n" * 10_000)
    j.forget(j.log("A forgotten remark")["ref"])
    return made


@pytest.mark.bare
def test_the_page_holds_every_kind_and_is_private(work, report):
    page = report()
    for text in ("Move to tokens", "Signing is done", "Ancient outline", "Rotate keys", "Port 8080", "Partners verify"):
        assert text in page
    assert "158,000 more characters left out" in page
    assert "A forgotten remark" not in page
    assert "Left out to keep" not in page
    assert os.name == "nt" or os.stat("report.html").st_mode & 0o077 == 0


def test_session_and_period_narrow_it(work, report):
    blog, recent, early = report("--session", "blog"), report("--since", "3d"), report("--until", "2020-01-05")
    assert "Ancient outline" in blog
    assert not any(text in blog for text in ("RS256", "Move to tokens", "Rotate keys"))
    assert ("Ancient outline" in recent, "Draft the post" in recent, "RS256" in recent) == (False, False, True)
    assert ("Ancient outline" in early, "RS256" in early) == (True, False)


def test_a_session_without_events_shows_in_the_period_it_began(j, report):
    j.session("fresh", goal="Plan the launch")
    assert ("Plan the launch" in report("--since", "3d"), "Plan the launch" in report("--until", "3d")) == (True, False)


def test_a_large_journal_keeps_its_decisions_and_says_what_it_left_out(db, report):
    decision = {"tool": "journal_log", "args": {"type": "decision", "text": "The early decision"}}
    notes = [{"tool": "journal_log", "args": {"text": f"Step {number}."}} for number in range(2500)]
    journal.run({"database": str(db), "calls": [decision, *notes]})
    page = report()
    assert "Left out to keep this page quick: 1,500 older events." in page
    assert [text in page for text in ("The early decision", "Step 1499.", "Step 1500.")] == [True, False, True]


def test_an_empty_journal_and_the_ends_of_time(j, db, report):
    assert "Nothing recorded yet" in report()
    j.log("First", at="0001-01-01T00:00:00Z")
    j.log("Last", at="9999-12-31T23:59:59Z")
    for zone in ("<+14>-14", "<-11>11"):
        assert ">Last<" in command("report", "--db", db, "-o", "-", TZ=zone).stdout


def test_what_cannot_be_done_is_refused(work, j, db):
    for arguments, said in (
        (["-o", db], "the journal's own file"),
        (["-o", "missing/report.html"], "cannot write"),
        (["-o", "report.html", "--session", "auht"], "Did you mean 'auth'?"),
    ):
        done = command("report", "--db", db, *arguments)
        assert done.returncode != 0 and said in done.stderr
    assert os.listdir() == []
    assert j.read("port")["text"] == "Port 8080"


def test_the_screenshots_page_can_be_made():
    assert "Last checkpoint" in runpy.run_path(str(ROOT / "scripts" / "make_screenshot.py"))["demo_page"]()


def test_stored_text_stays_text_and_fits_a_phone(j, visit):
    text = MARKUP + "x" * 150
    j.session(text, goal=text)
    ref = j.log(text, type=text, tags=[text], files=[text], author=text)["ref"]
    j.log(text, type="checkpoint", replaces=ref)
    j.todo(text, details=text, after=[j.todo(text, claim=True)["ref"]])
    j.learn(text, text)
    j.remember(text, text)
    j.save(text, text, title=text)
    page = visit(viewport={"width": 340, "height": 700})
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == ("shop · journal", 0, 1)
    assert page.inner_text(f"#{ref} .text") == text
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_filter_and_the_links_work_from_the_keyboard(work, visit):
    page = visit()

    def visible():
        return {name for name, ref in work.items() if page.is_visible(f"#{ref}")}

    page.keyboard.press("/")
    page.keyboard.type("EVICTED redis")
    assert (visible(), page.inner_text("#found")) == ({"failure"}, "1 match. Esc clears the filter.")
    page.keyboard.press("Escape")
    assert visible() == set(work)
    page.keyboard.type("partners")
    assert page.is_visible(".document .text")
    page.fill("#filter", "hs256")
    page.press(f"#{work['old']} a", "Enter")
    assert (page.locator(":target").get_attribute("id"), visible()) == (work["new"], set(work))
    assert page.get_attribute(f"#{work['blocked']} a", "href") == f"#{work['first']}"


def test_filtering_far_down_the_page_shows_the_first_match(j, visit):
    first, *_ = [j.log(f"Step {number}")["ref"] for number in range(30)]
    page = visit(viewport={"width": 1000, "height": 500})
    page.evaluate("scrollTo(0, 1200)")
    page.keyboard.press("/")
    page.keyboard.type("step")
    assert 0 < page.locator(f"#{first}").bounding_box()["y"] < 500


def test_trust_is_drawn_to_scale_in_both_themes(work, j, visit):
    page = visit(color_scheme="dark")
    scale, band = (page.locator(selector).bounding_box() for selector in (".scale", ".band"))
    drawn = [(edge - scale["x"]) / scale["width"] for edge in (band["x"], band["x"] + band["width"])]
    assert drawn == pytest.approx(j.read(work["lesson"])["interval"], abs=0.01)

    def brightness():
        return page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")

    assert brightness() < 50
    page.click("#theme")
    assert brightness() > 200
