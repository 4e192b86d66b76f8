"""Reads an HTML page as a tree, for the tests of the report that need no browser."""

from html.parser import HTMLParser


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []
        self.names = {tag, f"#{self.attributes.get('id')}"}
        self.names |= {f".{name}" for name in self.attributes.get("class", "").split()}

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, path):
        """Return the elements at a path of tags, #ids and .classes, such as "#todos li"."""
        found = [self]
        for name in path.split():
            found = list(dict.fromkeys(one for outer in found for one in outer.walk() if name in one.names))
        return found

    def one(self, path):
        (found,) = self.all(path)
        return found

    def texts(self, path):
        return [one.text for one in self.all(path)]

    @property
    def text(self):
        return " ".join(self._text(folded=True).split())

    @property
    def in_sight(self):
        """The text that shows before anything is unfolded."""
        return " ".join(self._text(folded=False).split())

    def _text(self, folded):
        is_closed = self.tag == "details" and "open" not in self.attributes
        shown = self.children[:1] if is_closed and not folded else self.children
        inner = "".join(child if isinstance(child, str) else child._text(folded) for child in shown)
        return f" {inner} " if self.tag in ("p", "li", "div", "h3", "dt", "summary") else inner


class _Builder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", ())]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, attrs))
        if tag not in ("meta", "input", "link"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    """Return the page's body."""
    builder = _Builder()
    builder.feed(html)
    return builder.open[0].one("body")
