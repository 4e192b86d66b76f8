"""What the report holds, and what it leaves in sight."""

import json
import os
import runpy
import shlex
import time
from pathlib import Path

import pytest
from host_events import Host
from pages import parse
from support import ROOT, command, git, repository, sql

import journal
from journal.cli.main import main


@pytest.fixture
def listed(capsys):
    """Runs a command that the page gives, and returns the refs that it lists."""

    def run(line):
        capsys.readouterr()
        assert main([*shlex.split(line)[1:], "--json"]) == 0
        return [one["ref"] for one in json.loads(capsys.readouterr().out)["results"]]

    return run


def needs(page):
    return {group.one("h3").text: group.texts("li") for group in page.all("#needs .concern")}


@pytest.mark.bare
def test_the_page_holds_every_kind_and_is_private(work, report):
    page = report()
    for text in ("Move to tokens", "Signing is done", "Ancient outline", "Rotate keys", "Port 8080", "Partners verify"):
        assert text in page
    assert "158,000 more characters left out" in page
    assert "A forgotten remark" not in page
    assert page.count(" left out: ") == 1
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


def test_an_empty_journal_and_the_ends_of_time(j, db, report):
    empty = report()
    assert "Nothing recorded yet" in empty and "journal projects" in empty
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


def test_a_night_that_only_hooks_recorded(db, read):
    night, other = Host("claude", db, "night"), Host("codex", db, "other")
    git(repository(Path.cwd()), "switch", "-c", "totals")
    other.prompt("Round the invoice totals only once, at the end")
    git(Path.cwd(), "switch", "main")
    night.prompt("Make the checkout tests pass before the morning")
    night.run("ruff check .", "cart.py:1:1: F401 `math` imported but unused", 1)
    night.run("ruff check .")
    night.run("./deploy.sh staging", "error: no such bucket", 1)
    night.stop("The linter is clean.")
    night.prompt("Go on")
    for _ in range(10):
        night.run("pytest -q", "FAILED test_cart.py::test_total - KeyError: 'vat'", 1)
    night.stop(f"One test still fails.\nI tried {'this and that, ' * 40}in vain. It has no rate. Is that zero?")
    page = read()
    assert page.texts(".tiles a") == ["3 need you", "12 failed commands", "2 conversations"]
    found = needs(page)
    (failing,), (question,), (unanswered,) = found.values()
    assert list(found) == ["Still failing 1", "Questions for you 1", "Requests with no answer 1"]
    assert failing.startswith("pytest -q FAILED test_cart.py::test_total")
    assert question.startswith("It has no rate. Is that zero?") and unanswered.startswith("Round the invoice totals")
    assert page.texts("#errors .mark") == ["still failing"] and "10×" in page.all("#errors li")[0].text
    newest, _ = page.all("#work .conversation")
    assert newest.one("h3").text == "Make the checkout tests pass before the morning"
    assert "One test still fails" in newest.in_sight and "The linter is clean" not in newest.in_sight
    assert "The linter is clean" in newest.text
    assert page.all(".session") == [] and "No session" not in page.text

    night.prompt("Yes")
    night.run("pytest -q")
    night.stop("All tests pass.")
    other.stop("Totals are rounded once.")
    assert read().one("#needs .calm").text.startswith("Nothing needs you.")


def test_one_command_dismisses_all_the_errors_of_a_failing_check(db, read):
    host = Host("claude", db)
    for name in ("total", "tax", "stock"):
        host.run("pytest -q", f"FAILED test_cart.py::test_{name}", 1)
    page = read()
    assert list(needs(page)) == ["Still failing 1"] and len(page.all("#errors li")) == 3
    assert main(shlex.split(page.one("#needs .command").text)[1:]) == 0
    assert needs(read()) == {}


def test_an_open_plan_needs_me_until_it_is_old(j, db, read, monkeypatch):
    host, real = Host("claude", db), time.time_ns
    host.prompt("Move the cache to the new cluster")
    steps = [{"content": "Copy keys", "status": "completed"}, {"content": "Switch reads", "status": "pending"}]
    host.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": steps}, tool_response={})
    host.stop("The keys are copied.")
    assert read().texts("#needs .plan") == ["Switch reads"]
    for days in (2, 8):
        monkeypatch.setattr(time, "time_ns", lambda days=days: real() + days * 86400 * 10**9)
        Host("claude", db, f"day{days}").prompt("Redraw the logo in a brighter colour"), j.log("Other work")
        Host("claude", db, f"day{days}").stop("Redrawn.")
    page, longer = read(), read("--since", "9d")
    assert (needs(page), list(needs(longer))) == ({}, ["Unfinished plans 1"])
    assert "--since looks further back" in page.one("#needs .legend").text and not longer.all("#needs .legend")


def test_a_check_that_failed_before_the_period_is_still_failing(j, db, read, monkeypatch):
    Host("claude", db).run("pytest -q", "FAILED test_cart.py::test_total", 1)
    later = time.time_ns() + 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    j.log("Other work")
    assert list(needs(read("--since", "12h"))) == ["Still failing 1"]


@pytest.mark.parametrize(("minutes", "is_outdated"), [(1, False), (300, True)])
def test_a_session_shows_its_conversation_above_an_older_checkpoint(j, db, read, monkeypatch, minutes, is_outdated):
    j.session("auth", goal="Move to tokens")
    host, real = Host("claude", db), time.time_ns
    host.prompt("Publish the keys and then rotate them")
    j.log("Keys are published. Next: rotate.", type="checkpoint")
    monkeypatch.setattr(time, "time_ns", lambda: real() + minutes * 60 * 10**9)
    host.stop("The keys are rotated.")
    card = read().one("#work .session").in_sight
    assert card.index("The keys are rotated.") < card.index("Keys are published.")
    assert ("work went on after it" in card) == is_outdated


def test_a_session_has_only_its_own_conversations_and_errors(j, db, read):
    for name in ("blog", "auth"):
        j.session(name)
        host = Host("claude", db, name)
        host.prompt(f"Get the tests of {name} to pass again")
        host.run(f"pytest {name}", f"FAILED {name}/test_it.py::test_{name}", 1)
    j.log("Pin it for now", type="decision", session="blog", at="2020-01-01")
    page = read("--session", "auth")
    assert "blog" not in page.text
    assert list(needs(page)) == ["Still failing 1", "Requests with no answer 1"]
    assert page.one(".session .conversation h3").text == "Get the tests of auth to pass again"


def test_routine_notes_fold_away_neither_a_failure_nor_the_checkpoint(j, read):
    j.log("Halfway", type="checkpoint")
    j.log("Redis evicted the sessions", type="failure")
    with j.transaction():
        for number in range(150):
            j.log(f"Step {number}.")
    page = read()
    assert page.one("#dead-ends li").in_sight.startswith("Redis evicted the sessions")
    card = page.one("#work .session").in_sight
    assert card.index("Step 149.") < card.index("Redis evicted") < card.index("Halfway")
    assert "Step 140." not in card


@pytest.mark.parametrize(
    ("before", "last", "after"),
    [
        (3, "Next: rotate the keys", 0),
        (100, "Next: rotate the keys", 0),
        (3000, "Next: rotate the keys", 0),
        (3000, "\n## Next steps\n- rotate the keys", 3000),
        (100, " Next: rotate the keys", 300),
        (100, "All green, next steps: rotate the keys", 300),
        (100, "All green Next: rotate the keys", 300),
        (3000, "After that, rotate the keys", 0),
    ],
)
def test_a_checkpoint_keeps_what_comes_next_in_sight(j, read, before, last, after):
    ref = j.log("It works. " * before + last + "\nA remark." * after, type="checkpoint")["ref"]
    shown = read().one(f"#{ref}").in_sight
    assert shown.count("rotate the keys") == 1 and len(shown) < 2200


def test_a_thousand_checkpoints_push_nothing_out_and_the_cut_names_its_command(j, read, listed):
    decisions = [j.log(text, type="decision")["ref"] for text in ("Sign with RS256", "Queue mail in RabbitMQ")]
    with j.transaction():
        checkpoints = [j.log(f"Step {number}.", type="checkpoint")["ref"] for number in range(1000)]
    page = read()
    assert [one.attributes["id"] for one in page.all("#decisions li")] == decisions[::-1]
    assert page.one(".standing").attributes["id"] == checkpoints[-1]
    assert page.one(".omitted").text.startswith("902 older events left out")
    assert listed(page.one(".omitted .command").text) == (decisions + checkpoints)[::-1]


def test_the_one_low_lesson_of_306_leads(j, read, listed):
    low = j.learn("Just retry", "a test is flaky")["ref"]
    with j.transaction():
        for _ in range(8):
            j.outcome("failure", refs=[low])
        for number in range(305):
            j.learn(f"advice{number}", f"occasion{number}")
    assert list(needs(read())) == ["Lessons that keep failing 1"]
    j.keep(low)
    page = read()
    assert needs(page) == {}
    assert page.all("#lessons li")[0].attributes["id"] == low and page.one(f"#{low} .label").text == "low"
    assert page.one("#lessons .omitted").text.startswith("6 more lessons left out")
    assert len(listed(page.one("#lessons .command").text)) == 306


def test_a_lesson_that_fails_more_than_it_works_leads_before_it_is_low(j, read):
    failing, working, untried = (j.learn(f"advice{number}", f"occasion{number}")["ref"] for number in range(3))
    for _ in range(3):
        j.outcome("failure", refs=[failing]), j.outcome("success", refs=[working])
    assert [one.attributes["id"] for one in read().all("#lessons li")] == [failing, working, untried]


def test_the_users_words_are_as_typed(db, read):
    typed = "Is 2**10 + 3**4 right in `a.py`, see [x](y) and **/*.py\n- one\n# two\n| a | b |"
    host = Host("claude", db)
    host.prompt(typed), host.stop("Yes, 2**10 + 3**4 is **1105**."), host.prompt("And **this** one, in `b.py`?")
    page = read()
    assert page.texts("#work .user .text") == ["And **this** one, in `b.py`?", " ".join(typed.split())]
    assert page.one("#work .agent p").text == "Yes, 2**10 + 3**4 is 1105."
    assert page.one("#needs .title").text == "And **this** one, in `b.py`?"
    assert "2**10 + 3**4" in page.one("#work h3").text


def test_a_long_conversation_keeps_its_task_and_its_newest_answer(db, read, listed):
    host = Host("claude", db)
    host.prompt("Port the whole importer to the new parser")
    for number in range(44):
        host.prompt(f"Go on {number}")
    host.stop("It is ported.")
    card = read().one("#work .conversation")
    assert "45 exchanges" in card.in_sight and "Port the whole" in card.in_sight and "It is ported." in card.in_sight
    assert card.one(".omitted").text.startswith("4 exchanges left out")
    assert len({*listed(card.one(".command").text), *(turn.attributes["id"] for turn in card.all(".turn"))}) == 45


def test_the_command_for_older_sessions_lists_them_all(j, read, listed):
    with j.transaction():
        for number in range(203):
            j.session(f"task-{number}")
    page = read()
    assert page.one(".omitted").text.startswith("3 older sessions left out")
    assert len(listed(page.one(".omitted .command").text)) == 203


def test_a_request_with_no_answer_leaves_the_last_answer_in_sight(db, read):
    host = Host("claude", db)
    host.prompt("Implement the following plan:\n\n# Port the importer\n\n## Context\n\nThe old parser is slow.")
    host.stop("Half of it is ported.")
    host.prompt("Go on")
    card = read().one("#work .conversation")
    assert card.one("h3").text == "Port the importer"
    assert card.in_sight.index("Go on") < card.in_sight.index("Half of it is ported.")


def test_an_answer_is_laid_out_and_stays_text(db, read):
    host = Host("claude", db)
    host.prompt("Compare the two queues for me")
    host.stop(
        "## Result\n\n- **Rabbit** is `fast`\n2. See [the notes](javascript:go) and rows[0](x)\n\n"
        "| Queue | Lost |\n|---|---|\n| <i>Redis</i> | 3 |\n\n```sh\n# not a heading\n- not a point\n```\nDone."
    )
    answer = read().one("#work .agent")
    assert answer.texts(".point") == ["Rabbit is fast", "See the notes and rows[0](x)"]
    assert answer.texts("td") == ["Queue", "Lost", "<i>Redis</i>", "3"]
    assert answer.texts(".prose b") == ["Result", "Rabbit"] and answer.all("a") == []
    assert answer.one("pre").text == "# not a heading - not a point"
    assert answer.in_sight.startswith("Answered Result • Rabbit is fast 2. See the notes")


def test_an_answers_emphasis_is_set_off_and_its_globs_are_not(db, read):
    host = Host("claude", db)
    host.prompt("Which files does it read?"), host.stop("It reads *only* *.py, src/*/a* and 2 * 3 * 4 more.")
    answer = read().one("#work .agent p")
    assert (answer.texts("i"), answer.text) == (["only"], "It reads only *.py, src/*/a* and 2 * 3 * 4 more.")


def test_a_long_answer_is_cut_between_lines_even_within_code(db, read):
    host = Host("claude", db)
    host.prompt("Show me the whole of the new file")
    host.stop("Here:\n```\n" + "value = compute(1, 2)\n" * 300 + "```\nIt is `done` now.")
    answer = read().one("#work .agent")
    assert [code.replace("value = compute(1, 2)", "").strip() for code in answer.texts("pre")] == ["", ""]
    assert answer.texts(".prose p") == ["Here:", "It is done now."]


def test_a_stale_lesson_is_marked_with_the_commands_of_the_review(j, read):
    Path("seed.sh").write_text("one")
    ref = j.learn("Run ./seed.sh first", "tests fail", files=["seed.sh"])["ref"]
    assert read().all(".stale") == []
    os.remove("seed.sh")
    page = read("--project", "shop")
    assert page.one(f"#{ref} .warning").text == "stale Gone: seed.sh."
    (item,) = j.review()
    assert page.texts("#needs .command") == [remedy.command for remedy in item.remedies]


def test_a_saved_file_that_has_changed_is_marked_stale(j, read):
    Path("spec.md").write_text("one")
    ref = j.save("spec", path="spec.md")["ref"]
    Path("spec.md").write_text("two")
    assert read().one(f"#{ref} .warning").text == "stale Changed since: spec.md."


def test_a_decision_that_was_replaced_twice_points_to_the_one_that_stands(j, read):
    first = j.log("Sign with HS256", type="decision")["ref"]
    second = j.log("Sign with RS256", replaces=first)["ref"]
    third = j.log("Sign with EdDSA", replaces=second)["ref"]
    page = read()
    assert [page.one(f"#{ref} .pointer a").attributes["href"] for ref in (first, second)] == [f"#{third}"] * 2
    for ref in (first, second, third):
        assert page.texts(f"#{ref} .version") == page.texts(f"#{third} .version")
    assert [step.split()[-1] for step in page.texts(f"#{third} .version")] == ["HS256", "RS256", "EdDSA"]
    assert page.one("#decisions h2").text == "Decisions 1" and "1 decision" in page.one(".session .heading").text


def test_rules_and_shared_records_have_a_place(j, read):
    rule = j.rule("Never push to main", commands=["git push"])["ref"]
    ((_, path),) = j.share(j.log("Sign with RS256", type="decision")["ref"])
    Path(".journal/broken.md").write_text("---\nkind: nonsense\n---\n")
    page = read()
    assert page.one(f"#rules #{rule}").text.startswith("Never push to main Guards git push")
    assert page.one("#shared li").text == f"Sign with RS256 {path}"
    assert page.one("#decisions .mark").text == "shared"
    assert needs(page)["Shared files that were skipped 1"][0].startswith(".journal/broken.md")
    assert read("--until", "2020-01-01").all(f"#{rule}")


def test_each_state_of_todos_is_what_its_command_lists(j, db, read, listed, monkeypatch):
    first, real = j.todo("Publish keys", details="At a well-known address")["ref"], time.time_ns
    j.todo("Lapsed", claim=True)
    blocked = j.todo("Rotate keys", after=[first])["ref"]
    j.todo("Started too soon", after=[first], status="in_progress")
    j.todo("Blocked and put off", after=[first], until="someday")
    j.todo("Done", status="completed")
    j.todo("Dropped", status="cancelled")
    monkeypatch.setattr(time, "time_ns", lambda: real() + 3 * 86400 * 10**9)
    page = read()
    counts = ["In progress 2", "Ready 2", "Blocked 3", "Deferred 1", "Completed 1", "Cancelled 1"]
    assert page.texts(".states a") == counts and page.one(".tiles .open").text == "5 open todos"
    for link in page.all(".states a") + page.all(".tiles .open"):
        facet = link.attributes["data-filter"]
        shown = [one for one in page.all("#todos li") if facet in one.attributes["data-facets"].split()]
        refs = listed(shlex.join(["journal", "todo", "--db", str(db), "--status", facet.removeprefix("is:")]))
        assert sorted(one.attributes["id"] for one in shown) == sorted(refs)
        assert page.all(link.attributes["href"])
    assert page.one(f"#{blocked}").in_sight == "Rotate keys after Publish keys"
    assert page.one(f"#{first}").in_sight == "Publish keys holds up 3"
    assert "well-known address Holds up Rotate keys Holds up Started too soon" in page.one(f"#{first}").text


def test_reading_it_credits_no_lesson(j, report):
    ref = j.learn("Freeze the clock", "testing expiry")["ref"]
    j.outcome("neutral")
    assert "Freeze the clock" in report()
    j.outcome("success")
    assert j.get(ref).trust.successes == 0


def test_a_journal_of_the_first_format(db, read):
    db.write_bytes((ROOT / "tests/fixtures/format-1.db").read_bytes())
    with journal.Journal(db) as j:
        project = max(j.projects(), key=lambda one: one.records).name
    with journal.Journal(db, project=project) as j:
        refs = {one.ref for kind in ("event", "todo", "lesson", "fact", "session") for one in j.iter_records(kind)}
    assert refs and refs <= {one.attributes.get("id") for one in read("--project", project).walk()}


def test_a_checkpoint_of_no_session_is_outdated_by_a_later_conversation(j, db, read):
    j.log("Halfway there", type="checkpoint")
    sql(db, "UPDATE records SET session = NULL, automatic = 1 WHERE type = 'checkpoint'")
    assert read().all(".outdated") == []
    Host("claude", db).prompt("Finish the other half of the importer")
    work = read().one("#work").text
    assert work.index("Finish the other half") < work.index("Other events") < work.index("work went on after it")


def test_it_takes_only_the_types_of_records_from_below_the_operations():
    for path in (ROOT / "journal/report").glob("*.py"):
        source = path.read_text(encoding="utf-8").replace("journal.records.model", "")
        assert not any(f"journal.{name}" in source for name in ("records", "storage", "search", "capture")), path


def test_the_screenshots_page_can_be_made():
    page = parse(runpy.run_path(str(ROOT / "scripts" / "make_screenshot.py"))["demo_page"]())
    assert list(needs(page)) == ["Still failing 1", "Questions for you 1", "Stale records 1"]
    assert "Last checkpoint" in page.in_sight


def test_with_no_file_named_it_goes_where_git_will_not_see_it():
    here = repository(Path.cwd())
    assert command("report", "--db", "j.db").returncode == 2 and os.listdir() == [".git"]
    command("log", "Sign with RS256", "--db", "j.db", "--project", "../a shop")
    before = git(here, "status", "--porcelain")
    done = command("report", "--db", "j.db", "--project", "../a shop")
    (page,) = here.glob("j.db-reports/*.html")
    assert str(page) in done.stdout and "Sign with RS256" in page.read_text(encoding="utf-8")
    assert git(here, "status", "--porcelain") == before
    assert "-o" in command("report", "--db", ":memory:").stderr


def test_projects_with_like_names_keep_their_own_reports():
    names = ["my-shop", "my.shop", "my shop", "My-Shop"]
    for number, name in enumerate(names):
        assert main(["log", f"Note number {number}", "--db", "j.db", "--project", name]) == 0
        assert main(["report", "--db", "j.db", "--project", name]) == 0
    assert len({page.name.lower() for page in Path("j.db-reports").glob("*.html")}) == len(names)
    assert "Note number 0" in Path("j.db-reports/my-shop.html").read_text(encoding="utf-8")


def test_it_counts_the_sessions_that_the_list_has(j, db, read, listed):
    for name in ("talked", "written", "kept"):
        j.session(name)
        host = Host("claude", db, name)
        host.prompt(f"Do the work of the session {name}"), host.stop("Done.")
    j.log("Only this was written", session="written")
    sql(db, "UPDATE records SET session = 'x-' || session WHERE kind = 'event' AND session <> 'kept'")
    sql(db, "UPDATE records SET session = 'x-other' WHERE type = 'exchange' AND session = 'x-written'")
    page = read()
    assert len(listed(f"journal session list --all --db {shlex.quote(str(db))}")) == 3
    assert page.one(".tiles .session").text == "3 sessions" and page.all(".omitted") == []
    assert len(page.all("#work .conversation")) == 3 and "Only this was written" in page.text
