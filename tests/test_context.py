"""Several clients over one database."""

from contextlib import closing

import pytest

from journal import tools
from journal.context import Context


def log(ctx, text, **arguments):
    return tools.find("journal_log").call(ctx, {"text": text, **arguments})


def sessions_logged_in(ctx):
    with ctx.db.read():
        return ctx.db.column("SELECT session FROM records WHERE kind = 'event' AND home = ? ORDER BY id", [ctx.project])


@pytest.fixture
def ctx(db):
    with closing(Context(db, project="shop")) as opened:
        yield opened


def test_clients_keep_their_own_project_and_session_in_one_transaction(ctx):
    other, blog = ctx.for_client(project="shop"), ctx.for_client(project="blog")
    clients = {"cart": ctx, "search": other, "drafts": blog}
    with ctx.db.write():
        for name, client in clients.items():
            log(client, "began", session=name)
        for client in clients.values():
            log(client, "went on")
    assert sessions_logged_in(ctx) == ["cart", "search", "cart", "search"]
    assert sessions_logged_in(blog) == ["drafts", "drafts"]


def test_a_failed_transaction_leaves_the_current_session_as_it_was(ctx):
    log(ctx.for_client(project="shop"), "began", session="search")
    log(ctx, "began", session="cart")
    with pytest.raises(LookupError), ctx.db.write():
        log(ctx, "lost", session="search")
        raise LookupError
    log(ctx, "went on")
    assert sessions_logged_in(ctx) == ["search", "cart", "cart"]


def test_a_client_keeps_its_session_in_another_project(ctx):
    log(ctx.for_project("blog"), "began", session="drafts")
    log(ctx.for_client(project="blog"), "began", session="theme")
    log(ctx.for_project("blog"), "went on")
    assert sessions_logged_in(ctx.for_project("blog")) == ["drafts", "theme", "drafts"]
    assert sessions_logged_in(ctx) == []


def test_closing_a_client_leaves_the_database_open(ctx):
    ctx.for_client().close()
    log(ctx, "began", session="cart")
    assert sessions_logged_in(ctx) == ["cart"]
