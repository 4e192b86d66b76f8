"""The Python API."""

import builtins
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, Concatenate, Literal, ParamSpec, Self, TypeVar, cast, get_args

from journal import limits, request, tools
from journal.compat import notes
from journal.context import Context
from journal.doctor import Diagnosis, diagnose
from journal.errors import Conflict, InvalidArgument, short_repr
from journal.operations import (
    attention,
    backfilling,
    conversations,
    exporting,
    forgetting,
    importing,
    projects,
    proposals,
    public_records,
    reflecting,
    review,
    rules,
    sharing,
    syncing,
)
from journal.operations.backfilling import BackfillResult
from journal.operations.conversations import Conversation
from journal.operations.exporting import SavedFile
from journal.operations.forgetting import Criteria, Forgotten
from journal.operations.importing import ImportResult
from journal.operations.opening import open_context
from journal.operations.projects import Project
from journal.operations.proposals import Proposal
from journal.operations.public_records import Record
from journal.operations.reading import View
from journal.operations.recap import Recap, recap
from journal.operations.reflecting import Reflection
from journal.operations.review import ReviewItem
from journal.operations.sharing import SharedFile, SharedFolder
from journal.operations.syncing import SyncPlan, SyncResult
from journal.records.model import Kind, Scope
from journal.sync import status as sync_status
from journal.sync.status import SyncStatus
from journal.team import shared
from journal.tools import agent, replies
from journal.tools.arguments import Arg, ArgumentPolicy, Parameter, Time
from journal.tools.results import RuleResult, WhyResult
from journal.tools.rule_reply import rule_reply
from journal.tools.why_reply import why_reply

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _method(
    function: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate["_Caller", _Arguments], _Result]:
    """Return a tool as a method with the tool's own signature, so that the two cannot drift apart."""

    @wraps(function)
    def method(caller: "_Caller", /, *values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        given = dict(zip(positional, values, strict=False))
        if len(values) > len(positional) or not given.keys().isdisjoint(named):
            once = ", ".join(positional) or "nothing"
            raise InvalidArgument(f"{function.__name__} takes by position only, and once: {once}")
        result: _Result = caller._call(function.__name__, given | named)
        return result

    positional = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    return method


def _checking(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a function so that it gets its arguments as a tool would: checked, with times and paths as text."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        try:
            bound = signature.bind(*values, **named)
        except TypeError as error:
            raise InvalidArgument(f"{function.__qualname__}: {error}") from None
        for name, value in bound.arguments.items():
            declared = signature.parameters[name]
            if declared.kind is declared.VAR_POSITIONAL:
                bound.arguments[name] = [_converted(declared, each) for each in value]
            elif declared.annotation is not declared.empty:
                bound.arguments[name] = _converted(declared, value)
        return function(*bound.args, **bound.kwargs)

    return checked


def _converted(declared: inspect.Parameter, value: object) -> object:
    name, annotation = declared.name, declared.annotation
    if value is None and declared.default is not declared.empty:
        return declared.default
    if os.PathLike[str] in get_args(annotation):
        if not isinstance(path := os.fspath(value) if isinstance(value, os.PathLike) else value, str):
            raise InvalidArgument(f"'{name}' must be a path, not {short_repr(value)}")
        return path
    if annotation in (Mapping[str, Any], Mapping[str, Any] | None):
        return value  # a request, or a tool's arguments
    annotation = list[str] if annotation in (Sequence[str], Sequence[str] | None) else annotation
    arg = Arg(minimum=1 if name == "limit" else None, max_length=limits.TEXT, blank=True)
    converted = Parameter(name, Annotated[annotation, arg], True, None, ArgumentPolicy()).convert(value)
    if converted is None:
        raise InvalidArgument(f"'{name}' is empty")
    return converted


def _writing(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a method as `_checking` does, and so that its failure spoils the open transaction."""
    checked = _checking(method)

    @wraps(method)
    def noting(*values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        with cast(_Caller, values[0])._noting_failure():
            return checked(*values, **named)

    return noting


run = _checking(request.run)


class _Failure:
    """The error of the first write that failed in the open transaction."""

    error: BaseException | None = None


class _Caller:
    _ctx: Context

    def _call(self, name: str, args: Mapping[str, Any]) -> Any:
        tool = tools.find(name)
        if tool.effect == "read" or not self._ctx.db.writing:
            return tool.call(self._ctx, args)
        with self._noting_failure():
            return tool.call(self._ctx, args)

    def _entered(self) -> Context:
        """Return the context, with its shared records as this worktree's files have them."""
        shared.follow(self._ctx)
        return self._ctx

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """Keep an open transaction from committing the part of a write that was done before it failed."""
        try:
            yield
        except BaseException as error:
            if self._ctx.db.writing:
                failure = self._ctx.db.state(_Failure)
                failure.error = failure.error or error
            raise


class Notes(_Caller):
    """`Journal.notes`: the tools of the notes toolset."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    add = _method(notes.add_note)
    search = _method(notes.search_notes)
    delete = _method(notes.delete_note)


class Journal(_Caller):
    """A journal file, safe to share between threads. Each call commits, unless it is in a `transaction`.

    `path` defaults to JOURNAL_DB, else the user's data folder. `project` defaults to JOURNAL_PROJECT, else the
    project of `folder` (the working directory). `clock` and `seed` make a ":memory:" journal repeatable.
    """

    @_checking
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        folder: str | os.PathLike[str] | None = None,
        read_only: bool = False,
        clock: Time = None,
        seed: int | None = None,
    ) -> None:
        self._ctx = open_context(path, project=project, folder=folder, read_only=read_only, clock=clock, seed=seed)
        self.notes = Notes(self._ctx)

    @_checking
    def call(self, tool: str, args: Mapping[str, Any] | None = None) -> Any:
        """Call any tool of any toolset."""
        if args is not None and not isinstance(args, Mapping):
            raise InvalidArgument(f"a tool's arguments must be a mapping, not {short_repr(args)}")
        return self._call(tool, args or {})

    resume = _method(agent.journal_resume)
    session = _method(agent.journal_session)
    log = _method(agent.journal_log)
    todo = _method(agent.journal_todo)
    remember = _method(agent.journal_remember)
    learn = _method(agent.journal_learn)
    rule = _method(agent.journal_rule)
    outcome = _method(agent.journal_outcome)
    save = _method(agent.journal_save)
    search = _method(agent.journal_search)
    read = _method(agent.journal_read)
    list = _method(agent.journal_list)
    forget = _method(agent.journal_forget)

    @_writing
    def propose_rule(
        self,
        text: str,
        *,
        commands: Sequence[str] | None = None,
        paths: Sequence[str] | None = None,
        requires: Sequence[str] | None = None,
        evidence: Sequence[str] | None = None,
        scope: Scope | None = None,
        replaces: str | None = None,
    ) -> RuleResult:
        """Propose a rule, which does nothing until it is accepted. `forget` declines it for good."""
        guard = {"commands": commands, "paths": paths, "requires": requires, "evidence": evidence}
        values, _ = tools.find("journal_rule").bind({"text": text, **guard, "scope": scope, "replaces": replaces})
        return rule_reply(self._ctx, rules.add(self._ctx, **values, via="script", is_proposal=True))

    @_checking
    def reflect(self, *, all: bool = False) -> Reflection:
        """Return, for an agent, what the user has said since the last reflection, and how to propose rules from it."""
        return reflecting.reflect(self._entered(), again=all)

    @_checking
    def proposals(self) -> builtins.list[Proposal]:
        """Return the proposals that wait, oldest first, with their quotes and what their guards would have done."""
        return proposals.described(self._entered())

    @_writing
    def accept_rules(self, *refs: str) -> None:
        """Make proposals the user's own rules."""
        rules.accept(self._ctx, refs, "script")

    @_checking
    def get(self, ref: str, *, forgotten: bool = False) -> Record:
        """Return the whole record that has this ref, start of a ref, key or name. `forgotten` finds those too."""
        return public_records.get(self._entered(), ref, forgotten=forgotten)

    @_checking
    def iter_records(
        self,
        kind: Kind,
        *,
        status: str | None = None,
        type: str | None = None,
        session: str | None = None,
        tags: Sequence[str] | None = None,
        since: Time = None,
        until: Time = None,
        scope: Literal["auto", "project", "global", "all"] = "auto",
    ) -> Iterator[Record]:
        """Return an iterator over every record of a kind, whole: todos by priority, others newest first."""
        given = {"kind": kind, "status": status, "type": type, "session": session, "tags": tags}
        listed, _ = tools.find("journal_list").bind(given | {"since": since, "until": until})
        selection = replies.list_selection(**listed)._replace(scope=scope)
        return public_records.iterate(self._entered(), selection)

    @_checking
    def conversations(
        self,
        *,
        since: Time = None,
        until: Time = None,
        branch: str | None = None,
        host: str | None = None,
        scope: Literal["auto", "all"] = "auto",
        limit: int | None = None,
    ) -> builtins.list[Conversation]:
        """Return the conversations, the last to have ended first."""
        chosen = conversations.Choice(since=since, until=until, branch=branch, host=host, scope=scope)
        return conversations.listed(self._ctx, chosen, limit)[0]

    @_checking
    def conversation(self, ref: str) -> Conversation:
        """Return the conversation that has this ref or id, or that holds this exchange."""
        return conversations.get(self._ctx, ref)

    @_checking
    def why(self, target: str | os.PathLike[str], *, limit: int = 5) -> WhyResult:
        """Return up to `limit` each of the records, exchanges and commits behind PATH, PATH:LINE or a commit."""
        return why_reply(self._entered(), os.fspath(target), limit)

    @_writing
    def share(self, *refs: str) -> builtins.list[SharedFile]:
        """Write these records into the repository's .journal folder, for the team. Nothing is committed."""
        return sharing.share(self._ctx, refs)

    @_checking
    def shared(self) -> SharedFolder:
        """Return the records that are shared in this worktree, and the files that had to be skipped."""
        return sharing.contents(self._entered())

    @_writing
    def accept_shared(self) -> builtins.list[SharedFile]:
        """Let this repository's shared rules, present and future, instruct and guard. Return those that now do."""
        return [SharedFile(one.ref, str(one.shared_file)) for one in sharing.choose(self._ctx, is_accepted=True)]

    @_writing
    def decline_shared(self) -> None:
        """Withdraw the acceptance of this repository's shared rules, or stop being asked for it."""
        sharing.choose(self._ctx, is_accepted=False)

    @_checking
    def recap(
        self, *, since: Time = None, until: Time = None, branch: str | None = None, session: str | None = None
    ) -> Recap:
        """Return what was asked, done, decided and left in a period, on a branch or in a session."""
        return recap(self._entered(), since, until, branch, session)

    @_checking
    def review(self) -> builtins.list[ReviewItem]:
        """Return what needs a person's eye in this project, each with the commands that settle it."""
        return review.review(self._entered(), self._view())

    @_writing
    def dismiss(self, ref: str, *, check: str | None = None, keep_checks: bool = False, undo: bool = False) -> None:
        """Wave aside one failing check of an exchange, or else all that it left open. `undo` brings it back."""
        attention.dismiss(self._ctx, ref, check, keep_checks=keep_checks, undo=undo)

    def _view(self) -> View:
        return View(options=[f"--db={self._ctx.db.path}", f"--project={projects.current_name(self._ctx)}"])

    @_writing
    def keep(self, *refs: str) -> None:
        """Confirm that records still hold as they are, and that they don't contradict one another."""
        review.keep(self._ctx, refs)

    @_writing
    def forget_many(self, *refs: str, restore: bool = False, purge: bool = False) -> Forgotten:
        """Hide, restore or purge several records. If one of them can't be found, none is changed."""
        action = forgetting.action_of(restore=restore, purge=purge)
        return forgetting.by_refs(self._entered(), refs, action)

    @_writing
    def forget_matching(
        self,
        *,
        conversation: str | None = None,
        session: str | None = None,
        kind: Kind | None = None,
        type: str | None = None,
        tags: Sequence[str] | None = None,
        since: Time = None,
        until: Time = None,
        captured: bool = False,
        restore: bool = False,
        purge: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Hide, restore or purge the records made in this project that pass every filter given."""
        criteria = Criteria(conversation, session, kind, type, tags, since, until, captured)
        action = forgetting.action_of(restore=restore, purge=purge)
        return forgetting.by_criteria(self._entered(), criteria, action, dry_run=dry_run)

    @_writing
    def delete_project(self, name: str, *, dry_run: bool = False) -> Forgotten:
        """Erase a project's records for good, and take it off the list of projects."""
        return forgetting.delete_project(self._ctx, name, dry_run=dry_run)

    @_checking
    def projects(self) -> builtins.list[Project]:
        """Return every project in the file, by name."""
        return projects.list_projects(self._ctx)

    @_writing
    def join_project(self, name: str) -> None:
        """Make this folder one of the named project's, and move there what was written in it so far."""
        projects.join(self._ctx, name)

    @_writing
    def merge_projects(self, source: str, target: str) -> None:
        """Move the records, folders and URLs of one project into another, and remove the first."""
        projects.merge(self._ctx, source, target)

    @_writing
    def rename_project(self, old: str, new: str) -> None:
        """Give a project another name."""
        projects.rename(self._ctx, old, new)

    @_writing
    def off(self, *, capture: bool = False) -> None:
        """Stop hooks from capturing and injecting in this project, or with `capture` from capturing alone."""
        projects.set_mode(self._ctx, "inject" if capture else "off")

    @_writing
    def on(self) -> None:
        """Let hooks capture and inject in this project again."""
        projects.set_mode(self._ctx, "on")

    @_checking
    def export(self, path: str | os.PathLike[str], *, project: str | None = None, written: bool = False) -> SavedFile:
        """Write everything, or the project named, to a file as JSON Lines. `written` leaves out captured records."""
        return exporting.export_to(self._ctx, os.fspath(path), project, written=written)

    @_writing
    def import_from(self, path: str | os.PathLike[str], *, dry_run: bool = False) -> ImportResult:
        """Take in an export, transcripts or another tool's store. What could not be taken is in `errors`."""
        return importing.import_from(self._ctx, os.fspath(path), dry_run=dry_run)

    @_writing
    def backfill(
        self, *, all: bool = False, from_folder: str | os.PathLike[str] | None = None, dry_run: bool = False
    ) -> BackfillResult:
        """Take in this project's transcripts, commits and instruction files, or with `all` every project's.

        With `from_folder`, take as this project's the transcripts of that deleted folder, or of those below it.
        """
        folder = None if from_folder is None else os.fspath(from_folder)
        return backfilling.backfill(self._ctx, every_project=all, from_folder=folder, dry_run=dry_run)

    @_checking
    def sync_init(
        self, remote: str | os.PathLike[str], *, conversations: bool = False, all_projects: bool = False
    ) -> SyncPlan:
        """Name the git remote to sync through, and return what the first sync will send."""
        return syncing.init(self._ctx, os.fspath(remote), conversations=conversations, all_projects=all_projects)

    @_checking
    def sync(self, *, allow: Sequence[str] = ()) -> SyncResult:
        """Take in the other machines' changes and send this one's. `allow` sends records that were held back."""
        return syncing.sync(self._ctx, allow=allow)

    @_checking
    def sync_status(self) -> SyncStatus:
        """Return the remote, the last success and failure, and what waits to be sent."""
        return sync_status.status(self._ctx)

    @_checking
    def sync_off(self) -> None:
        """Stop syncing. The records stay, here and in the remote."""
        syncing.stop(self._ctx)

    @_checking
    def backup(self, path: str | os.PathLike[str]) -> SavedFile:
        """Copy the journal to a file, while others go on writing."""
        return exporting.backup(self._ctx, os.fspath(path))

    @_checking
    def doctor(self, *, repair: bool = False) -> Diagnosis:
        """Check the file, the index and secrets. `repair` first rebuilds all that is derived from the records."""
        return diagnose(self._ctx, repair=repair)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all of this thread's writes in the block, or none. Other writers wait until it ends.

        A write that fails, or an inner block, spoils the whole transaction, even if its error is caught.
        """
        with self._ctx.db.write(), self._noting_failure():
            yield
            if error := self._ctx.db.state(_Failure).error:
                raise Conflict(f"nothing in the transaction was stored, since part of it failed: {error}") from error

    @_checking
    def close(self) -> None:
        """Close the file. Leaving a `with` block does the same."""
        self._ctx.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
