"""What a hook does for each event: first what it tells the model, in a read; then what it stores, in one write.

Each event imports only what it uses, because a host waits for this process on every prompt and tool call.
"""

import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from journal import limits
from journal.capture import waiting
from journal.context import Context
from journal.conversations import capturing
from journal.errors import Fault
from journal.hooks import storing
from journal.hooks.call import HookCall
from journal.hosts import events
from journal.records import captured
from journal.team import shared
from journal.util import jsonio, refs

if TYPE_CHECKING:
    from journal.records.arrivals import News
    from journal.reminders.guards import Verdict

# What a reply is called in `journal stats`, by its event, unless it is a digest or about an error.
_KINDS = {"prompt": "prompt", "before_tool": "guard", "tool": "file", "subagent_start": "subagent"}
_PROMPTED = "prompted"  # marks a context that has had its first prompt
_CONTINUE = r"[Cc]ontinue conversation (c-\w+)\.?"  # as `journal continue` asks, or a user in an editor
_WITHOUT_TOOLS = "\n\nThe journal_* tools are not listed here. The `journal` command does the same: see `journal help`."


class Response:
    """The answer to one call of a hook."""

    def __init__(self, ctx: Context, call: HookCall, has_tools: bool) -> None:
        self._ctx = ctx
        self._call = call
        self._footer = "" if has_tools else _WITHOUT_TOOLS
        self._mode: capturing.Mode = "on"  # until it is read. A delivery that waits is checked when it is stored
        self._is_reachable = False
        self._is_delivered = False
        # What the reply puts in the model's context, and whether that context is a new one.
        self._marks: list[str] = []
        self._is_afresh = False
        self._is_syncing = False
        self._said = ""
        self._error: tuple[str, list[str]] | None = None  # the key of the error that it is about, and the refs given
        self._verdict: Verdict | None = None

    def prepare(self) -> str | None:
        """Return the text to inject, if any. Before a tool call, it is the reason to stop the call."""
        if self._call.event in ("start", "prompt", "stop") and not self._ctx.db.read_only:
            with suppress(OSError):
                storing.note_switch(self._ctx, self._call.conversation)
        with self._ctx.db.read():
            self._mode, self._is_reachable = capturing.mode(self._ctx), True
        if self._call.event == "start":
            waiting.take_all(self._ctx, wait_seconds=0, seconds=0)
            from journal.sync import background

            self._is_syncing = background.at_start(self._ctx)
        text = self._answer()
        self._said = text or ""
        return text

    def notices(self) -> list[str]:
        """Return what the user is to be told."""
        ctx, event = self._ctx, self._call.event
        is_for_user = event in ("start", "prompt", "stop") and not self._call.subagent
        if self._mode == "off" or not (is_for_user or self._said or self._verdict):
            return []
        from journal.reminders import visible

        if self._verdict:
            return visible.of_guards(self._verdict.stopped_by, self._verdict.overridden)
        with ctx.db.read():
            lines = visible.of_reminder(ctx, self._kind, self._said) if self._said else []
            lines += visible.of_new_rules(ctx) if is_for_user else []
        if not is_for_user or event == "stop":
            return lines
        from journal.reminders import notices

        return notices.for_user(ctx) + lines

    @property
    def _kind(self) -> str:
        return "error" if self._error else "digest" if self._is_afresh else _KINDS.get(str(self._call.event), "digest")

    def _logged(self) -> tuple[str, int, str | None, list[str]] | None:
        """Return what the log of reminders is to have of this call."""
        if self._verdict and (silent := self._verdict.overridden or self._verdict.kept):
            return "overridden" if self._verdict.overridden else "kept", 0, None, [rule.ref for rule in silent]
        if self._error:
            return "error", len(self._said), *self._error
        named = [] if self._kind == "digest" else list(dict.fromkeys(re.findall(refs.IN_TEXT, self._said)))
        return (self._kind, len(self._said), None, named) if self._said else None

    def _answer(self) -> str | None:
        if self._mode == "off":
            return None
        # A busy journal is copied only for a start or a prompt. Rules go by the files themselves.
        follow = shared.follow if self._call.event in ("start", "prompt") else shared.try_to_follow
        is_behind = follow(self._ctx) is None
        if self._call.event == "start":
            return self._start()
        if not self._ctx.db.exists:
            return None
        if self._call.event == "compressing":
            # No event follows, so the digest has to wait for the next prompt.
            self._marks, self._is_afresh = [captured.NEEDS_DIGEST], True
        with self._ctx.db.read():
            if self._call.event == "subagent_start":
                return self._digest(is_own=False)
            if self._call.event == "before_tool":
                return self._guard()
            if is_behind:  # a reminder might quote another worktree's records
                return None
            for event in self._call.events:
                if isinstance(event, events.Prompt):
                    return self._prompt(event.text)
                if isinstance(event, events.Run) and (reminder := self._run(event)):
                    return reminder
            return self._touch() if self._call.event == "tool" else None

    def store(self) -> None:
        """Store what happened, and what the model was shown."""
        ctx = self._ctx
        if self._is_afresh:
            from journal.reminders import guard_stops

            guard_stops.forget(ctx.db.path, self._call.model_context)
        if ctx.db.read_only:
            return
        if self._call.event == "prompt" and not (ctx.settings.capture and self._mode == "on"):
            from journal.capture import cleaning
            from journal.capture.opt_outs import OptOuts

            # Capture may be on again by the time that the agent repeats what was private.
            cleaning.learn(OptOuts(ctx, self._call.conversation), self._call.events)
        self._deliver()
        if not self._is_reachable:
            return
        if self._call.event == "start" and ctx.settings.capture and self._mode == "on" and ctx.db.exists:
            from journal.backfill import following

            following.catch_up(ctx)
        if self._call.event in ("stop", "end"):
            from journal.sync import background

            background.after_turn(ctx, is_last=self._call.event == "end")

    def _deliver(self) -> None:
        ctx, call = self._ctx, self._call
        delivery, happened = storing.of_call(ctx, call, self._mode)
        if self._is_delivered:
            delivery, happened = delivery._replace(moment="", own_calls=()), []
        if ((reply := self._logged()) or self._marks or self._is_afresh) and ctx.db.exists:
            delivery = delivery._replace(
                context=call.model_context, marks=tuple(self._marks), is_afresh=self._is_afresh, reply=reply
            )
        if delivery.moment or delivery.own_calls or delivery.context:
            self._is_delivered = True
            storing.store(ctx, delivery, happened, self._mode, is_reachable=self._is_reachable)

    def _start(self) -> str | None:
        ctx, call, source = self._ctx, self._call, self._call.payload.text("source")
        if source == "compact":
            # The turn is not over, but what the user said in it belongs in the digest.
            with suppress(Fault):
                self.store()
        with ctx.db.read():
            seen = captured.last_shown(ctx, call.model_context) if source == "resume" else None
            since = seen and max(seen, capturing.progress(ctx, call.conversation).at)
            self._is_afresh = source != "resume"
            if self._is_syncing:
                from journal.records import arrivals

                self._marks.append(arrivals.mark(ctx))
            news = self._news(self._shown()) if since and self._is_syncing else None
            return self._digest(since, news, is_own=source in ("compact", "resume"))

    def _news(self, shown: list[str]) -> "News | None":
        """Return what syncs have brought since the context was last told, if anything."""
        if captured.last_arrival(shown) is None or self._ctx.db.read_only:
            return None
        from journal.records import arrivals

        news = arrivals.news(self._ctx, shown, told=self._marks)
        self._marks += news.marks
        return news if news.records or news.conversations or not news.is_whole else None

    def _digest(
        self, since: int | None = None, news: "News | None" = None, *, is_own: bool, ending: str = ""
    ) -> str | None:
        """Return the digest, or only what has changed after `since` and what is `news`. `ending` follows it."""
        from journal import resume

        ctx, call = self._ctx, self._call

        share_of_cap = partial(self._share_of_cap, ending=ending)
        own, budget = call.conversation if is_own else None, limits.DIGEST - len(ending + self._footer)
        if call.event == "subagent_start":
            page = resume.for_subagent(ctx, budget, share_of_cap)
        else:
            is_new = call.event == "start" and call.payload.text("source") not in ("clear", "compact", "resume")
            page = resume.for_hook(ctx, own, since, budget, share_of_cap, news, is_new=is_new)
        return self._say(jsonio.encodable(page.text) + ending, ["digest", *page.marks]) if page else None

    def _share_of_cap(self, text: str, ending: str) -> float:
        return self._call.host.share_of_cap(jsonio.encodable(text) + ending + self._footer)

    def _sequel(self, prompt: str, ending: str) -> str | None:
        """Return the full account of the last conversation, if this first prompt after a short start carries it on."""
        from journal import resume

        self._marks.append(_PROMPTED)
        budget = limits.DIGEST - len(ending + self._footer)
        page = resume.for_sequel(self._ctx, prompt, budget, partial(self._share_of_cap, ending=ending))
        if page is None:
            return None
        is_repeated = set(self._marks) <= {_PROMPTED, *page.marks}
        return self._say(jsonio.encodable(page.text) + ending * (not is_repeated), page.marks)

    def _prompt(self, prompt: str) -> str | None:
        if captured.NEEDS_DIGEST in (shown := self._shown()):
            self._is_afresh = True
            return self._digest(is_own=True)
        if named := re.fullmatch(_CONTINUE, prompt):
            from journal import resume

            budget, share_of_cap = limits.DIGEST - len(self._footer), partial(self._share_of_cap, ending="")
            if page := resume.for_conversation(self._ctx, named[1], budget, share_of_cap):
                return self._say(jsonio.encodable(page.text), [_PROMPTED, *page.marks])
        from journal.text import filler

        reminder = None
        if len(prompt) > limits.QUERY or filler.has_subject(prompt):
            from journal.reminders import prompts

            reminder = prompts.reminder(self._ctx, prompt, self._call.conversation, shown)
        said = self._say(*reminder) if reminder else None
        ending = f"\n\n{reminder.text}" if reminder else ""
        if captured.SHORT_START in shown and _PROMPTED not in shown and (account := self._sequel(prompt, ending)):
            return account
        if news := self._news(shown):
            return self._digest(news=news, is_own=True, ending=ending) or said
        return said

    def _run(self, run: events.Run) -> str | None:
        from journal.shell import errors as shell_errors

        if shell_errors.outcome(run.command, run.output, run.status).passed is not False:
            return None
        from journal.capture import cleaning
        from journal.capture.opt_outs import OptOuts
        from journal.reminders import errors

        ran = cleaning.ran(OptOuts(self._ctx, self._call.conversation), run)
        found = errors.reminder(self._ctx, ran.job, ran.error, self._call.conversation, self._shown())
        if found is None:
            return None
        self._error = found.error, found.refs
        return self._say(*found.reminder)

    def _guard(self) -> str | None:
        from journal.reminders import guards

        use = self._call.tool_use
        self._verdict = guards.judge(self._ctx, use.line, use.changes(self._ctx.checkout), self._call.model_context)
        return self._verdict.reason

    def _touch(self) -> str | None:
        use, written = self._call.tool_use, [own.ref for own in self._call.own_calls if own.ref]
        may_matter = use.may_matter_in(self._ctx.db, has_run=True)
        if not (may_matter or written):
            return None
        from journal.reminders import files

        # The model need not be told what it has just written itself.
        self._marks += map(files.mark, written)
        reminder = files.reminder(self._ctx, use.touched, self._shown() + self._marks) if may_matter else None
        return self._say(*reminder) if reminder else None

    def _shown(self) -> list[str]:
        return captured.shown_in_context(self._ctx, self._call.model_context)

    def _say(self, text: str, marks: list[str]) -> str:
        self._marks += marks
        return text + self._footer
