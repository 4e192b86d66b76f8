"""One automatic checkpoint for each of a host's sessions, and the summaries of its compactions."""

from typing import Any

from journal.context import Context
from journal.hooks import smalltalk
from journal.hooks.call import HookCall
from journal.records import captured
from journal.util.refs import fingerprint

_REQUEST = 500
_ANSWER = 1200
_SUMMARY = 20_000
_FILES_KEPT = 50
_FILES_NAMED = 12


def note_request(ctx: Context, call: HookCall, prompt: str) -> None:
    """A go-ahead such as "ok, continue" says nothing of the work, so the request before it stands."""
    if not smalltalk.is_only(prompt):
        state = _state(ctx, call)
        state.update(request=_line(ctx, prompt, _REQUEST), unanswered=True)
        _save(ctx, call, state)


def note_answer(ctx: Context, call: HookCall, answer: str) -> None:
    state = _state(ctx, call)
    if not smalltalk.is_only(prompt := call.prompt()):
        state["request"] = _line(ctx, prompt, _REQUEST)
    if answer.strip():
        state.update(answer=_opening_and_close(ctx, answer), unanswered=False)
    if state.keys() & {"request", "answer", "files"}:
        _save(ctx, call, state)


def note_edits(ctx: Context, call: HookCall, files: list[str]) -> None:
    state = _state(ctx, call)
    state["files"] = list(dict.fromkeys([*files, *state.get("files", ())]))[:_FILES_KEPT]
    _save(ctx, call, state)


def keep_summary(ctx: Context, call: HookCall, summary: str) -> None:
    # Claude Code puts the model's scratch work before the summary proper.
    if "</analysis>" in summary and "<summary>" in (rest := summary.partition("</analysis>")[2]):
        summary = rest.partition("<summary>")[2].strip().removesuffix("</summary>")
    if text := captured.cleaned(ctx, summary, _SUMMARY):
        captured.put(ctx, "summary", f"summary:{fingerprint(text)}", text, {}, call.host.name)


def _state(ctx: Context, call: HookCall) -> dict[str, Any]:
    """What the checkpoint holds. A new one points to this worktree's last one, and has its request until it
    gets its own: a session often opens with nothing but a go-ahead."""
    if record := captured.find(ctx, _name(call)):
        return dict(record.details)
    worktree = ctx.checkout.worktree_id
    for earlier in captured.newest(ctx, "checkpoint", captured.KEPT["checkpoint"]):
        if earlier.details.get("worktree") == worktree:
            request = earlier.details.get("request") or earlier.details.get("earlier_request")
            return {"worktree": worktree, "follows": earlier.ref, "earlier_request": request}
    return {"worktree": worktree}


def _save(ctx: Context, call: HookCall, state: dict[str, Any]) -> None:
    if state.get("request"):
        state.pop("earlier_request", None)
    state["git"] = ctx.checkout.head()
    captured.put(ctx, "checkpoint", _name(call), _text(state), state, call.host.name)


def _text(state: dict[str, Any]) -> str:
    files, git = state.get("files", []), state["git"]
    more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    parts = {
        "Last request": state.get("request"),
        "Last request of the conversation before": state.get("earlier_request"),
        "Answer to the request before" if state.get("unanswered") else "Last answer": state.get("answer"),
        "Files edited": ", ".join(files[:_FILES_NAMED]) + more,
        "Git": " at ".join(filter(None, (git.get("branch"), git.get("commit", "")[:10]))),
        "Checkpoint before": state.get("follows"),
    }
    return "\n".join(f"{label}: {value}" for label, value in parts.items() if value)


def _name(call: HookCall) -> str:
    return f"checkpoint:{call.conversation}"


def _opening_and_close(ctx: Context, answer: str) -> str:
    """A long answer opens with what was done, and closes with what is left."""
    if len(answer) <= _ANSWER:
        return _line(ctx, answer, _ANSWER)
    return _line(ctx, answer, _ANSWER // 2) + " " + _line(ctx, answer, _ANSWER // 2, from_end=True)


def _line(ctx: Context, text: str, limit: int, *, from_end: bool = False) -> str:
    return " ".join(captured.cleaned(ctx, text, limit, from_end=from_end).split())
