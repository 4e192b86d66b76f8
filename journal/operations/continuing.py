"""How to take a conversation up again: in its own host, or in a new one that gets its digest."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from journal import hosts
from journal.context import Context
from journal.conversations import capturing, store
from journal.conversations.model import Conversation
from journal.conversations.open_ends import Thread
from journal.errors import InvalidArgument, NotFound
from journal.hosts.host import Host
from journal.operations import conversations
from journal.records import projects
from journal.resume import resume

_BUDGET = 9000
# Only such an id is passed on, so that an imported one cannot be read as an option.
_PLAIN_ID = r"[A-Za-z0-9][\w-]*"
# Capture leaves out a block with this name, so the digest is not stored as the user's words.
_BLOCK = "journal-context"


class Continuation(NamedTuple):
    conversation: str  # its ref
    folder: str
    command: list[str]
    why_new: str  # why a new conversation is started, or "" if the old one is reopened


def plan(
    ctx: Context, given: str | None, with_host: str | None, has_hooks: Callable[[Host, str], bool]
) -> Continuation:
    """Return how to continue a conversation, by default the last one that a person had here.

    Where the host `has_hooks` in the folder, they give the digest, since other users can see a program's arguments.
    """
    with ctx.db.read():
        found = conversations.find(ctx, given) if given else _latest(ctx)
        project, first = projects.name_of(ctx.db, found.project), Thread(ctx, found).first[0]
        folder = _folder(ctx, found, first.folder)
    name, own_id = with_host or found.host, found.id.partition(":")[2]
    if name not in hosts.ALL_NAMES or not (host := hosts.get(name)).start_words:
        able = ", ".join(one.name for one in hosts.every(hosts.ALL_NAMES) if one.start_words)
        raise InvalidArgument(f"{name} cannot be started from a terminal; choose one with --with: {able}")
    if with_host:
        why = f"it is to go on in {name}"
    elif not (re.fullmatch(_PLAIN_ID, own_id, re.ASCII) and host.has_conversation(own_id)):
        why = f"{name} does not have it on this machine"
    elif first.folder and os.path.realpath(first.folder) != os.path.realpath(folder):
        why = "its folder is not there"
    else:
        return Continuation(found.ref, folder, [word.format(own_id) for word in host.resume_words], "")
    there = ctx.for_client(project=project, folder=folder, confined=False)
    with ctx.db.read():
        if has_hooks(host, folder) and capturing.mode(there) != "off":
            request = f"Continue conversation {found.ref}."
            digest = f"If you were not given its digest, run `journal resume --conversation {found.ref}`."
        else:
            request = f"Continue conversation {found.ref}, from this digest."
            digest = resume(there, None, None, _BUDGET, found.id).replace(f"</{_BLOCK}", f"<\\/{_BLOCK}")
    advice = f"`journal read {found.ref}` has all of it. Say briefly where it stands, and wait for the user."
    prompt = f"{request}\n\n<{_BLOCK}>\n{digest}\n\n{advice}\n</{_BLOCK}>"
    return Continuation(found.ref, folder, [word.format(prompt) for word in host.start_words], why)


def _latest(ctx: Context) -> Conversation:
    for worktree in (ctx.checkout.worktree_id, None):
        if found := store.latest(ctx, 1, worktree=worktree, is_one_shot=False):
            return found[0]
    raise NotFound("this project has no conversation to continue; `journal conversations --scope all` lists all")


def _folder(ctx: Context, conversation: Conversation, stored: str) -> str:
    """Return the conversation's folder if it is its project's. A host runs what a folder's config says, so an imported
    record may not choose just any."""
    if os.path.isabs(stored) and "\0" not in stored and os.path.isdir(stored):
        there = ctx.for_client(project=None, folder=stored, confined=False)
        if there.checkout.main == ctx.checkout.main or there.project == conversation.project:
            return stored
    if conversation.project == ctx.project:
        return ctx.checkout.root
    if known := next(filter(os.path.isdir, projects.locators(ctx.db, conversation.project, "path")), None):
        return known
    raise NotFound(f"the folder of {conversation.ref} is not on this machine; run this in a copy of its project")
