"""Finds whether a text is about one codebase, and which files and names it mentions. All take linear time."""

import re
from collections.abc import Iterator

# Split first, then match whole short pieces: no pattern ever scans a long word from each of its letters.
_PIECE = re.compile(r"[^\s\"'`<>\[\]{},;=|*]+")
_MAX_PIECE_LENGTH = 300
_EXTENSIONS = (
    "py|pyi|ts|tsx|js|jsx|mjs|cjs|go|rs|java|kt|scala|rb|php|cs|c|h|cc|cpp|hpp|swift|sh|sql|proto|vue|svelte"
    "|ex|exs|lua|dart|tf|css|scss|html|md|json|yaml|yml|toml|ini|cfg|conf|xml|lock|gradle|txt"
)
_FILE = re.compile(rf"[\w.-]*\w\.(?:{_EXTENSIONS})")
_LINE_SUFFIX = re.compile(r"(?::[0-9]+(?:[:-][0-9]+)?|#L[0-9]+)$")
_FILE_WITH_LINE = re.compile(r"\w\.[a-z]{1,8}:[0-9]+(?:[:-][0-9]+)?$")
# Neither O(n) nor file(s) is a call.
_CALL = re.compile(r"""(?<!\w)(?!O\()[A-Za-z_]\w*+\((?!e?s\))[\w)"'{\[&*.]""")
_HASH = re.compile(r"(?!ed25519$)(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,40}")
_SOURCE_FOLDERS = frozenset(
    """. .. src lib app apps test tests docs scripts cmd pkg internal packages bin config migrations utils
    components""".split()
)
# Products whose names look like files.
_PRODUCTS = frozenset(f"{name}.js" for name in "node next nuxt vue react express three d3 nest ember chart".split())
# These two are compiled on first use, since only a decision needs them.
_NAME = r"""(?ax) (?<!\w) (?:
    (?!O\()([A-Za-z_]\w++)\((?!e?s\))                           # a call
    | (?<=`)(\w++)`                                             # a word in backticks
    | ((?=\w*?(?:[^\W_]_[^\W_]|[a-z]{2}[A-Z][a-z]))\w++) )      # snake or camel case"""
_REJECTED = (
    r"(?i)\b(?:remove|delete|drop|rename|replace|avoid|never|not|don't|no longer|stop|instead of|rather than)\b"
    r"(?: +(?!(?:with|to|from|in|by|and|but)\b)\S*[^\s,;:.]){1,3}"
)
_MAX_SCANNED = 20_000


def is_grounded(text: str) -> bool:
    """True if the text names a path, a file, a call or a commit."""
    return _CALL.search(text) is not None or any(_HASH.fullmatch(piece) or _is_path(piece) for piece in _pieces(text))


def mentioned_paths(text: str) -> list[str]:
    """Return what looks like a path in the text, once each and without line numbers."""
    return list(dict.fromkeys(without_line(piece) for piece in _pieces(text) if _is_path(piece)))


def mentioned_names(text: str) -> list[str]:
    """Return what looks like a name in code, once each. A call ends in "()"."""
    prose = _PIECE.sub(lambda piece: piece[0] if _may_hold_name(piece[0]) else "", text[:_MAX_SCANNED])
    found = (f"{call}()" if call else quoted or cased for call, quoted, cased in re.findall(_NAME, prose))
    return list(dict.fromkeys(found))


def without_rejected(text: str) -> str:
    """Return the text without what it says to remove or avoid, which is meant to be gone."""
    return re.sub(_REJECTED, " ", text)


def without_line(path: str) -> str:
    """Return the path without a trailing line number, such as :12 or #L12."""
    return _LINE_SUFFIX.sub("", path)


def _may_hold_name(piece: str) -> bool:
    return len(piece) <= _MAX_PIECE_LENGTH and "://" not in piece and not _is_path(piece.strip("().:!?"))


def _pieces(text: str) -> Iterator[str]:
    for piece in _PIECE.findall(text):
        if len(piece) <= _MAX_PIECE_LENGTH:
            yield piece.lstrip("(").rstrip(".:!?)")


def _is_path(piece: str) -> bool:
    if piece.isalnum() or "://" in piece or piece.lower() in _PRODUCTS:
        return False
    *folders, name = without_line(piece).replace("\\", "/").split("/")
    if _FILE.fullmatch(name) or _FILE_WITH_LINE.search(piece):
        return name.lower() not in _PRODUCTS
    if not folders:
        return False
    # "and/or" and "read/write/execute" are prose; a path shows itself by its start, its end or an extension.
    has_extension = re.search(r"\w\.[a-z]\w{0,7}$", name) is not None
    is_folder = not name and len(folders[-1]) > 2
    is_absolute = (folders[0] in ("", "~") or folders[0][1:] == ":") and len(folders) > 1
    return folders[0] in _SOURCE_FOLDERS or has_extension or is_folder or is_absolute
