"""What the server of `journal ui` gives and refuses."""

import os
import shlex
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import earlier
import pytest
from host_events import Host
from pages import parse
from support import command, repository, sql

from journal import Journal

SCREENS = ["", "conversations", "knowledge", "todos", "told", "search?q=clock"]


@pytest.mark.bare
def test_it_prints_its_address_and_serves_every_screen(j, serve):
    j.log("Freeze the clock", type="decision")
    one, other = serve(), serve()
    assert one.place.hostname == "127.0.0.1" and one.place.path != other.place.path and len(one.place.path) > 30
    for screen in SCREENS:
        answer = one.ask(screen)
        assert answer.page.one("h1").text == "shop"
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert answer.headers["Cache-Control"] == "no-store"


def test_only_its_own_pages_with_the_token_are_answered(j, serve):
    ref = j.log("Sign with RS256", type="decision")["ref"]
    server, form = serve(), {"command": f"journal forget {ref}"}
    refused = [
        server.ask("/"),
        server.ask("/knowledge"),
        server.ask(f"{server.place.path[:-2]}/knowledge"),
        server.ask("/%C3%A9/do", form),
        server.ask("knowledge", Host=f"example.com:{server.place.port}"),
        server.ask("knowledge", Host="127.0.0.1.example.com"),
        server.ask("knowledge", Origin="http://example.com"),
        *(server.ask("do", form, Origin=origin) for origin in ("", "null", "http://127.0.0.1:1")),
    ]
    assert {answer.status for answer in refused} == {403}
    assert not any("RS256" in answer.text or server.place.path in answer.text for answer in refused)
    assert server.ask(f"do?{urlencode(form)}").status == 405 and not j.get(ref).forgotten
    assert "RS256" in server.ask("knowledge", Host=f"localhost:{server.place.port}").text
    assert server.ask("do", form).status == 200 and "RS256" not in server.ask("knowledge").text


@pytest.mark.skipif(os.name == "nt", reason="BROWSER is split as a POSIX shell does")
def test_the_browser_gets_an_address_that_works_once_and_for_no_other_user(j, serve):
    note = "import os, sys; open('part', 'w').write(sys.argv[1]); os.rename('part', 'opened')"
    server, deadline = serve(opens=True, BROWSER=shlex.join([sys.executable, "-c", note, "%s"])), time.monotonic() + 60
    while not os.path.exists("opened") and time.monotonic() < deadline:
        time.sleep(0.02)
    ticket = urlsplit(Path("opened").read_text()).path
    assert ticket not in server.address
    if sys.platform == "linux" and os.geteuid() == 0:
        with closing(HTTPConnection(server.place.netloc)) as nobody:
            os.seteuid(65534)
            try:
                nobody.request("GET", ticket)
            finally:
                os.seteuid(0)
            assert nobody.getresponse().status == 403
    assert server.ask(ticket).headers["Location"] == server.place.path
    assert server.ask(ticket).status == 403


def edit(server, ref, **changes):
    """Send a record's form as a browser would, with some fields changed."""
    form = parse(f"<body>{server.ask(f'editor?ref={ref}').text}</body>")
    values = {one.attributes["name"]: one.attributes["value"] for one in form.all("input")}
    values |= {one.attributes["name"]: one.children[0][1:] for one in form.all("textarea")}
    answer = server.ask(form.one("form").attributes["action"], values | changes)
    assert answer.status == 200, answer.text
    return answer.text


def test_an_edit_changes_only_what_was_edited(j, serve):
    details, server = "It printed\r\n\x1b[31mFAIL", serve()
    todo = j.todo("Mend \u2067שלום\u2069", details=details)["ref"]
    edit(server, todo, priority="70")
    assert (j.get(todo).title, j.get(todo).text, j.get(todo).priority) == ("Mend \u2067שלום\u2069", details, 70)
    assert "as it was" in edit(server, j.log(details, type="decision")["ref"])
    lesson = j.learn("freeze the clock", "testing expiry", files=["old.py"])["ref"]
    j.outcome("success", refs=[lesson])
    edit(server, lesson, text="Freeze the clock.", files="clock.py")
    now = j.get(lesson)
    assert (now.text, now.files, now.status, now.trust.successes) == ("Freeze the clock.", ("clock.py",), "active", 1)


def test_documents_and_notes_are_edited(j, serve):
    j.remember("port", "8080")
    server, long = serve(), "Partners verify\n" * 10_000
    assert server.ask("save?sort=document", {"name": "spec", "text": long}).status == 200
    assert server.ask("save?sort=document", {"name": "spec", "text": "Other"}).status == 409
    ref = j.get("spec").ref
    edit(server, ref, title="The spec")
    assert (j.get(ref).title, j.get(ref).text) == ("The spec", long)
    edit(server, ref, text="Short")
    assert (j.get(ref).title, j.get(ref).text) == ("The spec", "Short")
    assert server.ask(f"editor?ref={j.save('huge', 'ab ' * 400_000)['ref']}").status == 400
    edit(server, j.log("The cache is warm")["ref"], text="The cache is cold")
    assert [one.text for one in j.iter_records("event", status="active")] == ["The cache is cold"]
    j.call("add_note", {"namespace": "ops", "title": "Port", "body": "8080"})
    edit(server, next(j.iter_records("note")).ref, text="8443")
    again = j.call("add_note", {"namespace": "ops", "title": "Port", "body": "8443"})
    found = j.call("search_notes", {"namespace": "ops", "query": ""})
    assert found["matches"] == [{"id": again["id"], "title": "Port", "body": "8443"}]


def test_the_lists_that_are_sifted_show_no_credential(j, db, serve):
    for start in ("Always", "Never"):
        j.log(f"{start} sign the tokens for now: KEY", type="decision", at="2020-01-01")
        ref = j.learn(f"{start} sign the tokens with KEY", "signing")["ref"]
    for _ in range(8):
        j.outcome("failure", refs=[ref])
    sql(db, "UPDATE records SET text = replace(text, 'KEY', 'password=hunter2-Xy81zzq')")
    server = serve()
    assert len(server.ask("").page.all(".concern")) == 3
    for screen in ("", "knowledge?sort=lesson"):
        assert "password=" in (text := server.ask(screen).text) and "hunter2" not in text


def test_following_every_link_changes_nothing(j, db, serve):
    j.learn("Freeze the clock", "testing expiry")
    j.rule("Never push", commands=["git push"]), j.remember("port", "8080"), j.save("spec", "The clock ticks")
    j.todo("Rotate keys", after=[j.todo("Publish keys")["ref"]])
    j.log("Use UTC", replaces=j.log("Use the local clock", type="decision")["ref"])
    host = Host("claude", db)
    host.prompt("Make the clock tests pass"), host.edit("clock.py"), host.run("pytest", "FAILED test_clock.py::a", 1)
    host.stop("Shall I go on?")
    j.outcome("neutral")  # so that showing the lesson would be noted
    server, before = serve(), _dump(db)
    for path in (paths := [f"./{screen}" for screen in SCREENS]):
        answer = server.ask(path)
        found = [answer.headers["Location"]] if answer.status == 303 else _links(answer.page)
        paths += [one for one in dict.fromkeys(found) if one not in paths]
    assert len(paths) > 30 and _dump(db) == before


def _dump(db):
    tables = sql(db, "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'")
    return {name: sql(db, f"SELECT * FROM {name}") for (name,) in tables}


def _links(page):
    return [one.attributes["href"] for one in page.all("a") if one.attributes["href"].startswith("./")]


def test_bad_requests_get_their_reason(j, db, serve):
    ref = j.todo("Publish keys")["ref"]
    server = serve()
    for path, form, status, said in [
        ("nowhere", None, 404, "no screen"),
        ("?project=none", None, 404, "no project"),
        ("record?ref=e-0000000000", None, 404, "e-0000000000"),
        ("record", None, 404, "cannot be shown"),
        ("conversations?ref=c-0000000000", None, 404, "neither a conversation"),
        ("knowledge?limit=-1", None, 400, "must be a number"),
        ("why?target=%00", None, 400, "give a path"),
        ("search?q=keys&since=whenever", None, 200, "cannot be searched"),
        ("search?q=keys&said_by=nobody", None, 200, "cannot be searched"),
        ("search?q=keys&conversation=none", None, 200, "cannot be searched"),
        ("search?files=%00&tags=%00&q=%00%22", None, 200, "Nothing found"),
        ("do", {"command": "journal sync"}, 400, "not something that this page does"),
        ("do", {"command": "journal forget '"}, 400, "not something that this page does"),
        ("settle", {"command": f"journal forget {ref}"}, 409, "settled or changed meanwhile"),
        ("save?sort=todo", {"title": " "}, 400, "is empty"),
        ("save?sort=todo", {"title": "A", "priority": "101"}, 400, "priority"),
        ("save?sort=session", {}, 400, "no form"),
    ]:
        answer = server.ask(path, form)
        assert (answer.status, said in answer.text) == (status, True), (path, answer.text)
    assert server.ask("save?sort=todo", {}, Content_Length=str(10**9)).status == 413
    assert [one.ref for one in j.iter_records("todo")] == [ref]
    for port, said in ((server.place.port, "choose another with --port"), (70000, "from 0 to 65535")):
        done = command("ui", "--db", db, "--no-open", "--port", port)
        assert done.returncode != 0 and said in done.stderr


def test_the_list_pages_through_every_conversation_and_finds_an_old_one(j, db, serve):
    for number in range(85):
        Host("codex" if number % 2 else "claude", db, f"talk{number}").prompt(f"Port module {number} to the new parser")
    server, every = serve(), [one.title for one in j.conversations(limit=100)]

    def turned(page, label):
        links = [one.attributes["href"] for one in page.all("#shelf .turning") if one.text.startswith(label)]
        return server.ask(links[0]).page if links else None

    pages = [server.ask("conversations").page]
    while older := turned(pages[-1], "Older"):
        pages.append(older)
    assert [title for page in pages for title in page.texts(".talk .title")] == every and len(pages) == 3
    assert turned(pages[2], "Newer").texts(".talk") == pages[1].texts(".talk") and not turned(pages[0], "Newer")
    old = server.ask("conversations?ref=claude:talk20").page
    assert old.one(".reader h2").text == old.texts(".talk .title")[2] == "Port module 20 to the new parser"
    assert server.ask("conversations?host=codex").page.texts(".talk .title") == every[1::2][:40]


def test_each_remedy_of_the_review_settles_its_item(j, db, serve, tmp_path):
    with Journal(tmp_path / "theirs.db") as teammate:
        teammate.share(teammate.rule("Never push to main")["ref"])
    j.session("auth"), j.todo("Publish keys", claim=True)
    for text in ("Always sign the tokens with RS256", "Never sign the tokens with RS256"):
        j.log(text, type="decision")
    sql(db, f"UPDATE records SET at = at - {10**13}, updated = updated - {10**13}")
    server = serve()
    server.ask("changes", {})
    concerns = [one.concern for one in j.review()]
    assert concerns == ["waiting_rules", "contradiction", "idle_claim", "idle_session"]
    while concerns:
        assert server.ask(server.ask("").page.all("#needs button")[0].attributes["data-post"], {}).status == 200
        concerns.pop(0)
        assert [one.concern for one in j.review()] == concerns


@pytest.mark.parametrize("options", [[], ["--read-only"]])
def test_shared_files_are_followed_while_it_runs(j, serve, tmp_path, options):
    j.log("Sign with RS256", type="decision")
    server = serve(*options)
    with Journal(tmp_path / "theirs.db") as teammate:
        teammate.share(teammate.log("Round totals once", type="decision")["ref"])
    server.ask("changes", {})
    assert "Round totals once" in server.ask("knowledge").text


@pytest.mark.parametrize("release", ["1.0", "1.1"])
def test_a_check_that_an_earlier_release_left_failing_can_be_read(db, serve, release):
    earlier.journal(release, db)
    server = serve("--project", "shop")
    (failing,) = (one for one in server.ask("").page.all("#needs .item") if "mypy src" in one.text)
    assert "mypy src" in server.ask(_links(failing)[0]).page.one("#record").text


def test_an_action_names_the_shared_file_that_it_changes(db, serve):
    repository(Path.cwd())
    with Journal(db) as j:
        todo, rule = j.share(j.todo("Ship")["ref"], j.rule("Ask first")["ref"])
    new = command("--db", db, "rule", "propose", "Ask twice before a push", "--replaces", rule.ref).stdout.strip()
    server = serve()
    for words, shared in ((f"todo done {todo.ref}", todo), (f"rule accept {new}", rule)):
        assert f"Changed {shared.file}; commit it" in server.ask("do", {"command": f"journal {words}"}).text
