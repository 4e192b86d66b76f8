"""What all the rules share: replacing a match, and telling a value from a placeholder for one."""

import re
from collections.abc import Callable

MASK = "[REDACTED]"
# A text with its credentials masked, and those credentials.
Masked = tuple[str, list[str]]

_PLACEHOLDER = r"""(?x)
    \$[{(] .* | \$ (?: [A-Z_][A-Z0-9_]* | [a-z_][A-Za-z_.:]* | [0-9] ) (?: [/:.$-] .* )?     # shell variables
    | [#%]?\{ (?: [{%] .* | [\w.:!\[\]() ]* (?:\}.*)? )                                   # templates
    | <%.* | <.*> | <[A-Za-z_-]+ | \[ [A-Za-z_ -]* \]?
    | %\w+% | %(?: \(\w+ (?:\)[sr])? | [srvq] (?:\W.*)? )
    | (?i: [*x.…•?_-]+ | (?:[a-z]+[-_])* your[-_] [a-z_-]+ | [a-z_-]+ (?:[-_]here|x{4}|\*{3}) | redacted )
    | .{0,12} (?: \.\.\. | … )
"""
_MAX_PLACEHOLDER_LENGTH = 200


def mask(pattern: str, text: str, is_secret: Callable[[re.Match[str]], object]) -> Masked:
    """Mask the group `secret` in each match that `is_secret` accepts."""
    spans = [match.span("secret") for match in re.finditer(pattern, text) if is_secret(match)]
    return mask_spans(text, spans)


def mask_spans(text: str, spans: list[tuple[int, int]]) -> Masked:
    """Mask the spans, which are in order and do not overlap."""
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]]), [text[start:end] for start, end in spans]


def is_placeholder(value: str) -> bool:
    """True if the value is a placeholder, such as $PASSWORD, <token>, {key}, **** or an earlier mask."""
    return MASK in value or (len(value) <= _MAX_PLACEHOLDER_LENGTH and re.fullmatch(_PLACEHOLDER, value) is not None)


def has_letter_and_digit(value: str) -> bool:
    return bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value))
