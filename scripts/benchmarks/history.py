"""What a project's conversations have said and done so far, by the transcripts alone."""

import re
import string
from collections import Counter, defaultdict

import transcripts

_FEWEST_WORDS = 4
_RUN = 8
_PUNCTUATION = string.punctuation + "…“”‘’—–"
_PLAN_PREFACE = re.compile(r"\AImplement the following plan:[\s#]*(?:Plan:)?")
_TASK = re.compile(
    r"(?:npm|pnpm|yarn|bun|deno|mise|just|task|make)(?: run)? (?:test|build|lint|check|typecheck|fmt|format|ci)[\w:-]*"
    r"|(?:go|cargo|dotnet|swift|mvn|\./gradlew|gradle) (?:test|build|vet|check|clippy|verify)\b"
    r"|(?:pytest|tox|mypy|ruff|tsc|eslint|biome|vitest|jest|rspec|golangci-lint|ctest|make)(?![\w./-])"
)
_WRAPPERS = re.compile(r"(?:(?:\w+=\S*|env|time|timeout \S+|rtk|npx|bunx|uv run|poetry run|python3? -m) )*")
_HERE_DOCUMENT = re.compile(r"(?s)<<-? ?['\"]?(\w+).*?\n\s*\1\b")
_SIMPLE_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|>&|[^;&|\n])+""")


def words(text):
    return [word for part in re.split(r'[\s"]+', text.lower()) if (word := part.strip(_PUNCTUATION))]


def phrase(text, most=None):
    """Returns a text's first words between spaces, so that `in` finds only whole words."""
    return f" {' '.join(words(text)[:most])} "


def opening_of(request, openings):
    """Returns the start of an opening request that tells it from the other openings, as a phrase."""
    first_line = len(words(request.strip().partition("\n")[0]))
    count = first_line if _FEWEST_WORDS <= first_line < _RUN else _RUN
    others = {phrase(other, 30) for other in openings} - {phrase(request, 30)}
    while count < 30 and any(other.startswith(phrase(request, count)) for other in others):
        count += 1
    return phrase(request, count)


def commands_in(line):
    """Yields the build, test and lint commands of a command line, without wrappers and redirections."""
    for part in _SIMPLE_COMMAND.findall(_HERE_DOCUMENT.sub("", line)):
        command = " ".join(re.sub(r" \d?>+ ?\S+", "", part).split())
        command = command[_WRAPPERS.match(command).end() :]
        if _TASK.match(command):
            yield command


def task_of(command):
    return _TASK.match(command)[0]


class History:
    def __init__(self, replay):
        self._replay = replay
        self.messages = []  # (kind, text)
        self.exchanges = defaultdict(list)  # by conversation
        self.openings = {}  # by conversation
        self.prompts = defaultdict(list)  # by worktree
        self.last_active = {}  # by worktree
        self.last_planner = None
        self.files = {}  # as an ordered set, the latest last
        self.commands = Counter()
        self._plans = defaultdict(dict)
        self._runs = set()
        self._had = defaultdict(list)

    def add(self, conversation, step):
        for path in self._replay.edited_files(step):
            self.files.pop(path, None)
            self.files[path] = None
        command = transcripts.command_run(step)
        self.commands.update(commands_in(command))
        answer = step.fields.get("last_assistant_message") or ""
        summary = step.fields.get("compact_summary", "")
        self._had[conversation.id] += (phrase(text) for text in (step.said, answer, summary, command) if text)
        self._note_runs(summary)
        if step.said:
            self._message(conversation, step, "asides" if step.name == transcripts.ASIDE else "prompts", step.said)
        elif step.name == "Stop":
            self._message(conversation, step, "final answers", answer)
        elif step.name == "PostToolUse" and "agent_id" not in step.fields:
            self._plan(conversation, step.fields["tool_name"], step.fields["tool_input"], step.fields["tool_response"])

    def open_items(self, conversation):
        items = self._plans[conversation].values()
        return [item["subject"] for item in items if item["status"] in ("pending", "in_progress")]

    def others_words(self, conversation, text):
        """Returns the first run of words in a text that only other conversations have had, or None."""
        shown, own = words(text), "".join(self._had[conversation.id])
        runs = (
            " ".join(shown[start : start + size])
            for start in range(len(shown))
            for size in range(_FEWEST_WORDS, _RUN + 1)
        )
        return next((run for run in runs if run in self._runs and f" {run} " not in own), None)

    def _message(self, conversation, step, kind, text):
        exchanges, worktree = self.exchanges[conversation], self._replay.worktree_of(step.cwd)
        if kind == "prompts" or not exchanges:
            exchanges.append(text)
        else:
            exchanges[-1] += f"\n{text}"
        text = _PLAN_PREFACE.sub("", text)
        if kind == "prompts":
            self.prompts[worktree].append(text)
        if len(words(text)) >= _FEWEST_WORDS:
            self.messages.append((kind, text))
            self._note_runs(text)
            if kind == "prompts":
                self.openings.setdefault(conversation, text)
        if kind != "asides" and conversation in self.openings:
            self.last_active[worktree] = conversation

    def _note_runs(self, text):
        if said := words(text):
            self._runs.update(" ".join(said[start : start + _RUN]) for start in range(max(1, len(said) - _RUN + 1)))

    def _plan(self, conversation, tool, given, response):
        plan = self._plans[conversation]
        if tool in ("TodoWrite", "update_plan"):
            plan.clear()
            for number, item in enumerate(given.get("todos") or given.get("plan") or ()):
                plan[number] = {"subject": item.get("content") or item["step"], "status": item["status"]}
        elif tool == "TaskCreate":
            plan[response["task"]["id"]] = {"subject": given["subject"], "status": "pending"}
        elif tool == "TaskUpdate" and given.get("taskId") in plan:
            plan[given["taskId"]].update(given)
        else:
            return
        self.last_planner = conversation
        self._had[conversation.id] += (phrase(item["subject"]) for item in plan.values())
