"""The report in headless Chromium, where there is one."""

import os
import shlex
from pathlib import Path

import pytest
from host_events import Host

MARKUP = '"><img src=x onerror="document.title=1"></script><script>document.title=1</script><!-- &amp;'
PHONE = {"width": 340, "height": 700}


def visible(page, refs):
    return {name for name, ref in refs.items() if page.is_visible(f"#{ref}")}


def test_stored_text_stays_text_and_fits_a_phone(j, db, visit):
    text = MARKUP + "x" * 150
    j.session(text, goal=text)
    ref = j.log(text, type=text, tags=[text], files=[text], author=text)["ref"]
    j.log(text, type="checkpoint", replaces=ref)
    j.log(f"For now {text}", type="decision", at="2020-01-01")
    j.todo(text, details=text, after=[j.todo(text, claim=True)["ref"]])
    lesson = j.learn(text, text)["ref"]
    j.rule(text, paths=["x" * 150])
    j.remember(text, text)
    j.save(text, text, title=text)
    host = Host("claude", db)
    host.prompt(text)
    host.run(f"pytest '{text}'", f"FAILED {text}", 1)
    host.stop(f"**{text}** `{text}`?")
    page = visit(viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == ("shop · journal", 0, 1)
    assert page.inner_text(f"#{ref} .text") == text
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    tops = [page.locator(name).bounding_box()["y"] for name in ("#needs", "#work", "#todos", ".activity")]
    assert tops == sorted(tops)
    lines = "(label) => { const all = new Range(); all.selectNodeContents(label); return all.getClientRects().length }"
    assert (page.inner_text(f"#{lesson} .label"), page.eval_on_selector(f"#{lesson} .label", lines)) == ("unproven", 1)


def test_the_filter_takes_questions_and_whole_words(j, visit):
    texts = {
        "queue": "Queue the mail in RabbitMQ",
        "workflow": "The release workflow signs tags",
        "low": "Disk space is low on Tuesdays",
        "name": "Cache what getUserName() returns",
        "cjk": "数据库连接超时",
    }
    refs = {name: j.log(text, type="decision")["ref"] for name, text in texts.items()}
    refs["folded"] = j.todo("Tidy up", details="Remove the retries")["ref"]
    page = visit()
    for query, expected in {
        "rabbitmq?": {"queue"},
        "why rabbitmq": {"queue"},
        "low": {"low"},
        "workf": {"workflow"},
        "signed tag": {"workflow"},
        "user": {"name"},
        "连接": {"cjk"},
        refs["low"]: {"low"},
        "kafka": set(),
        "retry": {"folded"},
    }.items():
        page.fill("#filter", query)
        assert visible(page, refs) == expected, query
    assert page.is_visible(f"#{refs['folded']} .text")
    page.fill("#filter", "why did we choose RabbitMQ?")
    assert visible(page, refs) == {"queue"}
    assert page.inner_text("#found").startswith("1 match for some of the words.")


def test_a_term_and_words_together_find_what_a_conversation_said(j, db, visit):
    j.session("mail")
    j.log("Queue the mail in RabbitMQ", type="decision")
    host = Host("claude", db)
    host.prompt("Choose a queue for the outgoing mail")
    host.stop("RabbitMQ lost no jobs.")
    page = visit()
    for query, count in {"is:conversation rabbitmq": 1, "in:mail rabbitmq": 2, "is:conversation": 1}.items():
        page.fill("#filter", query)
        assert page.inner_text("#found").startswith(f"{count} match") and page.is_visible(".turn"), query


def test_the_filter_and_the_links_work_from_the_keyboard(work, visit):
    page, standing = visit(), set(work) - {"old"}
    page.keyboard.press("/")
    page.keyboard.type("EVICTED redis")
    assert visible(page, work) == {"failure"} and page.inner_text("#found").startswith("1 match.")
    page.keyboard.press("Escape")
    assert visible(page, work) == standing
    page.keyboard.type("partners")
    assert page.is_visible(".document .text")
    page.fill("#filter", "hs256")
    page.press(f"#{work['old']} .pointer a", "Enter")
    page.wait_for_selector(f"#{work['new']}:target")
    assert visible(page, work) == standing
    page.go_back()
    assert (page.input_value("#filter"), visible(page, work)) == ("hs256", {"old"})


def test_tiles_and_states_filter_and_back_restores_the_filter(work, visit):
    page = visit()
    page.click(".tiles .open")
    assert (visible(page, work), page.inner_text("#found")[:10]) == ({"first", "blocked"}, "2 matches.")
    page.click(".states .blocked")
    assert visible(page, work) == {"blocked"}
    page.reload()
    assert (page.input_value("#filter"), visible(page, work)) == ("is:blocked", {"blocked"})
    page.go_back()
    assert (page.input_value("#filter"), visible(page, work)) == ("is:open", {"first", "blocked"})
    page.click(".tiles .decision")
    assert visible(page, work) == {"new"}
    page.click(".tiles .decision")
    assert visible(page, work) == set(work) - {"old"}


def test_filtering_far_down_the_page_shows_the_first_match(j, visit):
    *_, newest = [j.log(f"Step {number}")["ref"] for number in range(30)]
    page = visit(viewport={"width": 1000, "height": 500})
    page.click(".session .fold > summary")
    page.evaluate("scrollTo(0, 1200)")
    page.keyboard.press("/")
    page.keyboard.type("step")
    assert 0 < page.locator(f"#{newest}").bounding_box()["y"] < 500


def test_700_todos_take_a_line_each(j, visit):
    with j.transaction():
        for number in range(700):
            j.todo(f"Task {number} " + "with a long title " * 12, details="Some details.\n" * 30)
    page = visit(viewport={"width": 1280, "height": 800})
    assert page.evaluate("document.documentElement.scrollHeight") == 800
    page.click(".states .ready")
    assert page.locator(".todo:visible").count() == 700
    assert page.evaluate("document.documentElement.scrollHeight") < 700 * 30


def test_right_to_left_words_reorder_nothing_around_them(j, visit):
    j.call("db_session_create", {"id": "אימות", "name": "מעבר לאסימונים"})
    first = j.todo("לפרסם את JWKS היום!")["ref"]
    blocked = j.todo("Rotate keys", after=[first])["ref"]
    page = visit()
    name, title = (one.bounding_box()["x"] for one in page.locator(".session h3 bdi").all())
    assert name < title
    # In right-to-left words the first letter is the rightmost, even with a Latin word among them.
    ends = """(element) => [0, element.firstChild.length - 1].map((at) => {
        const letter = new Range();
        letter.setStart(element.firstChild, at);
        letter.setEnd(element.firstChild, at + 1);
        return letter.getBoundingClientRect().x;
    })"""
    for selector in (f"#{first} .title", f"#{blocked} .under a"):
        start, end = page.eval_on_selector(selector, ends)
        assert start > end


def test_each_line_runs_as_most_of_its_words_do(j, visit):
    ref = j.log("Redis לא מתאים לנו כי הוא מוחק מפתחות\nשלום is the first word of the page", type="decision")["ref"]
    lines = visit().locator(f"#{ref} .text > *")
    assert lines.evaluate_all("(lines) => lines.map((one) => getComputedStyle(one).direction)") == ["rtl", "ltr"]


def test_a_stale_lesson_is_not_green_and_its_command_can_be_copied(work, j, db, visit):
    Path("seed.sh").write_text("one")
    stale = j.learn("Seed the database", "tests fail", files=["seed.sh"])["ref"]
    for ref in [stale, work["lesson"]] * 12:
        j.outcome("success", refs=[ref])
    os.remove("seed.sh")
    page = visit(permissions=["clipboard-read", "clipboard-write"])

    def is_green(ref):
        colour = page.eval_on_selector(f"#{ref} .score", "(dot) => getComputedStyle(dot).fill")
        red, green, blue = map(int, colour[4:-1].split(","))
        return green > max(red, blue)

    assert (is_green(work["lesson"]), is_green(stale)) == (True, False)
    page.press("#needs .command", "Enter")
    page.wait_for_selector(".copied")
    assert page.evaluate("navigator.clipboard.readText()") == shlex.join(
        ["journal", "review", "keep", stale, f"--db={db}"]
    )


def test_trust_is_drawn_to_scale_and_the_theme_lasts(work, j, visit):
    page = visit(color_scheme="dark")
    scale, band = (page.locator(selector).bounding_box() for selector in (".scale", ".band"))
    drawn = [(edge - scale["x"]) / scale["width"] for edge in (band["x"], band["x"] + band["width"])]
    assert drawn == pytest.approx(j.read(work["lesson"])["interval"], abs=0.01)

    def brightness():
        return page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")

    assert brightness() < 50
    other = page.context.new_page()
    other.goto(page.url)
    page.click("#theme")
    assert brightness() > 200
    # Chromium can drop what a page stores just before it is reloaded. Once another tab has the choice, it is kept.
    other.wait_for_selector("[data-theme=light]")
    page.reload()
    assert brightness() > 200 and page.inner_text("#theme") == "Dark theme"
