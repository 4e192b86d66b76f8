"""Measures what the hooks keep of real conversations and what the digest gives back, beside simple baselines.

FOLDER has a folder of Claude Code and Codex transcripts for each project. Each project is replayed into a journal of
its own (see replay.py). To measure another version, copy this folder into that version's `scripts`.

Texts are compared as words, without case, surrounding punctuation or JSON escapes. A message is a prompt, a final
answer, or an aside: a correction on rejecting a tool call, an answer to the agent's question, or queued text. Messages
of under four words are not counted, except in the baseline's search.

Questions. Two weeks after the last step, `search(question, limit=5)`. "Record" counts an answer string that stands in
the whole text of a result, and "excerpt" one that stands in a result's excerpt. The baseline is FTS5 with the words
ORed, over exchanges (a prompt, its asides and its final answer), with FTS5's snippets of 40 tokens. The questions in
questions.json are model-written, from reading the conversations and before any search. Tune only on the group "tune".
The groups "held-out", "unseen" and "later" are by three writers. A questions.json in FOLDER is the group "given".

Stored. The messages whose first twelve words stand, at the end, in an event, session or document that can be listed.
The baseline keeps the last exchange of each conversation.

The other measures are taken on each digest at a new start or after a compaction. The work being resumed is, after a
compaction, this conversation; at a new start, the conversation with an opening request that last had a prompt or a
final answer in this worktree. "Next" runs until this conversation's next digest or its end.

Opening request. The resumed conversation's first prompt of four words or more, without the host's "Implement the
following plan". It is in the digest if its first eight words are (its first line, if that has four to seven), and as
many more, up to thirty, as tell it from other openings so far. The baseline is the worktree's last five prompts.

Open plan items. The resumed conversation's items that are pending or in progress, by their first eight words. The
baseline is the plan that changed last in the project.

Files. Those edited next with an editing tool that any conversation had edited before, each once, by their path within
the worktree. The baseline is the last 20 edited.

Commands. The build, test and lint commands run next that any conversation had run before, each once. A command line is
split at `&&`, `;` and `|`, and loses redirections, variables and wrappers. "By task" compares the program and its task
(`go test`, `bun run lint`), and "whole" the arguments too. The baseline is the five most run, counted the same way.

Others' words. The digests that hold eight words in a row, or a whole shorter message, from another conversation's
messages or compaction summaries, which this conversation has not had. "As this one's" looks under the headings that
start "This conversation". "Unmarked" looks, after a compaction, everywhere but under "Last conversation here" and
"Other conversations". Fewer is better. The baseline shows the worktree's last five prompts after a compaction.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

import transcripts
from common import Plain, print_header, print_row
from history import History, commands_in, opening_of, phrase, task_of
from replay import Replay, run_journal

from journal import Journal, JournalError

TWO_WEEKS = 14 * 24 * 3600 * 10**9
OTHERS_HEADINGS = ("## Last conversation here", "## Other conversations")


class Scores:
    """Hits, the baseline's hits and cases, by measure and project."""

    def __init__(self):
        self.project = ""
        self.counts = defaultdict(lambda: defaultdict(Counter))
        self.misses = []
        self.digest_sizes = []

    def add(self, measure, case, hit, baseline, *, is_fault=False):
        for project in (self.project, "total"):
            self.counts[measure][project].update(hits=int(bool(hit)), baseline=int(bool(baseline)), cases=1)
        if bool(hit) == is_fault:
            self.misses.append(f"{measure} | {self.project} | {case}")

    def print(self, projects):
        print("Each cell has the journal's count, the number of cases, and the baseline's count in brackets.")
        print_header("Measure", "Journal", "Baseline", "Total", *projects)
        for measure, counts in sorted(self.counts.items()):
            total = counts["total"]
            shares = (f"{total[key] / total['cases']:.0%}" for key in ("hits", "baseline"))
            cells = (counts[project] for project in ("total", *projects))
            print_row(measure, *shares, *(f"{c['hits']}/{c['cases']} ({c['baseline']})" if c else "" for c in cells))
        if sizes := self.digest_sizes:
            print(f"\n{len(sizes)} digests; characters: median {statistics.median(sizes):.0f}, most {max(sizes)}.")


class Digest:
    """A digest, with what was true when it was shown and what its conversation did next."""

    def __init__(self, event, history):
        self.text = event.context
        self.is_compaction = event.step.fields["source"] == "compact"
        self.moment = "after a compaction" if self.is_compaction else "at a new start"
        when = datetime.fromtimestamp(event.step.at // 10**9, UTC)
        self.name = f"{when:%Y%m%d-%H%M%S}-{event.step.fields['source']}-{event.conversation.id[-8:]}"
        self.known_files = list(history.files)
        self.known_commands = history.commands.copy()
        self.next_steps = []
        self._plain = unescaped(self.text)

    def score_past(self, event, history, scores):
        shown = phrase(self._plain)
        last_prompts = "\n".join(history.prompts[event.worktree][-5:])
        resumed = event.conversation if self.is_compaction else history.last_active.get(event.worktree)
        if resumed in history.openings:
            mark = opening_of(history.openings[resumed], history.openings.values())
            for measure in ("opening request", f"opening request, {self.moment}"):
                scores.add(measure, f"{self.name}:{mark}", mark in shown, mark in phrase(last_prompts))
        latest_plan = phrase("\n".join(history.open_items(history.last_planner)))
        for item in history.open_items(resumed):
            mark = phrase(item, 8)
            for measure in ("open plan items", f"open plan items, {self.moment}"):
                scores.add(measure, f"{self.name}: {item}", mark in shown, mark in latest_plan)

        sections = re.split(r"(?m)^(?=## )", self.text)
        parts = {"as this one's": [part for part in sections if part.startswith("## This conversation")]}
        if self.is_compaction:
            parts["unmarked"] = [part for part in sections if not part.startswith(OTHERS_HEADINGS)]
        baseline = self.is_compaction and history.others_words(event.conversation, last_prompts)
        for label, texts in parts.items():
            found = history.others_words(event.conversation, unescaped("".join(texts)))
            scores.add(f"others' words, {label}", f"{self.name}: {found}", found, baseline, is_fault=True)

    def score_next(self, replay, scores):
        for path in self._next_files(replay):
            if path in self.known_files:
                pattern = rf"(?:(?<![\w./-])|{re.escape(str(replay.scratch))}/[^/]+/){re.escape(path)}(?![\w/-]|\.\w)"
                named = re.search(pattern, self._plain)
                scores.add("files edited again", f"{self.name}: {path}", named, path in self.known_files[-20:])
        # A whole command is named only if no further argument follows it.
        for label, key, end in (("by task", task_of, r"(?![\w:-])"), ("whole", str, r"(?=$|[\"`,;)]| +(?:[&|(>]|2>))")):
            known = Counter(map(key, self.known_commands.elements()))
            most_run = dict(known.most_common(5))
            for command in dict.fromkeys(map(key, self._next_commands())):
                if command in known:
                    named = re.search(rf"(?m)(?<![\w-]){re.escape(command)}{end}", self._plain)
                    scores.add(f"commands run again, {label}", f"{self.name}: {command}", named, command in most_run)

    def for_reader(self, replay):
        said = [step.said for step in self.next_steps if step.said]
        answers = [step.fields["last_assistant_message"] or "" for step in self.next_steps if step.name == "Stop"]
        lists = {
            "What the user said next": said[:8],
            "The agent's next final answers": answers[:3],
            "Files edited next": self._next_files(replay),
            "Build and test commands run next": self._next_commands(),
        }
        lines = [f"# The digest {self.moment}", "", self.text or "(none)"]
        for heading, texts in lists.items():
            lines += ["", f"# {heading}", "", *(f"- {' '.join(text.split())[:600]}" for text in texts)]
        return "\n".join(lines) + "\n"

    def _next_files(self, replay):
        return list(dict.fromkeys(path for step in self.next_steps for path in replay.edited_files(step)))

    def _next_commands(self):
        return list(dict.fromkeys(c for step in self.next_steps for c in commands_in(transcripts.command_run(step))))


def unescaped(digest):
    """Returns a digest with the escapes of its JSON strings undone."""
    return re.sub(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+', lambda found: json.loads(f'"{found[0]}"'), digest)


def replay_and_score(replay, history, scores):
    """Replays a project, scores its digests and returns them."""
    digests, latest = [], {}
    for event in replay:
        if event.step.name == "SessionStart" and event.step.fields["source"] != "resume":
            digest = latest[event.conversation] = Digest(event, history)
            digest.score_past(event, history, scores)
            digests.append(digest)
        elif event.conversation in latest:
            latest[event.conversation].next_steps.append(event.step)
        history.add(event.conversation, event.step)
    for digest in digests:
        digest.score_next(replay, scores)
        scores.digest_sizes.append(len(digest.text))
    return digests


def whole_text(journal, ref):
    page = journal.read(ref)
    text = f"{page.get('title', '')}\n{page.get('text', '')}"
    while page.get("next"):
        page = journal.read(ref, offset=page["next"])
        text += page["text"]
    return text


def listed_refs(journal, kind, **filters):
    cursor = None
    while True:
        page = journal.list(kind, limit=100, cursor=cursor, **filters)
        yield from (result["ref"] for result in page["results"])
        if not (cursor := page.get("cursor")):
            return


def score_stored(journal, history, scores):
    refs = {ref for kind in ("event", "session", "document") for ref in listed_refs(journal, kind)}
    with suppress(JournalError):  # an older version has no such type
        refs.update(listed_refs(journal, "event", type="exchange"))
    stored = phrase("\n".join(whole_text(journal, ref) for ref in sorted(refs)))
    last_exchanges = phrase("\n".join(exchanges[-1] for exchanges in history.exchanges.values()))
    for kind, text in history.messages:
        mark = phrase(text, 12)
        scores.add(f"stored {kind}", mark, mark in stored, mark in last_exchanges)


def score_questions(journal, history, questions, scores):
    exchanges = [text for texts in history.exchanges.values() for text in texts]
    with closing(Plain()) as plain:
        plain.add_all(exchanges)
        for asked in questions:
            question, answer = asked["question"], asked["answer"]
            if not holds(exchanges, answer):
                raise SystemExit(f"No exchange of {scores.project} has the answer to: {question}")
            results = journal.search(question, limit=5)["results"]
            best = plain.search(question, 5)
            found = {
                "record": ([whole_text(journal, result["ref"]) for result in results], [exchanges[n] for n in best]),
                "excerpt": ([result["excerpt"] for result in results], [snippet(plain, question, n) for n in best]),
            }
            for label, (texts, baseline) in found.items():
                measure = f"questions, {label}, {asked.get('group', 'given')}"
                scores.add(measure, f"{question} [{answer}]", holds(texts, answer), holds(baseline, answer))


def holds(texts, answer):
    return any(answer.lower() in " ".join(text.lower().split()) for text in texts)


def snippet(plain, question, position):
    sql = "SELECT snippet(texts, 0, '', '', '', 40) FROM texts WHERE texts MATCH ? AND rowid = ?"
    expression = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    return plain.connection.execute(sql, (expression, position + 1)).fetchone()[0]


def measure_project(folder, scratch, questions, options, scores):
    scores.project = folder.name
    with Replay(folder, scratch, with_transcript=not options.no_transcript) as replay:
        history = History(replay)
        if options.imported:
            for conversation, step in replay.in_time_order():
                history.add(conversation, step)
                replay.now = step.at
            run_journal(["import", str(folder), "--project", folder.name, "--db", str(replay.database)])
        else:
            digests = replay_and_score(replay, history, scores)
            for error in replay.hook_errors():
                print(f"A hook failed in {folder.name}: {error}", file=sys.stderr)
            for digest in digests if options.digests else ():
                (options.digests / f"{folder.name}-{digest.name}.md").write_text(digest.for_reader(replay), "utf-8")
        replay.now += TWO_WEEKS
        with Journal(replay.database, project=folder.name if options.imported else None) as journal:
            score_stored(journal, history, scores)
            score_questions(journal, history, [asked for asked in questions if asked["folder"] == folder.name], scores)


def main():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=path, metavar="FOLDER")
    parser.add_argument("--projects", nargs="+", metavar="NAME", help="only these folders of FOLDER")
    parser.add_argument("--digests", type=path, metavar="OUT", help="write each digest there, with what happened next")
    parser.add_argument("--misses", action="store_true", help="list the misses, apart from held-out questions")
    parser.add_argument("--keep", type=path, metavar="OUT", help="keep the journals and repositories in a new folder")
    way_in = parser.add_mutually_exclusive_group()
    way_in.add_argument("--no-transcript", action="store_true", help="send events without transcript_path")
    way_in.add_argument("--imported", action="store_true", help="use `journal import`, which shows no digests")
    options = parser.parse_args()

    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    found = [each.name for each in sorted(options.folder.iterdir()) if each.is_dir() and transcripts.files_in(each)]
    projects = options.projects or found
    if not projects or set(projects) - set(found):
        parser.error(f"the projects with transcripts in {options.folder} are: {', '.join(found) or 'none'}")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    if options.digests:
        options.digests.mkdir(parents=True, exist_ok=True)
    files = (Path(__file__).with_name("questions.json"), options.folder / "questions.json")
    questions = [asked for file in files if file.exists() for asked in json.loads(file.read_text("utf-8"))]

    scores = Scores()
    with nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as scratch:
        for project in projects:
            measure_project(options.folder / project, Path(scratch, project), questions, options, scores)
    scores.print(projects)
    if options.misses:
        print("", *sorted(miss for miss in scores.misses if "held-out |" not in miss), sep="\n")


if __name__ == "__main__":
    main()
