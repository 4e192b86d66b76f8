"""Builds HTML in which every string is text, unless it was made here."""

import re
from collections.abc import Iterable
from html import escape

from journal.text.display import plain

_VOID = ("meta", "input", "link")
# The blocks of Hebrew, Arabic and the other scripts that run from right to left.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_NOT_PROSE = re.compile(r"<code\b.*?</code>|<[^>]*>|&#?\w+;")


class Html(str):
    """Markup, which is not escaped again."""


Content = str | None | Iterable["Content"]


def tag(selector: str, /, *content: Content, **attributes: str | bool | None) -> Html:
    """Return an element, as in `tag("li.item.todo", "text", aria_label="...")`.

    Text and attributes are escaped. An attribute that is None or False is left out. With `dir="auto"`, the element runs
    as most of its words do, where a browser would go by the first.
    """
    name, *classes = selector.split(".")
    inner = _rendered(content)
    if (name == "bdi" or attributes.get("dir") == "auto") and has_right_to_left(inner):
        attributes["dir"] = _direction(inner)
    written = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{escape(plain(value))}"')
        for key, value in {"class": " ".join(filter(None, classes)) or None, **attributes}.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{inner}</{name}>"))


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def _direction(html: str) -> str:
    # Such text is full of Latin names, but Latin text quotes it seldom. So a third of the words is enough.
    words = [word for word in _NOT_PROSE.sub(" ", html).split() if any(map(str.isalpha, word))]
    return "rtl" if 3 * sum(map(has_right_to_left, words)) >= len(words) > 0 else "ltr"


def _rendered(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(plain(content), quote=False)
    return "".join(map(_rendered, content or ()))
