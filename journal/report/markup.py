"""Builds HTML in which every string is text, unless it was made here."""

from collections.abc import Iterable
from html import escape

from journal.text.display import plain

_VOID = ("meta", "input")


class Html(str):
    """Markup, which is not escaped again."""


Content = str | None | Iterable["Content"]


def tag(selector: str, /, *content: Content, **attributes: str | bool | None) -> Html:
    """Return an element, as in `tag("li.item.todo", "text", aria_label="...")`.

    Text and attributes are escaped. An attribute that is None or False is left out.
    """
    name, *classes = selector.split(".")
    written = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{escape(plain(value))}"')
        for key, value in {"class": " ".join(filter(None, classes)) or None, **attributes}.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{_rendered(content)}</{name}>"))


def _rendered(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(plain(content), quote=False)
    return "".join(map(_rendered, content or ()))
