"""Shows tools' replies to people: the digest, search hits, one record, and the rows of a list."""

import re
from collections.abc import Iterator

from journal.cli import layout, output
from journal.cli.layout import Span
from journal.text import english, words
from journal.util import jsonio, refs
from journal.util.jsonio import Json

_REF = re.compile(f"({refs.IN_TEXT})")
_INDENT = "    "
_WORDS_BY_STYLE = {
    "blue": ("decision",),
    "red": ("failure", "error", "blocked", "low"),
    "magenta": ("checkpoint",),
    "green": ("milestone", "active", "high", "lesson"),
    "cyan": ("in_progress", "todo"),
    "dim": ("completed", "cancelled", "deferred", "abandoned", "unproven"),
}
_STYLES_IN_TURNS = {"turn": "yellow", "failed": "red", **dict.fromkeys(("passed", "unknown", "edit", "folded"), "dim")}
# The keys of journal_read's reply that are not listed as fields, most because they are shown some other way.
_NOT_FIELDS = frozenset(
    """ref kind type at created updated text offset total next matches versions version neighbours interval score label
    successes failures neutrals set_directly blocked_by""".split()
)


def digest(reply: Json) -> None:
    """Print journal_resume's reply, with its headings and refs in colour."""

    def styled(line: str) -> list[Span]:
        if line.startswith("#"):
            return [Span(line, "bold")]
        return [Span(part, "yellow" if index % 2 else "") for index, part in enumerate(_REF.split(line))]

    layout.lines([styled(line) for line in output.plain(reply["text"]).rstrip("\n").split("\n")])


def hits(reply: Json, query: str) -> None:
    """Print journal_search's reply: wrapped with the query's words marked on a terminal, else as a table."""
    corrected = reply.get("corrected", {})
    for typed, meant in corrected.items():
        output.warn(f"Searched for '{meant}' in place of '{typed}'.")
    if not reply["results"]:
        output.warn("No matches. Search compares words: try others, or --scope all for every project.")
    elif layout.on_terminal():
        terms = set(words.terms(" ".join([query, *corrected.values()])).split())
        terms = terms - english.stop_terms() or terms
        layout.lines([line for hit in reply["results"] for line in (*_hit(hit, terms), [])][:-1])
    else:
        fields = (
            (h["ref"], h["at"], _type_or_kind(h), _place(h), h["excerpt"], ", ".join(_remarks(h) + _later(h)))
            for h in reply["results"]
        )
        layout.table([list(map(Span, row)) for row in fields])
    if "cut" in reply:
        output.warn(reply["cut"])


def record(reply: Json, find: str | None) -> None:
    """Print journal_read's reply, or with `find` the lines that it found."""
    if find:
        _found_lines(reply["matches"], find)
    elif reply["kind"] in ("document", "fact") and not layout.on_terminal():
        # So that a document can be piped on, and a fact put in a variable.
        output.write(output.plain(reply["text"]) + ("\n" if reply["kind"] == "fact" else ""))
    else:
        _fields(reply)
        if _type_or_kind(reply) in ("conversation", "exchange"):
            layout.lines([[], *_spoken(reply["text"])])
        elif reply["text"] and reply["text"] != reply.get("title"):
            output.say("\n" + reply["text"].removesuffix("\n"))
        _surroundings(reply)
    if reply["next"] is not None:
        output.warn(f"There is more: go on with --offset {reply['next']}.")


def row(item: Json) -> list[Span]:
    """Return a list's row: the ref and the time, the kind's own columns, the text, and remarks."""
    kind, text = item["kind"], item.get("excerpt", "")
    name = Span(item.get("key") or item.get("name") or "", "bold")
    if kind == "event":
        own = [labelled(item.get("type") or ""), Span(item.get("session") or "", "dim")]
    elif kind == "todo":
        state = "blocked" if item.get("blocked_by") else "deferred" if item.get("until") else item.get("status", "")
        own, text = [labelled(state), Span(f"p{item.get('priority', '')}", "dim")], item.get("title", "")
    elif kind == "lesson":
        own, text = [labelled(item.get("label", "")), Span(f"{item.get('score', 0):.2f}")], advice(item)
    elif kind == "session":
        own = [labelled(item.get("status", "")), name]
    elif kind == "document":
        own, text = [name, Span(f"{item.get('size', 0):,}", "dim")], item.get("title") or text
    elif kind == "note":
        own = [Span(item.get("namespace", ""), "dim"), Span(item.get("title", ""), "bold")]
    else:
        own = [name]
    at = Span(layout.when(item["at"]) if "at" in item else "", "dim")
    faded = "dim" if item.get("status") == "superseded" else ""
    return [Span(item["ref"], "yellow"), at, *own, Span(text, faded), Span(", ".join(remarks(item)), "dim")]


def labelled(word: str) -> Span:
    """Return a type, status or trust label in its colour."""
    return Span(word, next((style for style, words in _WORDS_BY_STYLE.items() if word in words), ""))


def advice(lesson: Json) -> str:
    """Return a listed lesson's advice, and when it applies."""
    return f"{lesson.get('excerpt', '')} (when: {lesson.get('when', '')})"


def remarks(item: Json) -> list[str]:
    """Return what a reader should know before relying on the record."""
    gone = item.get("gone", ())
    changed = [path for path in item.get("stale", ()) if path not in gone]
    said = {
        f"replaced by {item.get('replaced_by')}": item.get("replaced_by"),
        f"after {' '.join(item.get('blocked_by', ()))}": item.get("blocked_by"),
        f"until {item.get('until')}": item.get("until"),
        f"claimed by {item.get('claimed_by')}": item.get("claimed_by"),
        f"guards {', '.join([*item.get('commands', ()), *item.get('paths', ())])}": item["kind"] == "rule"
        and ("commands" in item or "paths" in item),
        f"requires {', '.join(item.get('requires', ()))}": item.get("requires"),
        item.get("set_by", ""): "set_by" in item,
        "claim lapsed": item.get("claim_lapsed"),
        f"changed since: {' '.join(changed)}": changed,
        f"gone: {' '.join(gone)}": gone,
        f"by {item.get('author')}": item.get("author") and "version" not in item,
        "shared": item.get("shared"),
        "archived": item.get("status") == "archived",
        "automatic": item.get("automatic"),
        "forgotten": item.get("forgotten"),
        "global": item.get("scope") == "global",
    }
    return [remark for remark, applies in said.items() if applies]


def _type_or_kind(item: Json) -> str:
    return str(item.get("type") or item["kind"])


def _place(hit: Json) -> str:
    """Return what the record is called, or where it belongs."""
    if hit["kind"] == "lesson":
        return f"when: {hit.get('when', '')}"
    if hit["kind"] in ("todo", "note"):
        return "" if hit.get("title") == hit["excerpt"] else str(hit.get("title", ""))
    return str(hit.get("key") or hit.get("name") or hit.get("session") or "")


def _remarks(hit: Json) -> list[str]:
    own = {
        f"trust {hit.get('label')}": "label" in hit,
        hit.get("status", ""): hit["kind"] in ("todo", "session"),
        f"offset {hit.get('offset')}": hit.get("offset"),
        f"project {hit.get('project')}": "project" in hit,
        f"replaces {hit.get('replaces', {}).get('ref')}": "replaces" in hit,
    }
    conversation = [hit["conversation"]] if "conversation" in hit else []
    return [remark for remark, applies in own.items() if applies] + remarks(hit) + conversation


def _later(hit: Json) -> list[str]:
    return [f"later {turn['ref']}" for turn in hit.get("later", ())]


def _hit(hit: Json, terms: set[str]) -> Iterator[list[Span]]:
    heading = [Span(hit["ref"], "yellow"), labelled(layout.one_line(_type_or_kind(hit)))]
    heading += _highlighted(layout.clipped(layout.one_line(_place(hit)), 60), terms, "bold")
    about = layout.one_line(" · ".join(["", layout.when(hit["at"]), *_remarks(hit)]))
    yield from _wrapped([*heading, *(Span(word, "dim") for word in about.split())], "")
    yield from _excerpt(hit, terms)
    for turn in hit.get("later", ()):
        lead = f"Later, {layout.when(turn['at'])}: "
        room = layout.columns() - len(f"{_INDENT}{lead}{turn['ref']} ")
        opening = layout.clipped(layout.one_line(turn["excerpt"]), max(room, 16))
        yield [Span(_INDENT + lead, "magenta"), Span(turn["ref"], "yellow"), Span(f" {opening}", "dim")]


def _excerpt(hit: Json, terms: set[str]) -> Iterator[list[Span]]:
    """Yield an excerpt's lines under their speakers. A command is not wrapped, so that it can be copied."""
    from journal.search.speakers import LABELS, RESULTS

    is_command = False
    for line in output.plain(hit["excerpt"]).split("\n"):
        label = _label(line, LABELS if "conversation" in hit else {})
        said = line[len(label.text) :]
        is_command = label.text in map(LABELS.get, RESULTS.values()) if label.text else is_command
        if is_command:
            marked = (_highlighted(part, terms)[0] if part.strip() else Span(part) for part in re.split(r"(\s+)", said))
            yield [Span(_INDENT if label.text else ""), label, *marked]
        else:
            speaker = [Span(word, label.style) for word in label.text.split()]
            yield from _wrapped([*speaker, *_highlighted(layout.one_line(said), terms)], _INDENT)


def _label(line: str, labels: dict[str, str]) -> Span:
    """Return the start of a line that says who speaks or what was done, in its colour."""
    kind, label = next(((kind, label) for kind, label in labels.items() if line.startswith(label)), ("", ""))
    return Span(label, _STYLES_IN_TURNS.get(kind, "green" if label.startswith("User") else "cyan"))


def _highlighted(text: str, terms: set[str], style: str = "") -> list[Span]:
    return [Span(word, style if terms.isdisjoint(words.terms(word).split()) else "match") for word in text.split()]


def _wrapped(spans: list[Span], first_indent: str) -> Iterator[list[Span]]:
    line, used, room = [Span(first_indent)], len(first_indent), layout.columns()
    for span in spans:
        size = layout.width(span.text)
        if len(line) > 1 and used + size > room:
            yield line[:-1]
            line, used = [Span(_INDENT)], len(_INDENT)
        line += [span, Span(" ")]
        used += size + 1
    if spans:
        yield line[:-1]


def _spoken(text: str) -> Iterator[list[Span]]:
    """Yield the lines of turns, with who speaks or what was done in colour."""
    from journal.conversations.reading import LABELS

    for line in output.plain(text).split("\n"):
        label = _label(line, LABELS)
        is_all_styled = label.text in (LABELS["turn"], LABELS["folded"])
        yield [label, Span(line[len(label.text) :], label.style if is_all_styled else "")]


def _found_lines(matches: list[Json], find: str) -> None:
    def marked(text: str) -> list[Span]:
        parts = re.split(f"({re.escape(find)})", output.plain(text), flags=re.IGNORECASE)
        return [Span(part, "match" if index % 2 else "") for index, part in enumerate(parts)]

    layout.lines([[Span(str(match["offset"]), "green"), "\t", *marked(match["text"])] for match in matches])
    if not matches:
        output.warn("No line holds that.")


def _fields(reply: Json) -> None:
    fields = {key: value for key, value in reply.items() if key not in _NOT_FIELDS and value not in (None, "", [])}
    if reply["kind"] == "lesson":
        low, high = reply["interval"]
        fields["trust"] = f"{reply['label']}, {reply['score']:.2f} (95% interval {low:.2f} to {high:.2f})"
        fields["outcomes"] = f"{reply['successes']} success, {reply['failures']} failure, {reply['neutrals']} neutral"
    if reply["kind"] == "document":
        fields["size"] = f"{reply['total']:,} characters"
    if isinstance(ran := fields.get("commands"), dict):
        fields["commands"] = [line + {True: " (passed)", False: " (failed)", None: ""}[ran[line]] for line in ran]
    if "versions" in reply:
        fields["version"] = reply["version"]
    fields["time"] = f"{reply['at']} ({layout.when(reply['at'])})" if layout.on_terminal() else reply["at"]
    room = max(map(len, fields)) + 2
    layout.line(Span(reply["ref"], "yellow"), " ", labelled(layout.one_line(_type_or_kind(reply))))
    layout.lines([[Span(f"{key.replace('_', ' ')}:".ljust(room), "dim"), _value(fields[key])] for key in fields])


def _value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    if isinstance(value, dict):
        return ", ".join(f"{_value(key)} {_value(item)}" for key, item in value.items())
    return layout.one_line(value) if isinstance(value, str) else jsonio.compact(value)


def _surroundings(reply: Json) -> None:
    sections = {
        side.capitalize(): [[Span(e["ref"], "yellow"), labelled(e["type"]), Span(e["excerpt"])] for e in events]
        for side, events in (reply.get("neighbours") or {}).items()
    }
    sections["Earlier versions"] = [
        [
            Span(str(earlier["version"]), "yellow"),
            Span(layout.when(earlier["at"]), "dim"),
            Span(earlier.get("status", "")),
            Span(earlier["text"] or earlier.get("title", "")),
        ]
        for earlier in reply.get("versions", ())
    ]
    for heading, table in sections.items():
        if table:
            layout.line("\n", Span(heading, "bold"))
            layout.table(table)
