"""Serves the screens on loopback, to whoever has the token.

The token is the first part of each path. In a cookie, the browser would also send it to every other local port.
"""

import os
import secrets
import socket
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import NamedTuple
from urllib.parse import parse_qs, parse_qsl

from journal import limits
from journal.context import Context
from journal.errors import Busy, Conflict, Fault, Forbidden, JournalError, NotFound, ReadOnly, TooLarge
from journal.operations import browsing, projects
from journal.report.page import asset
from journal.ui import actions, dialogs, frame, screens
from journal.ui.live import LivePage, Moved

_LOOPBACK = "127.0.0.1"
_POLL = "changes"
_WAIT_SECONDS = 5  # for a busy journal. A person would rather be told, and try again
# A character takes up to twelve bytes in a form.
_MAX_FORM = 12 * limits.TEXT + 100_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ASSETS = {
    "style.css": ("text/css", ("report/report.css", "ui/ui.css")),
    "script.js": ("text/javascript", ("report/common.js", "ui/ui.js")),
    "icon.svg": ("image/svg+xml", ()),
}
_STATUSES = {NotFound: 404, Forbidden: 403, ReadOnly: 403, Conflict: 409, TooLarge: 413, Busy: 503, Fault: 500}


class _Reply(NamedTuple):
    status: int
    body: str
    type: str = "text/html"
    location: str = ""


class Server(ThreadingTCPServer):
    """Screens are read through a connection that cannot write. `options` end each command that they show."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # there it would let another program take the port
    request_queue_size = 64

    def __init__(self, ctx: Context, port: int, options: list[str]) -> None:
        self.writer, self.options = ctx, options
        ctx.db.wait_seconds = min(ctx.db.wait_seconds, _WAIT_SECONDS)
        self.reader = type(ctx)(ctx.db.path, read_only=True)
        self.token = secrets.token_urlsafe(24)
        # Other users can see the command that starts a browser, so that gets an address for one use by this user.
        self.tickets = [secrets.token_urlsafe(24)]
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise Fault(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
        origin = f"http://{_LOOPBACK}:{self.server_address[1]}"
        self.address, self.first_address = f"{origin}/{self.token}/", f"{origin}/{self.tickets[0]}"

    def server_close(self) -> None:
        super().server_close()
        self.reader.close()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser drops what it no longer needs
            super().handle_error(request, client_address)  # type: ignore[arg-type]

    def clients(self, project: str | None) -> tuple[Context, Context]:
        """Return a reader and a writer for one request. Another project is seen from its own folder, if any."""
        name, folder = self.writer.given_project, self.writer.folder
        if project and project != projects.current_name(self.reader.for_client(project=name, folder=folder)):
            known = next((one for one in projects.list_projects(self.reader) if one.name == project), None)
            if known is None:
                raise NotFound(f"there is no project {project}")
            name, folder = project, next(filter(os.path.isdir, known.paths), folder)
        reader, writer = (one.for_client(project=name, folder=folder) for one in (self.reader, self.writer))
        # A journal that is open read-only follows shared files in a copy of its own.
        return writer if writer.db.read_only else reader, writer

    def stamp(self) -> str:
        """Return what differs whenever the journal has changed, so that a page need fetch itself again only then."""
        with self.reader.db.read():
            return f"{self.reader.db.exists:d}.{self.reader.db.data_version()}"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        try:
            reply = self._answer()
        except Exception:
            self.server.handle_error(self.request, self.client_address)
            reply = _Reply(
                HTTPStatus.INTERNAL_SERVER_ERROR, "journal failed here. Its terminal has the details.", "text/plain"
            )
        body = reply.body.encode(errors="replace")
        self.send_response(reply.status)
        own = {"Content-Type": f"{reply.type}; charset=utf-8", "Content-Length": len(body), "Location": reply.location}
        for name, value in (_HEADERS | own).items():
            if value != "":
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: each path holds the token, and many hold what was searched for."""

    def _answer(self) -> _Reply:
        path, _, query = self.path.partition("?")
        token, slash, name = path.removeprefix("/").partition("/")
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        # Any port will do, since `ssh -L` may forward another.
        if host.partition(":")[0] not in (_LOOPBACK, "localhost"):
            return _refusal("The journal answers only at 127.0.0.1 and localhost.")
        if origin != f"http://{host}" and (origin or self.command == "POST"):
            return _refusal("The journal answers only its own pages.")
        if not _is_same(token, self.server.token):
            if not any(_is_same(token, one) for one in self.server.tickets) or _is_another_user(self.connection):
                return _refusal("Open the address that `journal ui` printed. Each run has a new one.")
            self.server.tickets, slash = [], ""
        if not slash:
            return _Reply(HTTPStatus.SEE_OTHER, "", location=f"/{self.server.token}/")
        if (self.command == "POST") != (name in (_POLL, *actions.ACTIONS)):
            return _Reply(HTTPStatus.METHOD_NOT_ALLOWED, "Only a POST changes the journal.", "text/plain")
        if name in _ASSETS:
            kind, files = _ASSETS[name]
            return _Reply(HTTPStatus.OK, asset(*files) or frame.ICON, kind)
        return self._from_journal(name, dict(parse_qsl(query)))

    def _from_journal(self, name: str, given: dict[str, str]) -> _Reply:
        server, page = self.server, None
        try:
            reader, writer = server.clients(given.get("project"))
            if name == _POLL:
                browsing.catch_up(writer)
                return _Reply(HTTPStatus.OK, server.stamp(), "text/plain")
            if self.command == "POST":
                given |= self._form()
                return _Reply(HTTPStatus.OK, actions.run(writer, name, given))
            stamp = server.stamp()
            with reader.db.read():
                page = LivePage(reader, name, given, server.options, can_write=not writer.db.read_only)
                return _Reply(HTTPStatus.OK, screens.render(page, stamp))
        except Moved as moved:
            return _Reply(HTTPStatus.SEE_OTHER, "", location=str(moved))
        except JournalError as error:
            status = next((code for sort, code in _STATUSES.items() if isinstance(error, sort)), 400)
            is_part = self.command == "POST" or name in dialogs.DIALOGS
            return _Reply(status, actions.refusal(error) if is_part else frame.failure(page, error))

    def _form(self) -> dict[str, str]:
        length = self.headers.get("Content-Length", "0")
        if not (length.isdecimal() and len(length) < 12 and int(length) <= _MAX_FORM):
            raise TooLarge(f"a form may have at most {_MAX_FORM:,} bytes")
        fields = parse_qs(self.rfile.read(int(length)).decode(errors="replace"), keep_blank_values=True)
        return {name: "\n".join(values) for name, values in fields.items()}


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _is_another_user(connection: socket.socket) -> bool:
    """True if Linux says that the other end is another account's, which could have read the ticket in `ps`."""
    ports = [f"{port:04X}" for _, port in (connection.getpeername(), connection.getsockname())]
    rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:])
    # Root can read the journal anyway, and it relays for a browser outside a virtual machine.
    return any([row[1][-4:], row[2][-4:]] == ports and int(row[7]) not in (0, os.getuid()) for row in rows)


def _refusal(why: str) -> _Reply:
    return _Reply(HTTPStatus.FORBIDDEN, why, "text/plain")
