"""The agent toolset. Its listing is sent to every model, so each word of a description counts."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Annotated, Literal

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument
from journal.records import boundaries
from journal.records.details import Via
from journal.records.model import Kind, Scope, SessionStatus, TodoStatus
from journal.records.trust import Result
from journal.text.words import shorten
from journal.tools import results
from journal.tools.arguments import Arg, Time
from journal.tools.tool import Toolset
from journal.util import times

# A request starts a process, so each tool imports what only it needs.
toolset = Toolset()

Tags = Annotated[list[str] | None, Arg(maximum=limits.TAGS)]
Files = Annotated[list[str] | None, Arg("Paths it concerns", max_length=limits.PATH)]
Replaces = Annotated[str | None, Arg("Ref of the one it supersedes")]
Text = Annotated[str, Arg(max_length=limits.TEXT)]


@toolset.tool("read")
def journal_resume(
    ctx: Context,
    *,
    session: str | None = None,
    focus: Annotated[str | None, Arg("Topic to favour", max_length=limits.QUERY)] = None,
    budget: Annotated[int, Arg("Characters (6000)", minimum=1)] = 6000,
    conversation: Annotated[
        str | None, Arg("The conversation to take up, by default the last here", listed=False)
    ] = None,
) -> results.ResumeResult:
    """Call first, unless '# Journal of' is in your context: the goal, checkpoint, todos, decisions, failed
    approaches and lessons."""
    from journal.resume import resume

    if conversation:
        from journal.operations import conversations

        found = conversations.get(ctx, conversation)
        ctx, conversation = ctx if found.project == ctx.project_name else ctx.for_project(found.project), found.id
    return {"text": resume(ctx, session, focus, budget, conversation)}


@toolset.tool("write", idempotent=True, redacts=True)
def journal_session(
    ctx: Context,
    name: str,
    *,
    goal: Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)] = None,
    status: SessionStatus | None = None,
) -> results.SessionResult:
    """Call to start a long task with its goal, switch to one, or close it."""
    from journal.operations import writing

    session, redacted = writing.save_session(ctx, name, goal=goal, status=status)
    result: results.SessionResult = {"ref": session.ref, "name": str(session.name), "status": str(session.status)}
    return results.with_redacted(result, redacted)


@toolset.tool("write", redacts=True)
def journal_log(
    ctx: Context,
    text: Text,
    *,
    type: Annotated[str | None, Arg("decision, failure, checkpoint, milestone, error or note")] = None,
    session: str | None = None,
    tags: Tags = None,
    files: Files = None,
    replaces: Replaces = None,
    author: Annotated[str | None, Arg("Who said or did it", listed=False)] = None,
    at: Annotated[Time, Arg("When it happened: ISO 8601, UTC if no zone", listed=False)] = None,
) -> results.LogResult:
    """Call when you decide something (say why), an approach fails (say why), or a step ends (checkpoint: what
    is done, what is next).

    Without `type`, an event is a note, or has the type of the one that it replaces. A decision that nearly repeats or
    likely contradicts standing ones returns them under `similar`; in one request, the first 20 decisions do.
    """
    from journal.operations import writing

    event, redacted = writing.log(
        ctx, text, event_type=type, session=session, tags=tags, files=files, replaces=replaces, author=author, at=at
    )
    result: results.LogResult = {"ref": event.ref, "session": str(event.session)}
    if event.at > event.updated + times.CLOCK_SLACK:
        result["warning"] = f"'at' is in the future ({times.age(event.at, event.updated)}); a time with no zone is UTC"
    if event.type == "decision":
        from journal.operations import trust
        from journal.tools import replies

        if related := trust.similar_to(ctx, event):
            result["similar"] = replies.similar_records(ctx, related)
    return results.with_redacted(result, redacted)


@toolset.tool("write", redacts=True)
def journal_todo(
    ctx: Context,
    title: Annotated[str | None, Arg(max_length=limits.TEXT)] = None,
    *,
    ref: str | None = None,
    details: Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)] = None,
    status: TodoStatus | None = None,
    priority: Annotated[int | None, Arg("Higher first (50)", minimum=0, maximum=100)] = None,
    after: Annotated[list[str] | None, Arg("Refs of its blockers")] = None,
    until: Annotated[Time, Arg("Not ready before: a date, 3d or someday", blank=True)] = None,
    tags: Tags = None,
    session: str | None = None,
    claim: bool = False,
) -> results.TodoResult:
    """Call to add a todo (title) or change one (ref). claim alone takes the next ready todo.

    `after` and `tags` replace the earlier lists, and an empty `until` clears it. A cancelled todo blocks nothing.
    With `claim`, `session` names the session that claims.
    """
    from journal.operations import todos

    todo, redacted = todos.save_todo(
        ctx,
        title,
        ref=ref,
        details=details,
        status=status,
        priority=priority,
        after=after,
        until=until,
        tags=tags,
        session=session,
        claim=claim,
    )
    result: results.TodoResult = {"ref": todo.ref, "status": todo.status} if todo else {"ref": None, "status": None}
    if todo and not ref and not title:
        result.update({"title": shorten(todo.title, 500), "details": shorten(todo.text, 2000)})
    return results.with_redacted(result, redacted)


@toolset.tool("write", idempotent=True, redacts=True)
def journal_remember(ctx: Context, key: str, text: Text, *, scope: Scope = "project") -> results.RememberResult:
    """Call to keep a small fact under a key, such as the test command. The same key overwrites."""
    from journal.operations import writing

    fact, redacted = writing.remember(ctx, key, text, scope=scope)
    return results.with_redacted(results.RememberResult(ref=fact.ref), redacted)


@toolset.tool("write", idempotent=True, own_transaction=True)
def journal_learn(
    ctx: Context,
    text: Annotated[str, Arg("The advice", max_length=limits.TEXT)],
    when: Annotated[str, Arg("When it applies", max_length=limits.TEXT)],
    *,
    scope: Scope | None = None,
    tags: Tags = None,
    files: Files = None,
    replaces: Replaces = None,
) -> results.LearnResult:
    """Call when you learn advice worth reusing. Replace any returned under similar that it outdates.

    The same lesson again returns the existing one, with `existing`.
    """
    from journal.operations import lessons
    from journal.tools import replies

    learned = lessons.learn(ctx, text, when, scope=scope, tags=tags, files=files, replaces=replaces)
    with ctx.db.read():
        similar = replies.similar_records(ctx, learned.similar)
    result: results.LearnResult = {"ref": learned.record.ref, "scope": learned.record.scope, "similar": similar}
    if learned.existing:
        result["existing"] = True
    if learned.changed_files:
        result["changed_files"] = list(learned.changed_files)
    return results.with_redacted(result, learned.redacted)


@toolset.tool("write", idempotent=True, own_transaction=True)
def journal_rule(
    ctx: Context,
    text: Annotated[str, Arg(max_length=limits.RULE)],
    *,
    commands: Annotated[list[str] | None, Arg("Starts of commands to stop once: git push")] = None,
    paths: Annotated[list[str] | None, Arg("Globs of files whose edit to stop once")] = None,
    requires: Annotated[list[str] | None, Arg("Commands that must pass before those")] = None,
    evidence: Annotated[list[str] | None, Arg("Refs of the user's turns; makes it a proposal")] = None,
    scope: Scope | None = None,
    replaces: Replaces = None,
) -> results.RuleResult:
    """Call when the user gives a standing instruction (always, never), in their words. Not for your own ideas.

    The same words again add `commands` and `paths` to the existing rule, with `existing`. For a guard, `past` says in
    how many of the captured `conversations` it would have `stopped` a call, and how many `exchanges` had one.
    A replacement keeps the old `commands`, `paths` and `requires`, unless it is given others or an empty list. A guard
    is silent once all that it `requires` has passed since the last edit. With `evidence`, or over MCP in words that
    the user did not say in this conversation, the rule gets the `status` proposed, and waits for the user.
    """
    from journal.operations import rules
    from journal.tools.rule_reply import rule_reply

    via: Via = "agent" if ctx.confined else "script"
    added = rules.add(
        ctx,
        text,
        commands=commands,
        paths=paths,
        requires=requires,
        evidence=evidence,
        scope=scope,
        replaces=replaces,
        via=via,
    )
    return rule_reply(ctx, added)


@toolset.tool("write")
def journal_outcome(
    ctx: Context,
    result: Result,
    *,
    refs: Annotated[list[str] | None, Arg("Lessons used (default: those shown since the last outcome)")] = None,
) -> results.OutcomeResult:
    """Call when a task succeeds or fails, so that lessons earn or lose trust."""
    from journal.operations import lessons
    from journal.tools import replies

    return replies.outcome_reply(ctx, lessons.record_outcome(ctx, result, refs or ()))


@toolset.tool("write", idempotent=True, own_transaction=True)
def journal_save(
    ctx: Context,
    name: str,
    text: Annotated[str | None, Arg(max_length=limits.DOCUMENT)] = None,
    *,
    path: Annotated[str | None, Arg("File to save in place of text", max_length=limits.PATH)] = None,
    title: Annotated[str | None, Arg(max_length=limits.TEXT)] = None,
    tags: Tags = None,
) -> results.SaveResult:
    """Call to keep a long text (log, spec, output) out of your context, searchable and read in pages."""
    from journal.operations import writing
    from journal.text import decoding

    if (text is None) == (path is None):
        raise InvalidArgument("journal_save needs either 'text' or 'path'" + (", not both" if text else ""))
    saved = writing.save_document(ctx, name, text or "", path=path, title=title, tags=tags)
    result: results.SaveResult = {"ref": saved.record.ref, "size": saved.record.size}
    if saved.undecodable:
        result["warning"] = decoding.REPLACED
    return results.with_redacted(result, saved.redacted)


@toolset.tool("read")
def journal_search(
    ctx: Context,
    query: Annotated[str | None, Arg(max_length=limits.QUERY, blank=True)] = None,
    *,
    files: Annotated[list[str] | None, Arg("Only records about these paths", max_length=limits.PATH)] = None,
    kinds: list[Kind] | None = None,
    type: Annotated[str | None, Arg("Of events")] = None,
    said_by: Annotated[Literal["user", "agent", "command"] | None, Arg("Any part finds a command")] = None,
    conversation: str | None = None,
    session: str | None = None,
    tags: Tags = None,
    since: Annotated[Time, Arg("ISO date or an age like 3d")] = None,
    until: Time = None,
    scope: Literal["auto", "project", "global", "all"] = "auto",
    history: Annotated[bool, Arg("Include superseded")] = False,
    limit: Annotated[int, Arg(minimum=1, maximum=50)] = 10,
) -> results.SearchResult:
    """Call before retrying or deciding again. Takes a plain question, identifier, path, "exact phrase" or
    pasted error. A hit's `later` turns may overrule it.

    With `files`, `query` may be left out: the records about them then come newest first, written ones before captured.
    `conversation` takes the ref of a conversation or of one of its turns.
    """
    from journal.operations.reading import Selection
    from journal.tools.search_reply import search_reply

    if query is None and not files:
        raise InvalidArgument("journal_search needs 'query' or 'files'")
    selection = Selection(kinds or (), None, type, session, tags, since, until, scope)
    return search_reply(ctx, query or "", selection, limit, history, files or (), said_by, conversation)


@toolset.tool("read")
def journal_read(
    ctx: Context,
    ref: Annotated[str, Arg("Ref, key or name")],
    *,
    offset: Annotated[int, Arg(minimum=0)] = 0,
    length: Annotated[int | None, Arg(minimum=1)] = None,
    steps: Annotated[bool, Arg("Unfold a conversation's")] = False,
    find: Annotated[str | None, Arg("Give only lines holding this", max_length=1000)] = None,
    version: Annotated[int | None, Arg("An earlier version's number", minimum=1, listed=False)] = None,
    scope: Literal["auto", "all"] = "auto",
) -> results.ReadResult:
    """Call for a record, a whole turn or a conversation (c-…) in full. For more text, pass next as offset.

    `length` is 8,000 characters unless it is given, and for an exchange or a conversation as much as fits a reply.
    Over MCP, another project's record needs the `scope` all, unless a search with that scope has given its ref.
    """
    from journal.tools.read_reply import read_reply

    with boundaries.lifted() if scope == "all" or ref in ctx.found_anywhere else nullcontext():
        return read_reply(ctx, ref, offset=offset, length=length, steps=steps, find=find, version=version)


@toolset.tool("read")
def journal_list(
    ctx: Context,
    kind: results.Listed,
    *,
    status: Annotated[str | None, Arg("For todos also ready, blocked, deferred, open")] = None,
    type: Annotated[str | None, Arg("Of events")] = None,
    session: str | None = None,
    tags: Tags = None,
    since: Time = None,
    until: Time = None,
    limit: Annotated[int, Arg(minimum=1, maximum=1000)] = 20,
    cursor: str | None = None,
) -> results.ListResult:
    """Call to browse one kind: todos by priority, others newest first.

    The status `forgotten` lists what was forgotten. Lessons and rules are the active ones unless `status` is given.
    `since` and `until` are as in journal_search.
    """
    from journal.tools import replies

    if kind == "conversation":
        from journal.operations.conversations import Choice

        if status or type or session or tags:
            raise InvalidArgument("conversations can be chosen only by 'since' and 'until'")
        return replies.conversations_reply(ctx, Choice(since, until), limit, cursor)
    selection = replies.list_selection(
        kind, status=status, type=type, session=session, tags=tags, since=since, until=until
    )
    return replies.list_reply(ctx, selection, limit, cursor)


@toolset.tool("erase")
def journal_forget(ctx: Context, ref: str, *, restore: bool = False, purge: bool = False) -> results.ForgetResult:
    """Call to hide a wrong record. restore undoes that; purge erases it for good."""
    from journal.operations import forgetting

    if forgetting.action_of(restore=restore, purge=purge) != "purge":
        return {"ref": forgetting.forget(ctx, ref, restore=restore).ref}
    result: results.ForgetResult = {"ref": ref, "erased": False}

    def note(erased: bool, warnings: list[str]) -> None:
        result["erased"] = erased
        if warnings:
            result["warning"] = ". Also, ".join(warnings)

    result["ref"] = forgetting.purge(ctx, ref, note).ref
    return result
