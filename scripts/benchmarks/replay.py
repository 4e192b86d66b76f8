"""Replays a project's transcripts through the hook entry point, in time order, as their hosts would have.

    with Replay(transcripts_folder, scratch_folder) as replay:
        for event in replay:
            ...  # event.conversation, event.step, event.reply

Each folder in which a conversation started becomes a worktree of one scratch repository, in every path of the
transcripts too. It holds a placeholder for each file that is ever edited, and is on the branch that the transcript
names. An edit changes the placeholder. A `git commit` in the transcript, and the end of a conversation, commit what has
changed. No command of a transcript is run, so commit ids differ, and changes made by shell commands are missing.
A working folder outside the worktrees becomes the scratch home. Gemini's transcripts are not read.

Only the events and tools that `journal setup` registers are sent. Inside the `with` block, the process has a scratch
home folder and `time.time_ns` gives the time of the latest step.
"""

import heapq
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import common  # noqa: F401
import transcripts

from journal.__main__ import main

# What a matcher is compared with: the first of these that the event has.
_MATCHED_FIELDS = ("tool_name", "source", "trigger", "agent_type")


class Event(NamedTuple):
    conversation: transcripts.Conversation
    step: transcripts.Step
    worktree: Path | None
    sent: bool
    reply: dict | None

    @property
    def context(self):
        """The text that the hook gave the model."""
        return (self.reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "")


def run_journal(arguments, stdin=""):
    """Runs the `journal` command in this process, and returns what it printed."""
    saved = os.dup(1)
    sys.stdout.flush()
    with (
        tempfile.TemporaryFile() as printed,
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
    ):
        os.dup2(printed.fileno(), 1)
        try:
            status = main(arguments)
        finally:
            sys.stdout.flush()
            os.dup2(saved, 1)
            os.close(saved)
        printed.seek(0)
        output = printed.read().decode()
    if status:
        raise SystemExit(f"journal {' '.join(arguments)} exited with {status}\n{output}")
    return output


class Replay:
    def __init__(self, folder, scratch, *, with_transcript=True):
        self.scratch = Path(scratch).resolve()
        self.home = self.scratch / "home"
        self.database = self.scratch / "journal.db"
        self._with_transcript = with_transcript
        files = transcripts.files_in(folder)
        self._worktrees = _scratch_worktrees(filter(None, map(transcripts.starting_folder, files)), self.scratch)
        self.checkout = next(iter(self._worktrees.values()))
        self.conversations = [found for found in map(self._read, files) if found.steps]
        self.now = min(conversation.steps[0].at for conversation in self.conversations)
        self._branches, self._written, self._matchers = {}, {}, {}
        self._changed = set()

    def __enter__(self):
        self.home.mkdir(parents=True)
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"}
        with ExitStack() as stack:
            stack.enter_context(mock.patch.dict(os.environ, environment, clear=True))
            stack.enter_context(mock.patch.object(time, "time_ns", lambda: self.now))
            self._make_repository()
            stack.enter_context(chdir(self.checkout))
            self._patches = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._patches.close()

    def __iter__(self):
        """Takes every step, and yields it as an Event, whether or not a hook is registered for it."""
        for conversation, step in self.in_time_order():
            self.now = max(step.at, self.now + 10**6)  # no two hooks run in the same instant
            worktree = self.worktree_of(step.cwd)
            if worktree:
                self._act(step, worktree)
            sent = self._is_registered(conversation.host, step)
            yield Event(conversation, step, worktree, sent, self._send(conversation, step) if sent else None)
            if worktree and step is conversation.steps[-1]:
                self._commit(worktree, "Save the remaining changes")

    def in_time_order(self):
        """Returns each conversation and step, without taking it."""
        streams = ([(conversation, step) for step in conversation.steps] for conversation in self.conversations)
        return heapq.merge(*streams, key=lambda pair: pair[1].at)

    def hook_errors(self):
        """Returns the latest errors of hooks, which exit with 0 whatever happens."""
        log = Path(f"{self.database}-hooks.log")
        return log.read_text("utf-8").splitlines() if log.exists() else []

    def worktree_of(self, path):
        return next(
            (tree for tree in self._worktrees.values() if Path(os.path.normpath(path)).is_relative_to(tree)), None
        )

    def edited_files(self, step):
        """Returns the files of the project that a step edited, relative to their worktree."""
        paths = ((path, self.worktree_of(path)) for path in transcripts.edited_files(step))
        return [os.path.relpath(path, tree) for path, tree in paths if tree]

    def _read(self, path):
        # As they stand in JSON, and the longest first, since one worktree may lie in another.
        places = {json.dumps(folder)[1:-1]: str(tree) for folder, tree in self._worktrees.items()}
        pattern = re.compile(f"(?:{'|'.join(map(re.escape, sorted(places, key=len, reverse=True)))})(?![\\w-])")
        lines = [pattern.sub(lambda found: places[found[0]], line) for line in transcripts.lines_of(path)]
        return transcripts.read(path.name.removesuffix(".gz"), lines)

    def _git(self, folder, *arguments, check=True):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{self.now // 10**9} +0000")
        command = ["git", "-C", folder, *identity, *arguments]
        return subprocess.run(command, env=os.environ | dates, capture_output=True, check=check).returncode == 0

    def _make_repository(self):
        self.checkout.mkdir(parents=True)
        for name in {name for _, step in self.in_time_order() for name in self.edited_files(step)}:
            self._change(self.checkout / name)
        self._git(self.checkout, "init", "--initial-branch=main")
        self._git(self.checkout, "add", "--all")
        self._git(self.checkout, "commit", "--allow-empty", "--message=Start")
        for tree in list(self._worktrees.values())[1:]:
            self._git(self.checkout, "worktree", "add", "--detach", tree)

    def _change(self, path, text=""):
        """Appends to a file, at the replay's time."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
        os.utime(path, ns=(self.now, self.now))

    def _act(self, step, worktree):
        """Does to the repository what the step did to the real one."""
        if step.branch and self._branches.get(worktree) != step.branch:
            self._branches[worktree] = step.branch
            self._switch(worktree, step.branch)
        for path in transcripts.edited_files(step):
            if tree := self.worktree_of(path):
                self._change(path, f"{self.now}\n")
                self._changed.add(tree)
        if step.name == "PostToolUse" and re.search(r"\bgit (-C \S+ )?commit\b", transcripts.command_run(step)):
            response = step.fields["tool_response"]
            output = response.get("stdout", "") if isinstance(response, dict) else response
            subject = re.search(r"(?m)^\[.+ [0-9a-f]{7,}\] (.+)", output)
            self._commit(worktree, subject[1] if subject else "Save the changes")

    def _switch(self, worktree, branch):
        if branch == "HEAD":
            self._git(worktree, "switch", "--detach")
        elif not self._git(worktree, "switch", f"--create={branch}", check=False):
            self._commit(worktree, "Save the changes")
            self._git(worktree, "switch", "--force", "--ignore-other-worktrees", "--", branch)

    def _commit(self, worktree, subject):
        if worktree in self._changed:
            self._changed.remove(worktree)
            self._git(worktree, "add", "--all")
            self._git(worktree, "commit", "--allow-empty", f"--message={subject}")

    def _is_registered(self, host, step):
        if host not in self._matchers:
            self._matchers[host] = _registered_matchers(host)
        value = next((step.fields[key] for key in _MATCHED_FIELDS if key in step.fields), "")
        matchers = self._matchers[host].get(step.name, ())
        return any(matcher in ("", "*") or re.fullmatch(matcher, value) for matcher in matchers)

    def _send(self, conversation, step):
        opened = self.worktree_of(conversation.steps[0].cwd)
        cwd = Path(step.cwd) if self.worktree_of(step.cwd) else self.home
        cwd.mkdir(parents=True, exist_ok=True)
        event = {"hook_event_name": step.name, "session_id": conversation.id, "cwd": str(cwd), **step.fields}
        if self._with_transcript:
            event |= self._transcript_fields(conversation, step)
        variables = {"CLAUDE_PROJECT_DIR": str(opened), "CLAUDE_CODE_SESSION_ID": conversation.id}
        with mock.patch.dict(os.environ, variables if conversation.host == "claude" else {}), chdir(cwd):
            printed = run_journal(["hook", conversation.host, "--db", str(self.database)], json.dumps(event))
        return json.loads(printed) if printed else None

    def _transcript_fields(self, conversation, step):
        """Writes the lines that the host has written by this step, and returns the fields that name the file."""
        folder = ".claude/projects/project" if conversation.host == "claude" else ".codex/sessions"
        path = self.home / folder / conversation.name
        written = self._written.get(conversation, 0)
        if step.written > written:
            self._change(path, "".join(conversation.lines[written : step.written]))
            self._written[conversation] = step.written
        if not conversation.is_subagent:
            return {"transcript_path": str(path)}
        parents = (other for other in self._written if other.id == conversation.id and not other.is_subagent)
        fields = {"transcript_path": next((str(path.with_name(parent.name)) for parent in parents), None)}
        return fields | ({"agent_transcript_path": str(path)} if step.name == "SubagentStop" else {})


def _scratch_worktrees(starting_folders, scratch):
    """Maps each starting folder to a scratch one, apart from those that are plain subfolders of another."""
    worktrees = {}
    for folder in sorted(set(starting_folders)):
        below = [folder.removeprefix(known) for known in worktrees if folder.startswith(f"{known}/")]
        if all("worktree" in rest for rest in below):
            tree = scratch / Path(folder).name
            is_taken = tree in worktrees.values() or tree.name == "home"
            worktrees[folder] = tree.with_name(f"{tree.name}-{len(worktrees)}") if is_taken else tree
    return worktrees


def _registered_matchers(host):
    """Returns the matchers that setup would write, by event."""
    files = json.loads(run_journal(["setup", host, "--print", "--json"]))["files"]
    configs = [json.loads(file["snippet"]) for file in files if file["path"].endswith(".json")]
    (hooks,) = (config["hooks"] for config in configs if "hooks" in config)
    return {event: [group.get("matcher", "") for group in groups] for event, groups in hooks.items()}
