"""What a call does, as far as its words show. A program may read and write other files too."""

import posixpath
import re
from functools import lru_cache
from itertools import pairwise, takewhile

from journal.shell.programs import Call, joined, table
from journal.text import globs

# Programs that only look. They fix nothing, their output may quote any error, and status 1 means "no".
_LOOKING = frozenset(
    """cat head tail less more bat ls ll tree find fd grep egrep fgrep rg ag sed awk wc sort uniq cut nl diff cmp comm
    test [ [[ which type command echo printf pwd cd pushd popd stat file du df ps pgrep lsof env printenv jq sleep true
    date journal tr xxd od md5 shasum sha256sum base64 basename dirname realpath journalctl dmesg zcat zgrep man whoami
    uname seq yes for case read set exit continue break wait :""".split()
)
_LOOKING_VERBS = table(
    """git = status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list merge-base cat-file describe
    git branch, git remote = -v -a -r --all --list --show-current --contains --merged get-url show; rtk = read
    git stash, git worktree = list show; git config, git tag = --get --list -l; go = version env list doc
    gh = view list diff status checks; docker, podman, kubectl = ps images inspect get describe logs"""
)
_PREVIEWS = table(
    """git push, git clean, git add, git rm, git mv, make, just, rsync, sh, bash = -n; git apply = --check --stat
    terraform, tofu = plan; pulumi = preview; cdk, kubectl = diff; ansible-playbook = --check; apt, apt-get = -s"""
)
# Which operands a program changes: all, the last, those after the first, or those that hold source code.
_WRITES = table(
    """all = rm unlink rmdir shred tee touch truncate mv rimraf trash git-rm git-mv git-restore git-checkout git-clean
    last = cp ln install rsync patch; later = sed perl chmod chown
    code = gofmt goimports gofumpt shfmt prettier eslint biome ruff black isort rustfmt clang-format rubocop"""
)
_WRITES_WHAT = {name: kind for kind, names in _WRITES.items() for name in names}
_ONLY_WITH = table(
    """sed, perl, clang-format = -i --in-place; gofmt, goimports, gofumpt, shfmt, prettier = -w --write
    eslint, biome = --fix --write; ruff = format --fix; rubocop = -a -A"""
)
_INTO = table("tar = -C --directory; unzip, patch = -d; wget = -P")  # the folder that a program fills
_NOT_WITH = frozenset("--check --diff --cached -b -B".split())
_SHOWS = frozenset("cat head tail sed awk nl less more bat grep rg Get-Content".split())
_PATCHED = r"(?m)^(?:\*\*\* (?:\w+ File|Move to): |--- (?:a/|(?=.*\n\+\+\+ ))|\+\+\+ (?:b/)?)([^\t\r\n]+)"
# Whatever the tool, a command that takes something away says so: in its name, a task, an option or a statement.
_DESTROYS = (
    r"(?i)(?<![a-z])(?:rm(?:i|dir|tree)?|rimraf|remove|del(?:ete)?|unlink|uninstall|erase|shred|wipe|nuke|destroy|purge"
    r"|prune|clean(?:up)?|clear|flush(?:all|db)?|truncate|drop(?:db|user|database)?|(?:tear)?down|downgrade|reset|fresh"
    r"|recreate|renew|rollback|revert|restore|undo|discard|overwrite|loss|mv|dd|mkfs|p?kill(?:all)?)(?![a-z])"
)
# What a program leaves behind and makes again is neither data nor work.
_LEFTOVER = r"[./](?:lock|pid|sock)$|(?:^|[/._])(?:cache|pycache__|build|dist|target|node_modules)(?:/|$)"
_MAX_PATH = 1024


def git_action(call: Call) -> str | None:
    """Return git's subcommand, which may be "", or None if the program is not git."""
    return "".join(call.operands[:1]) if call.program == "git" else None


def is_job(call: Call) -> bool:
    """True unless the call only looks, prints or filters a job's output."""
    return not (call.is_filter or _looks(call))


def only_looks(call: Call) -> bool:
    """True if the call changes nothing."""
    return not call.outputs and _looks(call)


def previews(call: Call) -> bool:
    """True if the call only tells what it would do, or how it is used."""
    is_dry = any(call.options.get(option, "none") not in ("none", "false") for option in ("--dry-run", "--dryrun"))
    return is_dry or _asks(call) or _has(call, _PREVIEWS.get(_name(call), frozenset()))


def destroys(call: Call) -> bool:
    """True if the call says that it removes or replaces something, other than a program's leftovers."""
    if _looks(call) or previews(call) or git_action(call) in ("commit", "add"):
        return False
    if call.program == "rm":
        return not call.operands or not all(re.search(_LEFTOVER, path) and ".." not in path for path in call.operands)
    if call.program == "git" and (_changed(call) or any(re.match("-[fD]$|--force", each) for each in call.options)):
        return True
    return re.search(_DESTROYS, " ".join((*call.words, call.document))) is not None


def reads(call: Call) -> list[str]:
    """Return the files that the call shows."""
    has_script = call.program in ("sed", "awk", "grep", "rg") and not _has(call, {"-e", "-f", "--files"})
    return _paths(call.folder, call.operands[has_script:]) if call.program in _SHOWS else []


def writes(call: Call) -> list[str]:
    """Return the paths that the call changes, with wildcards as written."""
    return _paths(call.folder, _changed(call)) + _paths(call.start, list(call.outputs))


def writes_below(call: Call) -> list[str]:
    """Return those of `writes` that change with all that they hold. A name with an extension is taken for a file."""
    name, is_recursive = _name(call), _has(call, {"-r", "-R", "-a", "--recursive"})
    if name in ("rm", "git rm") and is_recursive:
        return _paths(call.folder, _changed(call))
    if name in ("mv", "rimraf", "trash", "rsync", "git mv", "git restore", "git checkout", "git clean") or (
        is_recursive and name in ("cp", "chmod", "chown")
    ):
        return _paths(call.folder, [path for path in _changed(call) if not _is_file(path)])
    return []


def found_by(call: Call) -> list[str]:
    """Return wildcards for the files that a call lists, as `find` and `grep -l` do."""
    if call.program in ("grep", "rg") and "-l" in call.options:
        named = call.operands[not _has(call, {"-e", "-f"}) :][:4]
        return [path if _is_file(path) else f"{path}/**/*" for path in named if path.strip("./")]
    if call.program != "find":
        return []
    names = [name for option, name in pairwise(call.arguments) if option in ("-name", "-iname")][:4] or ["*"]
    roots = list(takewhile(lambda word: word[:1] not in "-(!", call.arguments))[:4] or ["."]
    if "-path" in call.options:  # it keeps to, or spares, some of the folders
        roots = [root for root in roots if root.strip("./")]
    return [f"{root}/{'' if '-maxdepth' in call.options else '**/'}{name}" for root in roots for name in names]


def may_write(program: str) -> bool:
    """True for a program that can change the files that it is given."""
    return program in _WRITES_WHAT


@lru_cache(maxsize=256)
def _looks(call: Call) -> bool:
    name = _name(call)
    if call.program in _LOOKING:
        return not _changed(call)
    if name == "gh" and call.operands[:1] == ["api"]:
        return not _has(call, frozenset("-X --method -f -F --field --raw-field --input".split()))
    if name in _LOOKING_VERBS and call.program == "git":
        return _has(call, _LOOKING_VERBS[name]) or (len(call.arguments) == 1 and name != "git stash")
    verbs = call.operands[: 1 + (name == "gh" or call.operands[:1] == ["compose"])]
    return _asks(call) or "logs" in verbs or not _LOOKING_VERBS.get(call.program, frozenset()).isdisjoint(verbs)


def _asks(call: Call) -> bool:
    is_asked = call.arguments in (("--version",), ("version",)) or call.arguments[:1] == ("help",)
    return (is_asked and call.program not in _WRITES["all"]) or "--help" in call.options or call.words[-1] == "-h"


@lru_cache(maxsize=256)
def _changed(call: Call) -> list[str]:
    """Return the paths that the program itself changes, as they were written. The list is shared."""
    name, options = _name(call), call.options
    operands = call.operands[call.program == "git" :]
    kind = _WRITES_WHAT.get(name.replace(" ", "-"), "")
    if previews(call) or (name in _ONLY_WITH and not _has(call, _ONLY_WITH[name])):
        return []
    if into := "".join(options.get(option, "") for option in _INTO.get(name, ())).rstrip("./"):
        unpacks = name != "tar" or _has(call, {"-x", "--extract"}) or re.match("x[a-z]*$", call.arguments[0])
        return [f"{into}/**"] if unpacks else []
    if name == "git clone":
        return [f"{into}/**" for into in operands[1:2] if into.strip("./")]
    if name in ("apply_patch", "applypatch", "git apply") or (name == "patch" and not operands):
        return re.findall(_PATCHED, "\n".join((call.document, *operands)))
    if name == "find":
        return found_by(call) if "-delete" in options else []
    if name in ("curl", "wget", "dd"):
        sent = options.get("-o" if name == "curl" else "-O", "")
        return [sent] + [word[3:] for word in operands if word.startswith("of=")]
    is_staged = _has(call, {"--staged", "-S"}) and not _has(call, {"--worktree", "-W"})
    if (kind == "code" or call.program == "git") and (is_staged or _has(call, _NOT_WITH)):
        return []
    if name == "git checkout":  # a first operand is a branch, unless it looks like a path
        is_path = operands[:1] == ["."] or any(map(_is_file, operands[:1]))
        return operands[int(options["--"]) - 1 if "--" in options else not is_path :]
    if name in ("cp", "mv", "git mv", "ln", "install", "rsync") and operands:
        *sources, target = [*operands, f"{options['-t']}/"] if options.get("-t") else operands
        is_folder = len(sources) > 1 or target.endswith(("/", "."))
        targets = [posixpath.join(target, posixpath.basename(each)) for each in sources] if is_folder else [target]
        return sources * (kind == "all") + targets
    if kind == "later":
        operands = [word for word in operands if word]  # BSD's sed takes `-i ''`
        return operands[not _has(call, {"-e", "-E" if name == "perl" else "-f", "--expression"}) :]
    if kind == "code":  # in a folder it changes some files, and nothing tells which
        paths = operands[name in ("ruff", "biome") :]
        return [path if _is_file(path) else f"{path}/**" for path in paths if path.strip("./")]
    return operands[:1] if name == "patch" else operands if kind else []


def _name(call: Call) -> str:
    return f"git {git_action(call)}" if call.program == "git" else call.program


def _has(call: Call, words: set[str] | frozenset[str]) -> bool:
    """True if one of the words is among the call's options, or is its subcommand."""
    return not words.isdisjoint([*call.options, *call.operands[call.program == "git" :][:1]])


def _is_file(path: str) -> bool:
    return posixpath.splitext(path)[1][1:2].isalpha()


def _paths(folder: str | None, names: list[str]) -> list[str]:
    choices = (each for name in names if len(name) < _MAX_PATH for each in globs.alternatives(name))
    paths = (joined(folder, name) for name in choices if name != "-" and not name.startswith("/dev/"))
    return list(dict.fromkeys(path or "." for path in paths if path is not None))
