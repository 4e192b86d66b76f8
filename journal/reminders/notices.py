"""What a hook tells the user, where the host can show it."""

from journal.context import Context


def for_user(ctx: Context) -> list[str]:
    """Return the lines for the user at a start or a prompt. It is called outside any transaction."""
    return []
