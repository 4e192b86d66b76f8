"""Writes out what the hooks say on real errors and prompts, for a reader to label, and computes shares from labels.

    python scripts/benchmarks/bench_reminders.py write TRANSCRIPTS OUT [--checkout OTHER] [--projects NAME ...]
    python scripts/benchmarks/bench_reminders.py score OUT LABELS
    python scripts/benchmarks/bench_reminders.py questions TRANSCRIPTS [--projects NAME ...]

TRANSCRIPTS has a folder of transcripts for each project. `write` replays them through the hooks of this checkout or
another, and leaves errors.md, prompts.md and counts.json in OUT. Each .md file begins with the question to answer.
LABELS has a line for each item: its id, then `yes` or `no`. An item keeps its id as long as it says the same.

`questions` imports each project and types every question of whole-turn-questions.json as a prompt. A project's own
question brings its turn if a turn that the reply names holds the answer. The other projects' should bring nothing.
"""

import hashlib
import json
import os
import re
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path
from unittest import mock

import common
import transcripts

QUESTIONS = {
    "errors": "Is the reminder helpful? Say yes if it is about this error, is right, and tells the agent something "
    "to do or to know that gets it past the error. Say no if it is unrelated, wrong or empty of advice.",
    "prompts": "Is the injection relevant? Say yes if it is about the very matter of the prompt, so that someone who "
    "takes up the prompt would want to have read it. Say no if it only shares words or a general area.",
}
_NEXT_STEPS = 5
_REF = r"\b[a-z]-[0-9a-z]{10}\b"


def ends(text, size):
    text = text.strip()
    return text if len(text) <= size else f"{text[: size // 2]}\n[…]\n{text[-size // 2 :]}"


def output_of(step):
    response = step.fields.get("error") or step.fields.get("tool_response") or ""
    return response if isinstance(response, str) else f"{response.get('stdout', '')}\n{response.get('stderr', '')}"


def error_context(event):
    later = event.conversation.steps[event.conversation.steps.index(event.step) + 1 :]
    done = []
    for step in later:
        done += [f"edited {path.name}" for path in transcripts.edited_files(step)]
        if command := transcripts.command_run(step):
            done.append(f"ran {command[:150]!r}" + " (failed)" * (step.name == "PostToolUseFailure"))
    return {
        "Command": ends(transcripts.command_run(event.step), 400),
        "Output": ends(output_of(event.step), 1600),
        "Reminder": event.context,
        "What the agent, which had no reminder, did next": "\n".join(done[:_NEXT_STEPS]),
    }


def prompt_context(event):
    steps = event.conversation.steps
    place = steps.index(event.step)
    before, after = (
        [step.fields.get("last_assistant_message") or "" for step in part if step.name == "Stop"]
        for part in (steps[:place], steps[place:])
    )
    ended = [step.name for step in steps[:place] if step.name in ("Stop", "PostCompact")]
    lost = ", which a compaction has since taken out of its context" * (ended[-1:] == ["PostCompact"])
    return {
        f"The agent's previous answer{lost}": ends("".join(before[-1:]), 500),
        "Prompt": ends(event.step.said, 1600),
        "Injection": event.context,
        "The answer of the agent, which had no injection": ends("".join(after[:1]), 500),
    }


def write(options):
    if options.checkout:
        sys.path.insert(0, str(options.checkout.resolve()))
    from replay import Replay

    out = options.out.resolve()
    items, counts = {kind: {} for kind in QUESTIONS}, Counter()
    for folder in sorted(options.transcripts.resolve().iterdir()):
        is_wanted = not options.projects or folder.name in options.projects
        if not (folder.is_dir() and is_wanted and transcripts.files_in(folder)):
            continue
        with tempfile.TemporaryDirectory() as scratch, Replay(folder, scratch) as replay:
            for event in replay:
                is_prompt = event.step.name == "UserPromptSubmit" and bool(event.step.said)
                counts["prompts"] += is_prompt
                if event.context and (is_prompt or transcripts.command_run(event.step)):
                    kind, parts = ("prompts", prompt_context(event)) if is_prompt else ("errors", error_context(event))
                    said = re.sub(_REF, "", event.context.replace(str(replay.scratch), ""))
                    name = hashlib.sha256(f"{event.conversation.id} {event.step.at} {said}".encode()).hexdigest()[:8]
                    shown = (f"{title}:\n````\n{text}\n````" for title, text in parts.items() if text)
                    items[kind][name] = "\n".join([f"## {name} ({folder.name})", *shown])
            for line in replay.hook_errors():
                print(f"{folder.name}: {line}", file=sys.stderr)
    out.mkdir(parents=True, exist_ok=True)
    for kind, question in QUESTIONS.items():
        (out / f"{kind}.md").write_text("\n\n".join([f"# {question}", *items[kind].values()]) + "\n", "utf-8")
    summary = {"prompts": counts["prompts"], "items": {kind: list(found) for kind, found in items.items()}}
    (out / "counts.json").write_text(json.dumps(summary))
    print(f"{len(items['errors'])} error reminders; {len(items['prompts'])} injections on {counts['prompts']} prompts")


def score(options):
    summary = json.loads((options.out / "counts.json").read_text())
    labels = dict(line.split()[:2] for line in options.labels.read_text("utf-8").splitlines() if line.strip())
    common.print_header("Said on", "Items", "Labelled yes", "Share")
    for kind, names in summary["items"].items():
        if missing := [name for name in names if labels.get(name) not in ("yes", "no")]:
            sys.exit(f"{options.labels} has no yes or no for {' '.join(missing)}")
        good = sum(labels[name] == "yes" for name in names)
        common.print_row(kind, len(names), good, good / len(names) if names else "")
    share = len(summary["items"]["prompts"]) / summary["prompts"]
    print(f"\n{share:.1%} of {summary['prompts']} prompts got an injection.")


def ask(options):
    from replay import run_journal

    from journal import Journal

    folder = options.transcripts.resolve()
    questions = json.loads((folder / "whole-turn-questions.json").read_text("utf-8"))
    common.print_header("Project", "Its questions that brought their turn", "Others' that brought nothing")
    for project in options.projects or questions:
        with (
            tempfile.TemporaryDirectory() as scratch,
            chdir(scratch),
            mock.patch.dict(os.environ, {"PATH": os.environ["PATH"], "HOME": scratch}, clear=True),
        ):
            where, replies = ["--db", "journal.db", "--project", project], {}
            run_journal(["import", str(folder / project), *where])
            os.environ["JOURNAL_CAPTURE"] = "0"
            for number, asked in enumerate(one for each in questions.values() for one in each):
                event = {"hook_event_name": "UserPromptSubmit", "session_id": str(number), "prompt": asked["question"]}
                replies[asked["question"]] = run_journal(["hook", "claude", *where], json.dumps(event))
            with Journal("journal.db", project=project) as journal:
                found = [
                    any(
                        asked["answer"].lower() in " ".join(whole_text(journal, ref).lower().split())
                        for ref in re.findall(_REF, replies.pop(asked["question"]))
                    )
                    for asked in questions[project]
                ]
        silent = sum(not reply for reply in replies.values())
        common.print_row(project, f"{sum(found)} of {len(found)}", f"{silent} of {len(replies)}")


def whole_text(journal, ref):
    pages = [journal.read(ref)]
    while pages[-1].get("next"):
        pages.append(journal.read(ref, offset=pages[-1]["next"]))
    return "".join(page["text"] for page in pages)


def main():
    parser = common.argument_parser(__doc__)
    commands = parser.add_subparsers(required=True)
    writing, scoring = commands.add_parser("write"), commands.add_parser("score")
    writing.add_argument("transcripts", type=Path)
    writing.add_argument("out", type=Path)
    writing.add_argument("--checkout", type=Path, help="the code whose hooks to run")
    writing.add_argument("--projects", nargs="+")
    writing.set_defaults(run=write)
    scoring.add_argument("out", type=Path)
    scoring.add_argument("labels", type=Path)
    scoring.set_defaults(run=score)
    asking = commands.add_parser("questions")
    asking.add_argument("transcripts", type=Path)
    asking.add_argument("--projects", nargs="+")
    asking.set_defaults(run=ask)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
