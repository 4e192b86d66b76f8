"""Each screen and action of `journal ui` in headless Chromium, against the real server."""

import os
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from guarding import attempt
from host_events import Host
from support import git, repository

from journal import Journal

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = '"><img src=x onerror="document.title=1"></textarea></script><script>document.title=1</script><!-- &amp;'


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def said(page, text):
    """Wait for a notice, which comes once the screen shows the change."""
    expect(page.locator("#toast")).to_contain_text(text)
    page.locator("#toast").evaluate("(toast) => toast.querySelector('p')?.replaceChildren()")


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"dialog[open] [name={name}]").last.fill(value)
    press(page.locator("dialog"), "Save")


def go(page, key):
    """Press a key that leads to another page, and wait for that."""
    with page.expect_navigation():
        page.keyboard.press(key)


def talk(db, turns, name="one"):
    host = Host("claude", db, name)
    for number in range(turns):
        host.prompt(f"Port module {number} to the new parser")
        host.stop(f"Module {number} is ported.\n\n" + "It took a while.\n\n" * 6)
    return host


def top(locator):
    return pytest.approx(locator.bounding_box()["y"], abs=1.5)


def test_what_needs_me_is_settled_in_place(j, db, visit):
    host = Host("claude", db)
    host.prompt("Make the checkout tests pass")
    host.run("pytest -q", "FAILED test_cart.py::test_total - KeyError: 'vat'", 1)
    host.stop("One test has no rate. Is that zero?")
    kept = j.log("Pin the parser for now", type="decision", at="2020-01-01")["ref"]
    page = visit()
    headings = page.locator(".concern > h3")
    expect(headings).to_contain_text(["Still failing", "Questions for you", "meant to be temporary"])
    page.click(".concern.waiting .meta a")
    expect(page.locator(".turn.asked")).to_contain_text("Is that zero?")
    page.go_back()
    press(page, "It is settled"), said(page, "Dismissed")
    expect(headings).to_contain_text(["Still failing", "meant to be temporary"])
    press(page, "Undo"), said(page, "open again")
    for button, notice in (
        ("It no longer matters", "Dismissed"),
        ("It is settled", "Dismissed"),
        ("It still holds", "Kept"),
    ):
        press(page, button), said(page, notice)
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")
    assert j.review() == [] and not j.get(kept).forgotten


def test_the_reader_folds_commands_and_leads_to_why_and_to_continuing(j, db, visit):
    here, host = repository(Path.cwd()), Host("claude", db)
    host.prompt("Is 2**10 + 3**4 the **total** in `cart.py`?")
    Path("cart.py").write_text("total = 1105\n")
    host.edit("cart.py")
    host.run("pytest -q \\\n  --maxfail=1", "FAILED test_cart.py::test_total\nE KeyError: 'vat'", 1)
    git(here, "add", "cart.py")
    host.run("git commit -m 'Add the total'", git(here, "commit", "-m", "Add the total"))
    host.stop("It is **1105**.")
    page = visit("conversations", permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator(".said.user .text")).to_have_text("Is 2**10 + 3**4 the **total** in `cart.py`?")
    expect(page.locator(".said.agent b")).to_have_text("1105")
    expect(page.locator("#shelf")).to_contain_text(re.compile("Today.*claude 1 turn main"))
    failed = page.locator(".run.failed")
    assert page.locator(".run.passed").count() == 1 and not failed.locator("pre").is_visible()
    failed.locator("summary").click()
    expect(failed.locator("pre")).to_contain_text("KeyError")
    page.click(".opening .command")
    page.wait_for_selector(".copied")
    (conversation,) = j.conversations()
    assert shlex.split(page.evaluate("navigator.clipboard.readText()")) == [
        "journal",
        "continue",
        conversation.ref,
        f"--db={db}",
    ]
    for place in (0, 1):  # the file, and the commit
        page.locator(".turn > .foot a[href*=why]").nth(place).click()
        expect(page.locator("main")).to_contain_text(re.compile("turns that changed it.*Commits.*Add the total", re.S))
        page.click("a.found")
        expect(page.locator(".turn.asked")).to_be_visible()


def test_a_long_conversation_is_loaded_as_it_is_read(j, db, visit):
    talk(db, 45)
    requests = [f"Port module {number} to the new parser" for number in range(45)]
    page = visit("conversations")
    turns = page.locator(".turn .user .text")
    assert turns.count() < 45 and turns.first.inner_text() == requests[0]
    while (count := turns.count()) < 45:
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        turns.nth(count).wait_for()
    assert turns.all_inner_texts() == requests
    with page.expect_navigation():
        page.locator(".turn .own").nth(30).click()
    expect(page.locator(".turn.asked .user")).to_be_in_viewport()
    assert requests[30] in page.inner_text(".turn.asked") and requests[0] not in turns.all_inner_texts()
    while (first := turns.first.inner_text()) != requests[0]:
        page.locator("#earlier a").scroll_into_view_if_needed()
        before = top(was_first := page.get_by_text(first, exact=True))
        page.click("#earlier a")
        expect(turns.first).not_to_have_text(first)
        assert was_first.bounding_box()["y"] == before
    assert turns.all_inner_texts()[:35] == requests[:35]


def test_new_turns_appear_and_move_nothing(j, db, visit):
    host = talk(db, 12)
    host.prompt("Now run all of the tests"), host.run("pytest -q", "FAILED test_cart.py::test_total", 1)
    page = visit("conversations")
    page.get_by_text("Last turn").click()
    expect(page.locator(".turn.asked")).to_be_focused()
    page.click(".run summary")
    read = page.get_by_text("Module 11 is ported.")
    read.select_text()
    before = top(read)
    j.forget(j.conversations()[0].exchanges[10].ref)
    host.run("pytest -q"), host.stop("They pass."), host.prompt("Then release it")
    Host("codex", db, "other").prompt("Redraw the logo in a brighter colour")
    expect(page.locator(".turn").last).to_contain_text("Then release it")
    expect(page.locator(".talk").first).to_contain_text("Redraw the logo")
    expect(page.get_by_text("Module 10 is ported.")).to_have_count(0)
    assert read.bounding_box()["y"] == before and page.is_visible(".run.failed pre")
    assert page.evaluate("getSelection().toString().trim()") == "Module 11 is ported."
    assert "They pass." in page.inner_text("#turns") and "Port module 0" in page.inner_text(".opening h2")


def test_search_by_the_keyboard_opens_the_turn_and_back_returns(j, db, visit):
    host = talk(db, 15)
    host.prompt("Why does the build hang?")
    for number in range(8):
        host.run(f"ls folder{number}")
    host.run("make all", "error: deadlocks in the linker", 1), host.stop("It is mended.")
    page = visit("todos")
    page.keyboard.press("/"), page.keyboard.type("deadlock"), go(page, "Enter")
    expect(page.locator("a.found")).to_be_focused()
    expect(page.locator(".hit mark")).to_have_text(["deadlocks"])
    go(page, "Enter")
    expect(page.locator(".turn.asked pre mark")).to_be_in_viewport()
    page.keyboard.press("k")
    expect(page.locator(".turn:focus")).to_contain_text("Port module 14")
    page.go_back()
    expect(page.locator("a.found")).to_be_focused()
    assert page.input_value("#q") == "deadlock"
    page.keyboard.press("?")
    expect(page.locator("#keys")).to_be_visible()
    page.keyboard.press("Escape")
    for key, title in zip(
        "12345", ["What needs me", "Conversations", "Knowledge", "Todos", "What agents"], strict=True
    ):
        go(page, key)
        assert page.title().startswith(title)


def test_search_filters_and_other_projects(j, db, visit):
    host = Host("claude", db)
    host.prompt("Should the mail go through RabbitMQ?"), host.stop("Kafka is better.")
    Host("claude", db, "two").prompt("Remove RabbitMQ from the docs")
    j.log("Queue the mail in RabbitMQ", type="decision")
    with Journal(db, project="blog") as other:
        other.remember("queue", "RabbitMQ on port 5672")
    page = visit("search")
    hits = page.locator(".hit")
    page.fill("#q", "rabbitmq")
    expect(hits).to_have_count(3)
    for name, value, count in (("sort", "decision", 1), ("said_by", "user", 2), ("said_by", "agent", 0)):
        page.select_option(f"[name={name}]", value)
        expect(hits).to_have_count(count)
        page.select_option(f"[name={name}]", "")
        expect(hits).to_have_count(3)
    page.select_option("[name=scope]", "all")
    hits.filter(has_text="5672").locator("a.found").click()
    expect(page.locator("h1")).to_have_text("blog")
    expect(page.locator("#record mark")).to_have_text(["RabbitMQ"])
    page.go_back()
    expect(hits).to_have_count(4)
    page.click(".project summary"), page.click(".project a:has-text('shop')")
    page.click(".talk:has-text('Remove')"), page.get_by_text("Search in it").click()
    page.wait_for_url(re.compile("conversation="))
    page.fill("#q", "rabbitmq")
    expect(hits).to_have_text([re.compile("Remove RabbitMQ")])


def test_a_decision_is_added_replaced_shared_forgotten_restored_and_purged(j, visit):
    j.remember("port", "8080")
    page = visit("knowledge?sort=decision")
    press(page, "Add a decision"), fill(page, text="Sign with HS256"), said(page, "Saved")
    standing = page.locator("#decisions .list > ul > li")
    for text in ("Sign with RS256", "Sign with EdDSA"):
        press(standing, "Replace…"), fill(page, text=text), said(page, "Replaced")
    standing.get_by_text("Step by step").click()
    expect(standing.locator(".version")).to_contain_text(["HS256", "RS256", "EdDSA"])
    ref = standing.get_attribute("id")
    press(standing, "Share"), said(page, "commit it for your team")
    assert "EdDSA" in next(Path(".journal").rglob("*.md")).read_text()
    press(standing, "Forget"), said(page, "What it replaced stands again")
    expect(standing).to_contain_text("Sign with RS256")
    page.click(".sorts >> text=Forgotten")
    press(page.locator(f"#{ref}"), "Restore"), said(page, "Restored")
    assert j.get(ref).status == "active"
    page.goto(page.url.replace("knowledge?sort=forgotten", f"record?ref={ref}"))
    press(page, "Purge…")
    expect(page.locator("dialog")).to_contain_text("What it replaced is not erased")
    press(page, "Cancel")
    assert j.get(ref).text == "Sign with EdDSA"
    press(page, "Purge…"), press(page, "Purge for good"), said(page, "Purged")
    assert j.search("EdDSA", history=True)["results"] == [] and page.is_visible("#needs")


def test_lessons_facts_and_dead_ends_are_written_and_corrected(j, visit):
    ref = j.learn("Freeze the clock", "testing expiry")["ref"]
    for _ in range(12):
        j.outcome("success", refs=[ref])
    page = visit("knowledge")
    expect(page.locator(f"#{ref} .trust")).to_contain_text("worked 12 of 12")
    assert page.locator(".band").bounding_box()["width"] > 20
    press(page, "Replace…"), fill(page, text="Use the fake clock"), said(page, "Replaced")
    assert [(one.text, one.title) for one in j.iter_records("lesson")] == [("Use the fake clock", "testing expiry")]
    page.click(".sorts >> text=Dead ends")
    (
        press(page, "Add a dead end"),
        fill(page, text="Redis evicted it with password=hunter2-Xy81zzq"),
        said(page, "Masked 1"),
    )
    assert "hunter2" not in page.inner_text("main") and "Redis evicted" in page.inner_text("#dead-ends")
    page.click(".sorts >> text=Facts")
    press(page, "Add a fact"), fill(page, key="port", text="8080"), said(page, "Saved")
    press(page, "Purge…")
    expect(page.locator("dialog blockquote")).to_have_text("port: 8080")
    press(page, "Cancel"), press(page, "Edit…")
    expect(page.locator("[name=text]")).to_be_focused()
    fill(page, text="8443\nor 443"), said(page, "Saved")
    press(page, "Add a fact"), fill(page, key="port", text="1")
    expect(page.locator(".problem")).to_contain_text("there already")
    assert j.get("port").text == "8443\nor 443"


def test_a_rule_that_is_added_here_guards_and_shows_among_what_agents_are_told(j, db, visit):
    j.remember("port", "8080")
    page = visit("knowledge?sort=rule")
    press(page, "Add a rule"), fill(page, text="Never push by yourself", commands="git push"), said(page, "Saved")
    page.click(".top >> text=Digest")
    expect(page.locator("#reminders")).to_contain_text("None")
    host = Host("claude", db)
    assert page.locator(".digest p").all_text_contents() == host.start().splitlines()
    assert "Never push" in attempt(host, "git push origin main")
    expect(page.locator("#reminders li")).to_contain_text(re.compile("Stopped a call.*Never push by yourself"))
    page.click(".digest .entry:has-text('Never push') a")
    expect(page.locator("#record")).to_contain_text("Guards git push")


def test_proposals_show_their_evidence_and_are_accepted_edited_or_declined(j, db, visit):
    host = Host("claude", db)
    host.prompt("Always run the linter before you commit. Never touch vendor. Write short subjects.")
    host.run("git commit -m x"), host.stop("I will.")
    evidence = [j.conversations()[0].exchanges[0].ref]
    lint = j.rule(
        "Run the linter before you commit", commands=["git commit"], requires=["ruff check"], evidence=evidence
    )
    vendor, short = (j.rule(text, evidence=evidence)["ref"] for text in ("Never touch vendor", "Write short subjects"))
    page = visit()
    first = page.locator(f"[data-ref={lint['ref']}]")
    expect(first).to_contain_text(re.compile("You said: Always run the linter.*would have fired in 1 of 1"))
    press(first, "Accept it"), said(page, "Accepted")
    assert "ruff check" in attempt(Host("claude", db, "two"), "git commit -m y")
    page.click(".top >> text=Knowledge")
    press(page.locator(f"#{short}"), "Decline"), said(page, "Forgotten")
    press(page.locator(f"#{vendor}"), "Edit and accept…"), fill(page, paths="vendor/**"), said(page, "Saved")
    expect(page.locator("#proposals")).to_have_count(0)
    standing = ["Guards vendor/.*You said", "Guards git commit, unless ruff check has passed.*You said"]
    expect(page.locator("#rules .list > ul > li")).to_have_text(list(map(re.compile, standing)))
    page.locator(".quote a").first.click()
    expect(page.locator(".turn.asked")).to_contain_text("Never touch vendor")


def test_todos_are_added_linked_edited_and_completed(j, visit):
    first = j.todo("Publish keys")["ref"]
    page = visit("todos")
    page.keyboard.press("a")
    expect(page.locator("[name=title]")).to_be_focused()
    page.keyboard.type("Rotate keys")
    page.fill("[name=after]", page.get_attribute("datalist option", "value"))
    page.keyboard.press("Control+Enter"), said(page, "Saved")
    blocked = page.locator("#todos-blocked li")
    expect(blocked.locator("summary")).to_be_focused()
    expect(blocked).to_contain_text("after Publish keys")
    expect(page.locator(f"#{first}")).to_contain_text("Holds up Rotate keys")
    second = blocked.get_attribute("id")
    page.keyboard.press("k"), page.keyboard.press("Enter")
    press(page.locator(f"#{first}"), "Edit…"), fill(page, priority="90", after=second)
    expect(page.locator(".problem")).to_contain_text("cycle")
    fill(page, after=""), said(page, "Saved")
    page.click(f"#{first} .tick"), said(page, "completed")
    expect(page.locator("#todos-ready li")).to_contain_text("Rotate keys")
    assert (j.get(first).status, j.get(first).priority) == ("completed", 90)
    page.keyboard.press("u"), said(page, "pending")
    page.click(".states .blocked")
    expect(page.locator(".todo")).to_have_text([re.compile("Rotate keys")])


def test_a_double_click_acts_once(j, visit):
    j.todo("Publish keys"), j.todo("Rotate keys")
    page = visit("todos")
    page.locator(".tick").first.click(), said(page, "completed")
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    assert page.locator(".tick:hover:not([aria-busy])").count() == 1
    press(page, "Undo"), said(page, "pending")
    assert [one.status for one in j.iter_records("todo")] == ["pending", "pending"]


def test_a_long_list_grows_in_place(j, visit):
    with j.transaction():
        for number in range(60):
            j.todo(f"Task {number}")
    page = visit("todos")
    for count in (50, 60):
        page.get_by_text("show more").click()
        expect(page.locator(".todo")).to_have_count(count)
        page.wait_for_load_state()
    page.fill("#q", "task"), go(page, "Enter")
    expect(page.locator(".hit")).to_have_count(20)
    page.get_by_text("More results").click()
    expect(page.locator(".hit")).to_have_count(50)


def test_turns_and_conversations_are_forgotten_and_purged(j, db, visit):
    talk(db, 1, "older"), talk(db, 3)
    page = visit("conversations?ref=claude:one")
    turns = page.locator(".turn .user .text")
    press(page.locator(".turn").first, "Forget"), said(page, "Forgotten")
    press(page.locator(".turn").last, "Purge…"), press(page, "Purge for good"), said(page, "Purged")
    expect(turns).to_have_text(["Port module 1 to the new parser"])
    press(page.locator(".opening"), "Forget"), said(page, "Forgotten")
    expect(page.locator(".talk")).to_have_count(1)
    press(page, "Undo"), said(page, "Restored")
    assert [one.length for one in j.conversations()] == [1, 1]
    go(page, "[")
    press(page.locator(".opening"), "Purge…"), press(page, "Purge for good"), said(page, "Purged")
    assert [one.id for one in j.conversations()] == ["claude:older"]


def test_no_edit_is_lost_to_a_change_a_lock_a_closed_form_or_a_stopped_server(j, db, serve, visit):
    j.remember("port", "8080")
    server = serve(JOURNAL_WAIT_SECONDS=0.2)
    page = visit("knowledge", server)
    problem, text = page.locator(".problem"), page.locator("dialog [name=text]")
    press(page, "Edit…"), text.fill("1"), press(page, "Cancel"), press(page, "Edit…")
    expect(text).to_have_value("8080")
    text.fill("8443"), page.keyboard.press("Escape")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => document.querySelector('.top > nav a').click())")
    asked.value.dismiss()
    expect(text).to_be_visible()
    page.keyboard.press("Escape")
    j.remember("port", "9090")
    expect(page.locator("#facts")).to_contain_text("9090")
    press(page, "Edit…"), fill(page)
    expect(problem).to_contain_text(re.compile("changed meanwhile.*9090"))
    assert j.get("port").text == "9090"
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN IMMEDIATE")
        fill(page)
        expect(problem).to_contain_text(re.compile("busy|locked"))
    fill(page), said(page, "Saved")
    assert j.get("port").text == "8443"
    press(page, "Edit…"), text.fill("443"), server.stop(), fill(page)
    expect(problem).to_contain_text("cannot be reached")
    expect(page.locator("#offline")).to_be_visible()
    expect(text).to_have_value("443")


def test_a_fetch_that_fails_is_tried_again_or_reported(j, serve, visit):
    j.todo("Publish keys")
    server = serve()
    page = visit("todos", server)
    page.route("**/todos", lambda route: route.abort(), times=1)
    j.todo("Rotate keys")
    expect(page.locator(".todo")).to_have_count(2)
    page.goto(server.address + "search?q=keys")
    server.stop()
    page.fill("#q", "rotate"), said(page, "cannot be reached")


def test_a_missing_journal_is_said_to_be_and_shows_once_it_is_there(db, serve, visit):
    server = serve()
    page = visit("todos", server)
    expect(page.locator("main")).to_contain_text("There is no journal yet")
    assert "there is no journal" in server.ask("save?sort=todo", {"title": "A"}).text and not os.path.exists(db)
    with Journal(db) as j:
        j.todo("Publish keys")
    expect(page.locator(".todo")).to_contain_text("Publish keys")


def test_read_only_has_no_actions_and_takes_none(j, db, serve, visit):
    ref = j.log("Pin the parser for now", type="decision", at="2020-01-01")["ref"]
    j.todo("Publish keys"), talk(db, 1)
    server = serve("--read-only")
    page = visit("", server)
    for screen, text in {"": "Pin the", "knowledge": "Pin the", "todos": "Publish", "conversations": "Port"}.items():
        page.goto(server.address + screen)
        assert text in page.inner_text("main") and page.locator("main button").count() == 0
    answer = server.ask("do", {"command": f"journal forget {ref}"})
    assert (answer.status, "read-only" in answer.text, j.get(ref).forgotten) == (403, True, False)


def test_a_browser_without_the_token_or_on_another_page_is_refused(j, serve, new_page):
    ref = j.log("Sign with RS256", type="decision")["ref"]
    server = serve()
    with new_page() as page:
        assert page.goto(server.origin).status == 403 and "Open the address" in page.inner_text("body")
        Path("other.html").write_text(
            f'<form method=post action="{server.address}do"><button name=command value="journal forget {ref}">'
        )
        page.goto(Path("other.html").resolve().as_uri())
        page.click("button")
        expect(page.locator("body")).to_contain_text("only its own pages")
    assert not j.get(ref).forgotten


def test_stored_text_stays_text_on_every_screen_of_a_phone(j, db, serve, visit):
    text = MARKUP + "x" * 150
    j.log(text, replaces=j.log(text + "1", type="decision", tags=[text], files=[text])["ref"])
    todo = j.todo(text, details=f"\n{text}", after=[j.todo(text)["ref"]])["ref"]
    j.learn(text, text), j.rule(text), j.remember(text, text), j.save(text, text, title=text)
    host = Host("claude", db)
    host.prompt(text), host.run(f"pytest '{text}'", f"FAILED {text}", 1), host.stop(f"**{text}** `{text}`?")
    server = serve()
    page = visit("conversations", server, viewport={"width": 360, "height": 700})
    assert not page.is_visible(".reader")
    page.click(".talk")
    expect(page.locator(".user .text")).to_have_text(text)
    sorts = [f"knowledge?sort={sort}" for sort in ("rule", "decision", "lesson", "fact", "document")]
    searches = ["search?q=img+amp+script+class", "conversations?ref=claude:one&q=img+amp+div"]
    for screen in ["", *sorts, *searches, "todos", "told", f"record?ref={todo}"]:
        page.goto(server.address + screen)
        page.evaluate("document.querySelectorAll('main details').forEach((fold) => fold.open = true)")
        assert "</script><script>" in page.inner_text("main"), screen
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1), screen
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen
    press(page, "Edit…")
    expect(page.locator("[name=details]")).to_have_value(j.get(todo).text)
    expect(page.locator("[name=title]")).to_have_value(text)
