"""Picks options out of a command line without argparse, which is too slow to load for a hook or a request."""

from collections.abc import Collection, Sequence


def scan(words: Sequence[str], with_value: Collection[str], flags: Collection[str]) -> tuple[dict[str, str], list[int]]:
    """Return the known options that are given, and the positions of all other words.

    A flag's value is "". An option that lacks its value counts as another word.
    """
    options, others = {}, []
    position = 0
    while position < len(words):
        word = words[position]
        name, equals, value = word.partition("=")
        if name in with_value and equals:
            options[name] = value
        elif name in with_value and position + 1 < len(words):
            position += 1
            options[name] = words[position]
        elif word in flags:
            options[word] = ""
        else:
            others.append(position)
        position += 1
    return options, others
