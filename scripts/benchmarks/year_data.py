"""A year of Claude Code's transcripts for bench_year.py, made by repeating real ones.

What was said, the commands and their errors are whole. Reasoning, progress lines and the middle of other long values,
such as a file that was read, are left out, since 50,000 exchanges would take 8 GB with them. Each copy has other ids,
times and branches. A word that only one conversation has gets a suffix, so that the vocabulary grows with the square
root of the text, as real ones do.
"""

import gzip
import json
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from math import isqrt

# Characters that JSON never has as they are stand for what differs between copies.
_COPY, _SUFFIX, _FOLDER = "\1", "\2", "\3"
_WORD = r"(?<![\\\w-])[A-Za-z]{7,}(?![\w-])"
_ID = r'(?<=")[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")'
_KEPT = ("type", "uuid", "parentUuid", "sessionId", "cwd", "gitBranch", "isMeta", "isCompactSummary")
_ENDS, _ERROR_ENDS = 150, 1500


class Conversation:
    def __init__(self, entries):
        self.id, folder = entries[0]["sessionId"], entries[0]["cwd"]
        times = [datetime.fromisoformat(entry["timestamp"]) for entry in entries]
        self.before_end = [max(times) - at for at in times]
        self.prompts = [text for entry in entries if (text := _prompt(entry))]
        self.answers = [
            block["text"]
            for entry in entries
            if entry["type"] == "assistant"
            for block in _blocks(entry)
            if block["type"] == "text"
        ]
        text = "\n".join(json.dumps(_slim(entry), separators=(",", ":")) for entry in entries)
        text = re.sub(r'("gitBranch":"(?!main"|HEAD")[^"]+)', rf"\1-{_COPY}", text.replace(folder, _FOLDER))
        self.text = re.sub(_ID, rf"\g<0>{_COPY}", text)

    def copy(self, number, folder, end):
        """Return the text of a copy that was held in this folder and ended at this time."""
        suffix = "".join(chr(ord("a") + int(digit)) for digit in str(isqrt(number))) * (number > 0)
        text = self.text.replace(_COPY, str(number)).replace(_SUFFIX, suffix).replace(_FOLDER, str(folder))
        times = (f"{end - before:%Y-%m-%dT%H:%M:%S.%f}"[:-3] for before in self.before_end)
        lines = zip(text.split("\n"), times, strict=True)
        return "".join(f'{line[:-1]},"timestamp":"{at}Z"}}\n' for line, at in lines)


def conversations(folder):
    """Return the conversations of Claude Code in a folder that has a folder of gzipped transcripts for each project."""
    found = [Conversation(entries) for path in sorted(folder.glob("*/*.jsonl.gz")) if (entries := _entries(path))]
    found = [one for one in found if one.prompts]
    uses = Counter(word for one in found for word in set(re.findall(_WORD, one.text)))
    for one in found:
        one.text = re.sub(_WORD, lambda match: match[0] + _SUFFIX * (uses[match[0]] == 1), one.text)
    return found


def write_transcripts(sources, exchanges, repository, target):
    """Write copies until they hold that many prompts. They end at even intervals over the year up to yesterday."""
    chosen, prompts = [], 0
    for place in count():
        if prompts >= exchanges:
            break
        chosen.append((place // len(sources), sources[place % len(sources)]))
        prompts += len(chosen[-1][1].prompts)
    target.mkdir(parents=True)
    start, interval = datetime.now(UTC) - timedelta(days=366), timedelta(days=365) / len(chosen)
    for place, (number, source) in enumerate(chosen, 1):
        path = target / f"{source.id[:8]}{number}{source.id[8:]}.jsonl"
        path.write_text(source.copy(number, repository, start + place * interval))


def written_calls(sources, exchanges):
    """Return the calls that write one record for every 25 exchanges, and eight guards, from the agents' sentences."""
    said = (sentence for one in sources for text in one.answers for sentence in re.split(r"(?<=\.)\s+|\n", text))
    sentences = list(dict.fromkeys(sentence for sentence in said if 8 <= len(sentence.split()) <= 40))
    calls = [{"tool": "journal_session", "args": {"name": "work", "goal": sentences[-1]}}]
    for number in range(exchanges // 25):
        text = sentences[number % len(sentences)]
        tool, arguments = {
            0: ("journal_todo", {"title": text}),
            1: ("journal_learn", {"text": text, "when": " ".join(text.split()[:5])}),
            2: ("journal_remember", {"key": f"fact-{number}", "text": text}),
            3: ("journal_log", {"text": text, "type": "failure"}),
            4: ("journal_log", {"text": text, "type": "decision", "files": [f"src/part{number % 50}.ts"]}),
            5: ("journal_log", {"text": text, "type": "checkpoint"}),
        }.get(number % 10, ("journal_log", {"text": text}))
        calls.append({"tool": tool, "args": arguments})
    guarded = ("git push --force", "git reset --hard", "rm -rf", "npm publish", "dropdb", "sudo", "pkill", "gh release")
    rules = ({"text": f"Ask before you run {command}", "commands": [command]} for command in guarded)
    return calls + [{"tool": "journal_rule", "args": arguments} for arguments in rules]


def _entries(path):
    entries = []
    with gzip.open(path, "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                entries.append(json.loads(line))
    return [one for one in entries if one.get("type") in ("user", "assistant") and not one.get("isSidechain")]


def _blocks(entry):
    content = entry["message"]["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _prompt(entry):
    if entry["type"] != "user" or entry.get("isMeta") or entry.get("isCompactSummary"):
        return ""
    text = "\n".join(block["text"] for block in _blocks(entry) if block["type"] == "text").strip()
    return "" if text.startswith(("<", "[Request interrupted")) else text


def _slim(entry):
    blocks = []
    for block in _blocks(entry):
        if block["type"] == "tool_result":
            blocks.append(_ends(block, _ERROR_ENDS if block.get("is_error") else _ENDS))
        elif block["type"] == "tool_use":
            blocks.append(block if block["name"] in ("Bash", "ExitPlanMode") else _ends(block, _ENDS))
        elif block["type"] == "text":
            blocks.append(block)
    message = {key: entry["message"][key] for key in ("role", "id", "model") if key in entry["message"]}
    return {key: entry[key] for key in _KEPT if key in entry} | {"message": message | {"content": blocks}}


def _ends(value, size):
    if isinstance(value, dict):
        return {key: _ends(inner, size) for key, inner in value.items()}
    if isinstance(value, list):
        return [_ends(inner, size) for inner in value]
    return f"{value[:size]}\n{value[-size:]}" if isinstance(value, str) and len(value) > 2 * size else value
