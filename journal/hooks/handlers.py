"""What a hook does at each event: first what it tells the model, in a read; then what it stores, in one write.

Each event imports only what it uses, because a host waits for this process on every prompt and tool call.
"""

import re
from collections.abc import Callable

from journal import limits
from journal.context import Context
from journal.hooks import smalltalk
from journal.hooks.call import HookCall
from journal.hosts.events import Edit, Run
from journal.records import captured, outcomes
from journal.util import jsonio

_DIGEST = 6000
_OUTPUT_START = 4000
_OUTPUT_END = 12_000
_REF = r"\b[setfldn]-[0-9a-z]{10}\b"
_WITHOUT_TOOLS = "\n\nThe journal_* tools are not listed here. The `journal` command does the same: see `journal help`."


class Response:
    def __init__(self, ctx: Context, call: HookCall, has_tools: bool) -> None:
        self._ctx = ctx
        self._call = call
        self._footer = "" if has_tools else _WITHOUT_TOOLS
        self._captures = ctx.settings.capture and not ctx.db.read_only
        self._writes: list[Callable[[], None]] = []

    def prepare(self) -> str | None:
        """The text to inject, if any."""
        handlers: dict[str | None, Callable[[], str | None]] = {
            "start": self._start,
            "prompt": self._prompt,
            "tool": self._tool,
            "tool_failed": self._tool,
            "compressing": self._compressing,
            "compacted": self._compacted,
            "stop": self._stop,
        }
        return handlers[self._call.event]()

    def store(self) -> None:
        if self._writes and not self._ctx.db.read_only:
            with self._ctx.db.write():
                for write in self._writes:
                    write()

    def _start(self) -> str:
        with self._ctx.db.read():
            return self._digest(afresh=self._call.payload.text("source") != "resume")

    def _digest(self, afresh: bool) -> str:
        from journal.resume import resume

        ctx, budget = self._ctx, _DIGEST - len(self._footer)
        while True:
            digest = jsonio.encodable(resume(ctx, None, None, budget)) + self._footer
            share = self._call.host.share_of_cap(digest)
            if share <= 1:
                break
            # Some scripts take several of a host's units for each character.
            budget = int(min(budget, len(digest)) / share * 0.95)
            outcomes.discard_unsaved(ctx)
        if ctx.db.exists:
            self._note_shown(re.findall(_REF, digest), afresh=afresh)
        return digest

    def _prompt(self) -> str | None:
        ctx, call, prompt = self._ctx, self._call, self._call.prompt()
        has_topic = not smalltalk.is_only(prompt)
        if has_topic and self._captures and not call.subagent:
            from journal.hooks import checkpoint

            self._writes.append(lambda: checkpoint.note_request(ctx, call, prompt))
        if not ctx.db.exists or not (has_topic or "compressing" in call.host.events.values()):
            return None
        with ctx.db.read():
            shown = captured.shown_in_context(ctx, call.model_context)
            if captured.NEEDS_DIGEST in shown:
                return self._digest(afresh=True)
            if not has_topic:
                return None
            from journal.hooks import reminders

            return self._remind(*reminders.for_prompt(ctx, prompt, set(shown)))

    def _tool(self) -> str | None:
        for event in self._call.host.tool_events(self._call.payload, failed=self._call.event == "tool_failed"):
            if isinstance(event, Run):
                return self._command(event)
            if self._captures:
                self._edit(event)
        return None

    def _edit(self, edit: Edit) -> None:
        from journal.hooks import checkpoint, failures
        from journal.records import captured, citations

        ctx = self._ctx
        paths = citations.cite(ctx, edit.paths).get("files", ())
        if files := [captured.cleaned(ctx, jsonio.encodable(path), limits.NAME, from_end=True) for path in paths]:
            self._writes.append(lambda: checkpoint.note_edits(ctx, self._call, files))
            self._writes.append(lambda: failures.note_edits(ctx, files))

    def _command(self, run: Run) -> str | None:
        from journal.hooks import shell_errors

        if shell_errors.is_read_only_command(run.command[: limits.QUERY], run.output, run.status):
            return None
        is_uncertain = run.status is None or (run.status == 0 and shell_errors.hides_status(run.command))
        if run.status or (is_uncertain and shell_errors.states_an_error(run.output[-_OUTPUT_END:])):
            return self._failure(*run)
        if self._captures and self._ctx.db.exists:
            self._success(run.command)
        return None

    def _success(self, command: str) -> None:
        from journal.hooks import failures

        ctx = self._ctx
        with ctx.db.read():
            if failures.still_open(ctx):
                self._writes.append(lambda: failures.note_success(ctx, failures.brief(ctx, command)))

    def _failure(self, command: str, output: str, status: int | None) -> str | None:
        from journal.hooks import failures, reminders, shell_errors
        from journal.records import captured

        ctx = self._ctx
        telling = captured.cleaned(ctx, output, _OUTPUT_START + _OUTPUT_END, from_end=True)
        if len(output) > _OUTPUT_START + _OUTPUT_END:
            telling = f"{captured.cleaned(ctx, output, _OUTPUT_START)}\n{telling}"
        failure = failures.Failure(failures.brief(ctx, command), shell_errors.diagnostic(telling), status)
        if self._captures:
            self._writes.append(lambda: failures.log(ctx, failure, self._call.host.name))
        if not ctx.db.exists:
            return None
        with ctx.db.read():
            return self._remind(
                *reminders.for_failure(ctx, failure, set(captured.shown_in_context(ctx, self._call.model_context)))
            )

    def _compressing(self) -> None:
        # Gemini sends "auto" before every turn, whether or not it then compresses.
        if self._call.payload.text("trigger") == "manual" and self._ctx.db.exists:
            self._note_shown([captured.NEEDS_DIGEST], afresh=True)

    def _compacted(self) -> None:
        summary = self._call.payload.text("compact_summary")
        if self._captures and summary.strip() and not self._call.subagent:
            from journal.hooks import checkpoint

            self._writes.append(lambda: checkpoint.keep_summary(self._ctx, self._call, summary))

    def _stop(self) -> None:
        if self._captures:
            from journal.hooks import checkpoint

            answer = self._call.host.answer(self._call.payload)
            self._writes.append(lambda: checkpoint.note_answer(self._ctx, self._call, answer))

    def _remind(self, text: str, marks: list[str]) -> str | None:
        if not marks:
            return None
        self._note_shown(marks)
        return text + self._footer

    def _note_shown(self, marks: list[str], *, afresh: bool = False) -> None:
        self._writes.append(lambda: captured.mark_shown(self._ctx, self._call.model_context, marks, afresh=afresh))
