import subprocess
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
from pages import parse
from support import COMMAND, environment


class Answer(NamedTuple):
    status: int
    text: str
    headers: dict

    @property
    def page(self):
        assert self.status == 200, self.text
        return parse(self.text)


class Served:
    """`journal ui` as a process of its own."""

    def __init__(self, arguments, env):
        self.process = subprocess.Popen(
            [*COMMAND, "ui", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=environment(**env),
        )
        self.address = self.process.stdout.readline().strip()
        self.place = urlsplit(self.address)
        self.origin = f"http://{self.place.netloc}"

    def ask(self, path, form=None, **headers):
        """GET a path below the token or from the root, or POST a form there as the page does."""
        path = path if path.startswith("/") else self.place.path + path.removeprefix("./")
        headers = ({} if form is None else {"Origin": self.origin}) | headers
        with closing(HTTPConnection(self.place.netloc, timeout=60)) as connection:
            body = None if form is None else urlencode(form)
            sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
            connection.request("GET" if form is None else "POST", path, body, sent)
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), dict(response.headers))

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert "Traceback" not in (said := self.process.communicate(timeout=60)[1]), said


@pytest.fixture
def serve(db):
    started = []

    def start(*arguments, opens=False, **env):
        started.append(Served(["--db", db, *["--no-open"] * (not opens), *arguments], env))
        return started[-1]

    yield start
    for one in started:
        one.stop()


@pytest.fixture
def visit(serve, new_page):
    """Opens a screen, which must load nothing from elsewhere, break no policy and raise no error."""
    surprises = []

    def open_page(path="", server=None, **settings):
        server = server or serve()
        page = new_page(**settings)
        page.on("request", lambda sent: sent.url.startswith(server.address) or surprises.append(sent.url))
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("console", lambda said: "Failed to load resource" in said.text or surprises.append(said.text))
        page.goto(server.address + path)
        return page

    yield open_page
    assert surprises == []
