"""One walk of a command line: the programs that it runs, behind whatever starts them, and the folder of each."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from journal.shell import effects, programs, syntax
from journal.shell.programs import Call

_KEYWORDS = frozenset("if then else elif do while until ! { } fi done esac".split())
_OPENS = {"if": 1, "while": 1, "until": 1, "for": 1, "case": 1, "fi": -1, "done": -1, "esac": -1}
# Programs that run the rest of their arguments, and those that do so after one of certain words.
_WRAPPERS = frozenset(
    """env time sudo doas nohup exec nice timeout gtimeout xargs command builtin watch stdbuf setsid caffeinate rtk npx
    bunx pnpx uvx cross-env corepack xvfb-run dotenv""".split()
)
_RUNNERS = programs.table(
    """uv, poetry, pipenv, pdm, pipx, coverage = run; python = -m; bundle = exec; npm, mise = exec x; bun = x
    pnpm, yarn = exec dlx; rtk = proxy test lint err summary; conda, mamba, dotenv, doppler, op = run"""
)
# `pnpm NAME` runs one of its own commands, a script or a package's program.
_OWN_COMMANDS = frozenset("add install i remove rm update run test publish link unlink patch env init why ls".split())
_PACKAGE_PROGRAMS = frozenset("biome eslint jest mocha playwright prettier prisma tsc vitest".split())
# Starts of commands that mean the same.
_ALSO = {
    ("uv", "pip"): ("pip",),
    ("docker-compose",): ("docker", "compose"),
    ("docker", "compose"): ("docker-compose",),
}
_ENTERS = programs.table(
    """git, go, env = -C; make = -C --directory; npm = --prefix; pnpm = -C --dir; yarn, bun = --cwd; uv = --directory
    terraform, tofu = -chdir"""
)
_SHELLS = frozenset("sh bash zsh dash ksh fish".split())
_MAX_DEPTH, _MAX_WRAPPERS, _MAX_VALUES = 4, 8, 8


@lru_cache(maxsize=128)
def of_line(line: str) -> tuple[Call, ...]:
    """Return the calls that a line makes, in the order in which they start."""
    return tuple(_walk(syntax.commands(line), Call(""), 0))


def jobs(line: str) -> list[Call]:
    """Return the calls that do something: not those that only look or print, nor what a job is piped into."""
    return [call for call in of_line(line) if effects.is_job(call)]


@lru_cache(maxsize=4096)  # every check is compared with every open failure
def one(text: str) -> Call:
    """Return the call that has this `text`."""
    return next((call for call in reversed(of_line(text)) if call.then != "$"), Call("", text=text))


def _walk(commands: list[syntax.Command], outer: Call, depth: int) -> Iterator[Call]:
    """Yield the calls of one shell, which takes its folder, its outputs and its place in the line from `outer`."""
    folder, before, is_fed, piped, blocks = outer.folder, ";", False, "", 0
    left: list[str | None] = []  # the folders that `cd -` and `popd` go back to
    modes = set(outer.arguments)
    values: dict[str, list[str]] = {}  # the paths that a word stands for; "{}" has those that are piped in
    last_break = max((n for n, each in enumerate(commands[:-1]) if each.then not in ("&&", "|")), default=-1)
    for number, command in enumerate(commands):
        keywords = list(takewhile(_KEYWORDS.__contains__, command.words))
        words, then = command.words[len(keywords) :], command.then
        blocks += sum(_OPENS.get(word, 0) for word in keywords + words[:1])
        is_conditional = outer.is_conditional or blocks > 0 or before == "||" or "&" in (then, commands[-1].then)
        ends_line = number > last_break or ("-e" in modes and before == then == ";")
        is_heard = (then != "|" or "pipefail" in modes) and "!" not in keywords and not is_conditional
        here = Call(
            "",
            folder=folder,
            outputs=(*(path for path in command.outputs if not path.startswith("/dev/")), *outer.outputs[:4]),
            text=" ".join(command.written[len(keywords) :]),
            start=folder,
            spellings=outer.spellings[-_MAX_WRAPPERS:],
            document=command.document or piped,
            then=outer.then if command is commands[-1] or outer.then == "$" else then,
            decides=outer.decides and ends_line and is_heard,
            is_conditional=is_conditional,
            is_silenced=outer.is_silenced or bool(command.outputs),
            is_filter=is_fed and words[:1] != ["xargs"],
        )
        for inner in command.substitutions:
            ran = list(_walk(inner, Call("", folder=folder, then="$", decides=False, is_silenced=True), depth))
            yield from ran
            values |= {f"$({call.text})": effects.found_by(call) for call in ran[:1]}
        simple = (call for each in _filled_in(words, values) for call in _calls(each, here, depth))
        found = list(_walk(command.subshell, here, depth) if command.subshell else simple)
        yield from found
        values["{}"] = effects.found_by(found[0]) if found and then == "|" else []
        if words[:1] == ["for"] and words[2:3] == ["in"]:
            values[f"${words[1]}"] = [path for word in words[3:] for path in values.get(word, [word])]
        is_own = found and words and found[0].text == here.text  # and not a call of another shell
        program, operands = (found[0].program, found[0].operands) if is_own else ("", [])
        if program == "popd" or (program == "cd" and operands == ["-"]):
            folder, left = left.pop() if left else None, left if program == "popd" else [folder]
        elif program in ("cd", "pushd") and then not in ("|", "&"):
            left.append(folder)
            folder = _entered(folder, operands[0] if operands else "~")
        elif program == "set":
            modes = set() if "+" in here.text else modes | _modes(found[0])
        is_fed = then == "|" and (is_fed or any(map(effects.is_job, found)))
        printed = "\n".join(operands).replace("\\n", "\n") if program in ("echo", "printf") else command.document
        before, piped = before if then == "|" else then, printed if then == "|" else ""


def _filled_in(words: list[str], values: dict[str, list[str]]) -> list[list[str]]:
    """Return a command that changes files once for each path that a pipe, a loop or a substitution gives it."""
    given = [*words, "{}"] if words[:1] == ["xargs"] and "{}" not in words else words
    name = next((word for word in given if values.get(word)), None)
    if name is None or not any(map(effects.may_write, words[: _MAX_WRAPPERS if words[0] == "xargs" else 1])):
        return [words]
    return [[path if word == name else word for word in given] for path in values[name][:_MAX_VALUES]]


def _calls(words: list[str], here: Call, depth: int) -> Iterator[Call]:
    """Yield what a simple command runs."""
    folder, spellings, own = here.folder, list(here.spellings), words[:0]
    for _ in range(_MAX_WRAPPERS):
        words = words[len(list(takewhile(_is_assignment, words))) :]
        if not words:
            break
        words = [programs.name(words[0]), *words[1:]]
        spellings.append(tuple(words))
        own, words = _unwrapped(words)
        own, folder = _without_folder(own, folder)
    if not own and not here.outputs:
        return
    program, *arguments = own or [":"]
    if program in ("pnpm", "yarn", "bun") and (rest := arguments[_past_options(own, 1) - 1 :]):
        spellings += [tuple(rest)] * (rest[0] not in _OWN_COMMANDS)
    spellings += [(*other, *own[len(start) :]) for start, other in _ALSO.items() if tuple(own[: len(start)]) == start]
    call = here._replace(program=program, arguments=tuple(arguments), folder=folder, spellings=tuple(spellings))
    if depth < _MAX_DEPTH and (script := _script(call)):
        yield from _walk(syntax.commands(script), call._replace(arguments=tuple(_modes(call))), depth + 1)
        return
    yield call
    if program == "find" and depth < _MAX_DEPTH:
        starts = [place + 1 for place, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok")]
        for start in starts[:_MAX_WRAPPERS]:
            run = list(takewhile(lambda word: word not in (";", "+"), arguments[start:]))
            run = run[:place] + effects.found_by(call) + run[place + 1 :] if (place := _index(run, "{}")) else run
            yield from _calls(run, here._replace(decides=False, is_conditional=True), depth + 1)


def _unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """Return a command's own words, and those of the command that it runs if it is a wrapper."""
    program, place = words[0], _past_options(words, 1)
    verb = words[place] if place < len(words) else ""
    if verb in _RUNNERS.get(program, ()):
        place = _index(words, "--") + 1 if program == "mise" and "--" in words else _past_options(words, place + 1)
    elif program in _WRAPPERS and not (program == "command" and place > 1):  # with -v, it only looks a program up
        place += program.endswith("timeout")
    elif program not in ("pnpm", "yarn", "bun") or verb not in _PACKAGE_PROGRAMS:
        return words, []
    return words[:place], words[place:]


def _past_options(words: list[str], place: int) -> int:
    while place < len(words) and words[place][:1] == "-" and words[place] not in _RUNNERS.get(words[0], ()):
        place += 1 + (words[place] in programs.VALUED.get(words[0], ()))
    return place


def _without_folder(words: list[str], folder: str | None) -> tuple[list[str], str | None]:
    """Take an option that names the program's folder out of its words, and enter that folder."""
    for place, word in enumerate(words[: _past_options(words, 1) if words[0] == "git" else None]):
        option, equals, value = word.partition("=")
        if option in _ENTERS.get(words[0], ()) and (
            value := value if equals else "".join(words[place + 1 : place + 2])
        ):
            return words[:place] + words[place + 2 - len(equals) :], _entered(folder, value)
    return words, folder


def _entered(folder: str | None, path: str) -> str | None:
    entered = programs.joined(folder, path)
    return entered if set("$`*?").isdisjoint(entered or "") else None


def _script(call: Call) -> str:
    """Return the command line that a shell or `eval` is given, or ""."""
    if call.program == "eval":
        return " ".join(call.arguments)
    if call.program not in _SHELLS or "-n" in call.options:
        return ""
    if "-c" in call.options:
        return "".join(call.operands[:1])
    return call.document if call.operands in ([], ["-"]) or "-s" in call.options else ""


def _modes(call: Call) -> set[str]:
    return {"-e", "pipefail"} & {*call.options, *call.arguments}


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].removesuffix("+").isidentifier()


def _index(words: list[str], word: str) -> int:
    return words.index(word) if word in words else 0
