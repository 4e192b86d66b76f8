"""Rules: the user's standing instructions. One that names commands or paths is a guard.

A rule whose status is "proposed" does nothing. Forgotten, it has been declined.
"""

import os
from collections.abc import Sequence

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.records.model import Record
from journal.shell import syntax
from journal.text import globs
from journal.text.display import quote_for_prompt

# The details that make up a guard.
GUARD = ("commands", "paths", "requires")


def is_own(rule: Record) -> bool:
    """False if its words came from a repository's file, whoever that names as the author."""
    return not rule.shared_file or "via" in rule.details


def has_stood(rule: Record) -> bool:
    """False for a proposal, whether it waits, was declined or was withdrawn."""
    return rule.status == "active" or rule.successor is not None


def guarded(rule: Record) -> list[str]:
    """Return the commands and the paths that it guards."""
    return [*rule.rule_details.get("commands", ()), *rule.rule_details.get("paths", ())]


def who_set(rule: Record) -> str:
    """Return who set the rule, in words that are safe to put before a model."""
    person = quote_for_prompt(rule.author) if rule.author else "the user"
    if not is_own(rule):
        return f"shared in the repository, whose file names {person if rule.author else 'nobody'} as its author"
    if rule.status == "proposed":
        return "only proposed, so it is no instruction"
    if rule.details.get("accepted"):
        return f"accepted by {person}" + " through a script or an agent's shell" * (rule.details.get("via") == "script")
    match rule.details.get("via"):
        case "terminal":
            return f"set by {person}"
        case "agent":
            return f"recorded by an agent for {person}"
        case "script":
            return f"added by a script or an agent's shell for {person}"
    return f"set by {person}" if rule.author else "imported"


def checked_guard(
    ctx: Context, commands: Sequence[str], paths: Sequence[str], requires: Sequence[str]
) -> dict[str, list[str]]:
    """Return the details of a guard, or raise for one that could never match, or never be met."""
    if requires and not (commands or paths):
        raise InvalidArgument("'requires' needs the 'commands' or 'paths' that have to wait for it, such as 'git push'")
    required = _within_limits([one for line in requires for one in _checked_jobs(line)], "requires")
    return {
        "commands": _within_limits([_checked_start(start) for start in commands], "commands"),
        "paths": _within_limits([one for glob in paths for one in _checked_globs(ctx, glob)], "paths"),
        "requires": required,
    }


def _within_limits(items: list[str], name: str) -> list[str]:
    """Return a rule's commands or paths once each, or raise TooLarge."""
    kept = list(dict.fromkeys(items))
    limits.check(f"'{name}'", len(kept), limits.GUARDED, "items")
    longest = max(kept, key=len, default="")
    limits.check(f"{short_repr(longest)} in '{name}'", len(longest), limits.NAME)
    return kept


def _checked_start(start: str) -> str:
    """Return the start of a command. A closing `*`, as hosts' permissions write it, says nothing more."""
    trimmed = start.strip().removesuffix(":*").removesuffix(" *")
    found = syntax.commands(trimmed)
    if len(found) != 1 or trimmed[-1] in ";&|" or found[0].outputs or not found[0].words:
        raise InvalidArgument(
            f"each of 'commands' is the start of one command, such as 'git push', and {short_repr(start)} is not"
        )
    return trimmed


def _checked_jobs(line: str) -> list[str]:
    """Return the commands that a required line joins with &&. Entering a folder is left out."""
    from journal.shell import calls, effects

    found = [call for call in calls.of_line(line) if call.program != "cd"]
    if not found or any(call.then != "&&" for call in found[:-1]) or any(call.outputs for call in found):
        raise InvalidArgument(f"each of 'requires' is a command, such as 'make test', and {short_repr(line)} is not")
    if any(map(effects.only_looks, found)):
        raise InvalidArgument(f"{short_repr(line)} only looks, and the journal does not follow such a command's result")
    return [call.text for call in found]


def _checked_globs(ctx: Context, glob: str) -> list[str]:
    """Return the globs that one stands for. Within the worktree they are relative, to mean the same in every clone."""
    spelled = glob.strip().replace(os.sep, "/")
    if spelled.startswith(top := f"{ctx.checkout.root.replace(os.sep, '/')}/"):
        spelled = f"./{spelled.removeprefix(top)}"
    elif spelled.startswith("/") and not os.path.exists(f"/{spelled.split('/')[1]}"):
        spelled = f".{spelled}"  # as in .gitignore, from the project's top
    if not spelled.strip("./") or spelled.startswith("!") or ".." in spelled.split("/"):
        raise InvalidArgument(
            f"each of 'paths' is a glob from the project's top, such as 'vendor/**', and {short_repr(glob)} is not"
        )
    found = [spelled]
    while len(found) <= limits.GUARDED and (more := [one for it in found for one in globs.alternatives(it)]) != found:
        found = more
    return found
