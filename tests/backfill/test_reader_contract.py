"""What every reader must make of its fixture. Each fixture has the same conversation, in one host's format.

The word MongoDB stands only in what must not be kept: reasoning, the host's own words, refused calls and turns that
were taken back. The fixtures of Cursor, VS Code and Antigravity follow descriptions; hosts wrote the others.
"""

import json
import random
import re
import shlex
from pathlib import Path

import pytest
from host_events import Host
from host_files import FORMATS, install, touch
from support import command, file_contents

from journal import Journal, hosts
from journal.hosts.readers import STORES

TURNS = [("Add a retry", "The retry is in."), ("What is next?", "The backoff is next.")]
ERROR = "error: the retry is missing"
WITH_TITLE = {"copilot", "opencode", "pi", "vscode", "cursor-editor", "cursor-cli", "antigravity"}
WITH_PLAN = {"copilot", "opencode", "vscode", "cursor-editor", "cursor-cli", "cursor-transcript"}
WITHOUT_RESULTS = {"cursor-transcript"}
RESUMED_BY = {
    "claude": "claude --resume {}",
    "codex": "codex resume {}",
    "gemini": "gemini --resume {}",
    "copilot": "copilot --resume={}",
    "opencode": "opencode --session {}",
    "cursor-cli": "cursor-agent --resume {}",
    "pi": "pi --session {}",
    "cline": "cline --id {}",
    "antigravity": "agy --conversation {}",
}

each_format = pytest.mark.parametrize("name", FORMATS)


def told(journal):
    """Return the only conversation's turns, each as its request, steps and answer."""
    (conversation,) = journal.conversations()
    return [
        (turn.request, [(step.kind, step.text, step.status, step.error) for step in turn.steps], turn.answer)
        for turn in conversation.exchanges
    ]


def expected(name):
    failed, passed = ((None, ""), (None, "")) if name in WITHOUT_RESULTS else ((3, ERROR), (0, ""))
    steps = [
        ("remark", "I will run the check first.", None, ""),
        ("run", "sh check.sh", *failed),
        ("edit", "retry.py", None, ""),
        ("run", "sh check.sh", *passed),
        *[("plan", "[x] Add the retry\n[ ] Add the backoff", None, "")] * (name in WITH_PLAN),
    ]
    return [(TURNS[0][0], steps, TURNS[0][1]), (TURNS[1][0], [], TURNS[1][1])]


def everything(journal):
    return [(record.ref, record.text, record.created) for record in journal.iter_records("event")]


def test_every_reader_has_a_fixture():
    logs = {host.name for host in hosts.every(hosts.ALL_NAMES) if host.transcript_folders()}
    assert set(FORMATS) == logs | {name.replace("_", "-") for name in STORES}


@each_format
def test_a_backfill_gives_whole_turns_and_changes_no_file(j, name):
    install(name)
    before = file_contents(Path.home())
    result = j.backfill()
    assert (result.warnings, result.errors) == ([], [])
    assert told(j) == expected(name)
    (conversation,) = j.conversations()
    assert Path(conversation.folder) == Path.cwd()
    assert conversation.title == ("Webhook retries" if name in WITH_TITLE else "Add a retry")
    assert conversation.started < conversation.ended
    assert "MongoDB" not in str(everything(j))
    assert file_contents(Path.home()) == before


@each_format
def test_reading_again_changes_nothing_and_revives_nothing(j, name):
    files = install(name)
    j.backfill()
    j.forget(j.conversations()[0].exchanges[1].ref, purge=True)
    before = everything(j)
    files = install(name, lambda text: text.replace("1790000020000", "1790000020001"))
    touch(files)
    assert j.backfill().projects[0].exchanges == 0
    assert everything(j) == before


@pytest.mark.parametrize("name", ["copilot", "opencode", "pi", "cline", "vscode", "antigravity"])
def test_a_stored_turn_is_forgotten_once_its_prompt_is_edited(j, name):
    install(name)
    j.backfill()

    def edited(text):
        """Change the prompt, and its id as the host would."""
        own = re.sub(r'(What is next\?[^\n]*?"id":")', r"\1new", text) if name == "copilot" else text
        return re.sub(r'"id":"(?=[^"]*","role":"user"[^\]]*What is next)', '"id":"new', own).replace(
            "is next?", "is left?"
        )

    touch(install(name, edited))
    j.backfill()
    assert [turn[0] for turn in told(j)] == ["Add a retry", "What is left?"]


@each_format
@pytest.mark.parametrize("what", ["file", "folder"])
def test_an_import_gives_the_same(j, name, what):
    file = install(name)[0]
    assert j.import_from(file if what == "file" else file.parent).errors == []
    assert told(j) == expected(name)


@each_format
def test_another_projects_conversation_stays_out(db, name, tmp_path):
    install(name)
    (tmp_path / "other").mkdir()
    with Journal(db, folder=tmp_path / "other") as journal:
        journal.backfill()
        assert list(journal.iter_records("event", scope="all")) == []


@each_format
def test_private_text_stays_out(j, name):
    install(name, lambda text: text.replace("Add a retry", "Add a retry <private>for Ada</private>"))
    j.backfill()
    assert told(j)[0][0] == "Add a retry [private]"
    assert "Ada" not in str(everything(j)) + j.conversations()[0].title


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"pi", "cline", "antigravity"}))
def test_what_hooks_stored_is_not_doubled(j, db, name, tmp_path):
    install(name)
    with Journal(tmp_path / "trial.db") as trial:
        trial.backfill()
        host_name, _, own_id = trial.conversations()[0].id.partition(":")
    host = Host(host_name, db, own_id)
    for prompt, answer in TURNS:
        if host_name == "cursor":
            host.reply_to("beforeSubmitPrompt", prompt=prompt)
            host.reply_to("afterAgentResponse", text=answer)
        else:
            host.prompt(prompt, turn_id=f"turn-{len(prompt)}")
            host.stop(answer)
    refs = [turn.ref for turn in j.conversations()[0].exchanges]
    assert j.backfill().projects[0].exchanges == 0
    assert [(request, steps[:4], answer) for request, steps, answer in told(j)] == [
        (request, steps[:4], answer) for request, steps, answer in expected(name)
    ]
    assert [turn.ref for turn in j.conversations()[0].exchanges] == refs


@each_format
def test_it_is_reopened_only_while_its_host_has_it(j, db, name):
    files = install(name)
    j.backfill()
    (conversation,) = j.conversations()

    def continued():
        return command("continue", conversation.id.partition(":")[2], "--print", "--db", db).stdout

    if name in RESUMED_BY:
        words = RESUMED_BY[name].format(conversation.id.partition(":")[2]).split()
        assert shlex.split(continued())[-len(words) :] == words
        for file in files:
            file.unlink()
    assert f"Continue conversation {conversation.ref}" in continued()


@each_format
def test_values_of_other_types_break_nothing(tmp_path, name):
    values = ["null", "7", "-1e400", "[]", "[[7]]", "{}", "true", '""', json.dumps("\0\ud800")]
    scalar = r'(?<=":)(?:"[^"\\\']*"|\d+)(?=[,}])'
    for seed in range(12):
        chance = random.Random(seed)

        def garbled(found, chance=chance):
            return chance.choice(values) if chance.random() < 0.08 else found[0]

        def wrapped(text, chance=chance):
            key = chance.choice(re.findall(r'"\w+":(?=[\[{])', text))
            return re.sub(scalar, garbled, text).replace(key, f'{key}{chance.choice(values)},"was":')

        install(name, wrapped)
        with Journal(":memory:") as journal:
            assert all(str(Path.home()) in error for error in journal.backfill().errors)
