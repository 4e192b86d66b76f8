"""A call of a program, how programs read their arguments, and how the paths among those are found."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from journal import limits


class Call(NamedTuple):
    """One program that a line runs."""

    program: str
    arguments: tuple[str, ...] = ()  # without an option that names its folder
    folder: str | None = ""  # "" where the line starts, None if it is not known
    outputs: tuple[str, ...] = ()  # the files that its output is sent to, as written
    text: str = ""  # as written, with its wrappers and variables and without redirections
    start: str | None = ""  # the shell's folder, from which `text` and `outputs` are read
    spellings: tuple[tuple[str, ...], ...] = ()  # its words from each wrapper on, and from its own name on
    document: str = ""  # the text that the line itself gives it to read
    then: str = ";"  # the operator after it, or "$" in a substitution
    decides: bool = True  # if the line's status is 0, it ran and passed
    is_conditional: bool = False  # it may be skipped or left running, other than for an earlier step of &&
    is_silenced: bool = False  # some of its output goes to a file or nowhere
    is_filter: bool = False  # a job's output is piped into it

    @property
    def words(self) -> tuple[str, ...]:
        return self.program, *self.arguments

    @property
    def options(self) -> dict[str, str]:
        return parse(self.words)[0]

    @property
    def operands(self) -> list[str]:
        return parse(self.words)[1]


def table(text: str) -> dict[str, frozenset[str]]:
    """Return the words of each name in rows such as "rm, git rm = -r -f; mv = -t"."""
    rows = (row.partition(" =") for row in text.replace("\n", ";").split(";"))
    return {name.strip(): frozenset(words.split()) for names, _, words in rows for name in names.split(",")}


# Options that take a value. With a question mark, only one that is joined to the option.
VALUED = table(
    """sudo, doas = -u -g -p -D; env = -u -C; timeout = -s -k; nice, watch = -n; xargs = -n -I -P -L -d -E -s -a
    uv, uvx = --with --from --python -p --project --directory --extra --group --package --env-file; python = -W -X -c
    npx, bunx = -p --package; npm = --prefix -w --workspace; pnpm = -C --dir --filter -F; yarn, bun = --cwd --filter -t
    git = -C -c --git-dir --work-tree; git commit = -m -F -C -c -u? -S? --message; git restore = -s --source
    git checkout = -b -B; git push = -o; git clean = -e; git log = --grep -n -S -G; make = -C -f -j? --directory
    sed = -e -f -i? --expression; perl = -e -E -i? -M -I; awk = -F -v -f; cp, mv, ln, install = -t -m; touch = -d -t -r
    head, tail = -n -c; grep, rg = -e -f -A -B -C -m -g -t; truncate = -s; patch = -p -i -d; curl = -o -X -H -d
    tar = -C -f --directory; unzip = -d; git clone = -b --branch --depth; conda, mamba = -n -p --name; dotenv = -e -f
    wget = -O -P; gh = -R --repo -X --method; sh, bash, zsh, dash, ksh = -o; rsync = -e --exclude; mvn = -pl -P -f
    pytest = -k -m -n -p -c -r -W --tb --maxfail --deselect --ignore; cargo = -p --features --test; tox, nox = -e -s
    go = -C -o -run -skip -tags -count -timeout -p -bench; jest, vitest, mocha = -t -g --grep; tsc = -p
    ruff, black, eslint, prettier = --config --select --ignore --exclude --ext --line-length --ignore-path"""
)
PACKAGE_MANAGERS = frozenset("npm pnpm yarn bun".split())
_WHOLE_OPTIONS = frozenset("go gofmt goimports find terraform tofu java mvn xcodebuild".split())  # -name is not -n -a


def name(word: str) -> str:
    """Return the program that a word starts, without its folder and its version."""
    base = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").partition("@")[0] or word
    if (bare := base.rstrip("0123456789.")) in ("python", "pip"):
        return bare
    return word if base == "test" and word[0] != "/" else base  # script/test is not the shell's `test`


@lru_cache(maxsize=4096)
def parse(words: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """Return a command's options, each with its value or "", and its operands. They are shared, so change neither."""
    options: dict[str, str] = {}
    operands: list[str] = []
    program, rest, valued = words[0], iter(words[1:]), VALUED.get(words[0], frozenset())
    for word in rest:
        if word == "--" and program not in (*PACKAGE_MANAGERS, "cargo"):  # these hand options on
            options[word] = str(len(operands))
            operands += rest
        elif word[:1] != "-" or word == "-":
            valued = valued if operands or program != "git" else VALUED.get(f"git {word}", frozenset())
            operands.append(word)
        elif word != "--":
            option, _, value = word.partition("=")
            if word[1].isalnum() and program not in _WHOLE_OPTIONS and (len(option) <= 5 or valued):
                for place, letter in enumerate(word[1:9], 2):
                    option, value = f"-{letter}", word[place:]
                    if option in valued or f"{option}?" in valued or not value[:1].isalpha():
                        break
                    options[option] = ""
            options[option] = value or (next(rest, "") if option in valued else "")
    return options, operands


def joined(folder: str | None, path: str) -> str | None:
    """Return the normalised path as seen from the line's start, which is "", or None if that is not known."""
    if path[:1] == "$":
        path = re.sub(r"^\$\{?(HOME|PWD)\}?(?=/|$)", lambda known: "~" if known[1] == "HOME" else ".", path)
    path = posixpath.expanduser(path) if path[:2] in ("~", "~/") else path
    is_absolute = path[:1] == "/" or path[1:3] == ":/"
    if path[:1] in "$`~" or (folder is None and not is_absolute) or len(folder or "") + len(path) > limits.PATH:
        return None
    path = posixpath.normpath(path if is_absolute else posixpath.join(folder or "", path))
    return "" if path == "." else path
