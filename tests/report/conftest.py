from pathlib import Path

import pytest
from pages import parse

from journal.cli.main import main


@pytest.fixture
def report(db):
    """Writes the report, and gives its HTML."""

    def write(*arguments):
        assert main(["report", "--db", str(db), "-o", "report.html", *arguments]) == 0
        return Path("report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture
def read(report):
    """Writes the report, and gives it as a tree, whose ids must be unique and whose links must lead to one."""

    def tree(*arguments):
        page = parse(report(*arguments))
        ids = [one.attributes["id"] for one in page.walk() if "id" in one.attributes]
        assert len(ids) == len(set(ids))
        jumps = [one for one in page.all("a") if "data-filter" not in one.attributes]
        assert {one.attributes["href"][1:] for one in jumps} <= set(ids)
        return page

    return tree


@pytest.fixture
def visit(report, new_page):
    """Opens the report, which must load nothing else and raise no error."""
    surprises = []

    def open_page(**settings):
        report()
        address = Path("report.html").resolve().as_uri()
        page = new_page(**settings)
        page.on("request", lambda request: request.url == address or surprises.append(request.url))
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("console", lambda message: surprises.append(message.text))
        page.goto(address)
        return page

    yield open_page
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
