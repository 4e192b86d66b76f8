"""The errors that come back, and what is known of them."""

from host_events import Host

from journal.conversations import traps

NO_PACKAGE = "error: Cannot find package 'fast-glob' from '/app/load.ts'"
NO_PORT = "Error: listen EPERM: operation not permitted 127.0.0.1"


def test_traps_are_counted_by_conversation_and_come_with_what_is_known(j, db):
    for name in "abc":
        host = Host("claude", db, name)
        host.prompt("Run the tests")
        host.run("bun run test", NO_PACKAGE, 1), host.run("bun install"), host.run("bun run test")
        host.run("make docs", f"error: the page {name * 5} has no title", 2)
        for _ in range(3 * (name != "c")):
            host.run("bun run e2e", NO_PORT, 1)
    with j._ctx.db.read():
        first, second = traps.of_project(j._ctx)
    assert (first.error, first.conversations, first.fix.commands) == (NO_PACKAGE, 3, ("bun install",))
    assert (second.error, second.conversations, second.fix) == (NO_PORT, 2, None)
