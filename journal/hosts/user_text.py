"""Tells the user's own words from what hosts, front ends and hooks add to a message."""

import re

# Hosts and front ends name their blocks with several words, of which one says that it is not the user's.
_HOST_WORDS = frozenset(
    """system hook ide context instruction instructions reminder notification command environment bash shell aborted
    teammate wakeup scheduled""".split()
)
_TAG = r"<([A-Za-z]+(?:[-_][A-Za-z]+)+)(?: [^<>\n]{0,500})?>"
# Around the user's words, where a front end puts its own text outside.
_USER_TAGS = ("user_query", "user_request", "user_message")
# Notices that arrive as a prompt. What follows the block is the host's too.
_NOTICE = r"\s*<(?:\w+[-_]notification>|turn_aborted>|(?:cross-session|agent)-message[\s>]|channel source=)"
# What the user pasted is theirs, but not the tags around it.
_PASTE_TAG = r'</?pasted_content id="\w{1,20}">'
# Stands for a message that is only a picture.
PICTURE = "[a picture]"


def own_words(message: str) -> str:
    """Return the message without the blocks of hosts and front ends, wherever they stand."""
    if "<" not in message:
        return message.strip()
    if re.match(_NOTICE, message):
        return ""
    message = re.sub(_PASTE_TAG, "", message)
    kept, position, unclosed = [], 0, set()
    for tag in re.finditer(_TAG, message):
        name = tag[1]
        if tag.start() < position or name in unclosed or _HOST_WORDS.isdisjoint(re.split("[-_]", name.lower())):
            continue
        end = message.find(f"</{name}>", tag.end())
        if end < 0:
            unclosed.add(name)
        else:
            kept.append(message[position : tag.start()])
            position = end + len(name) + len("</>")
    text = "".join([*kept, message[position:]])
    # Where words follow such a block, the user is writing about the tag.
    wrappers = [name for name in _USER_TAGS if text.rpartition(f"</{name}>")[2].lstrip()[:1] in ("", "<")]
    return next(filter(None, (tagged(text, name) for name in wrappers)), text).strip()


def tagged(text: str, name: str) -> str:
    """Return what stands in the first block of this name, or ""."""
    inside, closing, _ = text.partition(f"<{name}>")[2].rpartition(f"</{name}>")
    return inside.strip() if closing else ""
