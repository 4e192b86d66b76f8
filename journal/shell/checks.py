"""Which calls are builds, tests and linters, and when a pass of one speaks for another."""

import posixpath
import re
from functools import lru_cache

from journal.shell import effects
from journal.shell.programs import PACKAGE_MANAGERS, Call, table

_TESTERS = frozenset("pytest unittest jest vitest mocha ava rspec phpunit pest bats ctest tox nox".split())
_CHECKERS = _TESTERS | frozenset(
    """mypy pyright pylint flake8 tsc vue-tsc eslint oxlint stylelint rubocop phpstan shellcheck staticcheck hadolint
    actionlint yamllint markdownlint compileall py_compile ninja xcodebuild gcc g++ clang javac rustc""".split()
)
# The subcommand or the option with which a program checks.
_CHECKS_WITH = table(
    """go = test build vet; cargo = test build check clippy nextest --check; golangci-lint, pre-commit, cypress = run
    ruff = check --check --diff; biome = check lint ci; black, isort, prettier, rustfmt = --check -c; node = --test
    gofmt, goimports, gofumpt = -l -d; terraform, tofu = validate; cmake = --build; docker, podman, uv = build
    dotnet, swift, zig, bazel, deno, mix, flutter, dart, stack, cabal = test build check lint compile analyze
    ng, next, vite, astro, playwright, rails = test build check lint"""
)
_TASK_RUNNERS = frozenset("make just mise task rake mvn mvnw gradle gradlew sbt turbo nx composer hatch".split())
_INTERPRETERS = frozenset("sh bash zsh python node ruby php".split())
# The words in the name of a task or a script that make it a check, and those that make it none.
_CHECKING = frozenset("test tests spec e2e build lint check typecheck tsc compile verify vet ci".split())
_ACTING = frozenset(
    """publish deploy release push upload ship install add remove reset drop delete destroy clean seed migrate up down
    start serve watch setup create generate update""".split()
)
# Options that change how a check reports, that make it stricter, and that make it check or demand less.
_REPORTING = frozenset(
    """-q -v -x -s -r -n -j -o --verbose --quiet --silent --no-header --tb --color --no-color --reporter --maxfail
    --run --bail --nocapture -count -timeout --timeout -json -cover --coverage --pretty""".split()
)
_STRICTER = frozenset("-race --strict --all-targets --workspace --all".split())
_NARROWING = frozenset("-k -m -t -g -p -run -skip -short --grep --filter --test --lf --deselect --ignore --fix".split())
_MAX_TARGETS = 50


def is_check(call: Call) -> bool:
    """True for a build, a test or a linter."""
    return bool(_task(call.words)[0]) and not effects.previews(call)


def is_test(call: Call) -> bool:
    """True for a check that runs tests."""
    return call.program in _TESTERS or not {"test", "tests", "spec", "e2e"}.isdisjoint(_parts(*_task(call.words)[0]))


def task_of(call: Call) -> str:
    """Return a check without its options and targets, such as "go test". Of another call, return its program."""
    return " ".join(_task(call.words)[0]) or call.program


def essential(call: Call) -> tuple[str, ...]:
    """Return the call's words without what agents vary from one run to the next."""
    task, targets = _task(call.words)
    return *(task or [call.program]), *targets, *sorted(map("=".join, _options(call)))


def covers(call: Call, other: Call) -> bool:
    """Whether a pass of the call shows that the other passes too, given that both run in one folder."""
    if essential(call) == essential(other):
        return True
    if not (is_check(call) and is_check(other)):
        return False
    (task, targets), (other_task, other_targets) = _task(call.words), _task(other.words)
    targets = targets[:_MAX_TARGETS]
    options, other_options = _options(call), _options(other)
    if any(option not in _STRICTER for option, _ in options - other_options):
        return False
    if task != other_task and task != (*other_task[:-1], other_task[-1].removesuffix(":fix")):
        # A project's task `test` runs its tests, whichever program that takes.
        kind = task[-1].removesuffix(":ci").removesuffix(":all")
        is_script = call.program in PACKAGE_MANAGERS and task != ("bun", "test")
        runs_it = is_script and task_of(other) in ("bun test", "jest", "vitest", "mocha")
        runs_it |= call.program in _TASK_RUNNERS and other.program != call.program
        is_alike = task_of(other).removesuffix(" run").endswith(kind) or (kind == "test" and other.program in _TESTERS)
        return (runs_it and is_alike and not targets) or (task[0] == other_task[0] and other_task[-1] in targets)
    if any(option not in _NARROWING for option, _ in other_options - options):
        return False
    if call.program == "go":  # a package does not hold those below it
        return all(any(_holds(one, each, "/...") for one in targets or ["."]) for each in other_targets or ["."])
    if call.program in _TASK_RUNNERS:
        return set(other_targets) <= set(targets)
    return not targets or all(any(_holds(one, each, "") for one in targets) for each in other_targets or ["."])


def _holds(target: str, other: str, below: str) -> bool:
    top, path = (posixpath.normpath(each.removesuffix(below)) for each in (target, other))
    is_below = path.startswith((f"{top}/", f"{top}::")) or (top == "." and not path.startswith(("/", "..")))
    return (top == path or is_below) if target.endswith(below) else top == posixpath.normpath(other)


def _options(call: Call) -> set[tuple[str, str]]:
    return {(option, value) for option, value in call.options.items() if option not in _REPORTING and option != "--"}


def _parts(*names: str) -> set[str]:
    return {part.lower() for name in names for part in re.findall(r"[A-Z]?[a-z0-9]+", name)}


@lru_cache(maxsize=4096)  # as for `calls.one`
def _task(words: tuple[str, ...]) -> tuple[tuple[str, ...], list[str]]:
    """Return the words that name a check, which are none for another call, and its other operands."""
    call = Call(words[0], words[1:])
    program, operands = call.program, call.operands
    first, is_run = "".join(operands[:1]), operands[:1] in (["run"], ["run-script"])
    if not {"--push", "--watch", "--init", "-w" if "fmt" in program else ""}.isdisjoint(call.options):
        return (), operands
    if program in _CHECKERS:
        return (program,), operands[is_run:]
    if first in (verbs := _CHECKS_WITH.get(program, frozenset())):
        return (program, first), operands[1:]
    if not verbs.isdisjoint(call.options):
        return (program,), operands
    if program in PACKAGE_MANAGERS:
        name, *targets = operands[is_run:] or [""]
        is_own = name == "test" and (program != "bun" or not is_run)
        task = (program, name) if is_own else (program, "run", name)
        is_named = _names_check(name) and (is_run or name != "ci") and "/" not in name
        return (task, targets) if is_named else ((), operands)
    if program in _TASK_RUNNERS:
        tasks = [name for name in operands[is_run:] if "=" not in name and name != "clean"]
        name = next(filter(_names_check, tasks[:1] if program == "mise" else tasks), "")
        if name and _ACTING.isdisjoint(_parts(*tasks)):
            return (program, *operands[:is_run], name), [each for each in operands[is_run:] if each != name]
        return (program,) * (program == "make" and all("=" in word for word in operands)), operands
    if program in _INTERPRETERS and "-c" not in call.options and "-e" not in call.options:
        if operands[1:2] == ["test"] and first in ("manage.py", "artisan"):
            return (program, *operands[:2]), operands[2:]
        return ((program, first), operands[1:]) if _names_check(posixpath.basename(first)) else ((), operands)
    return (program,) * (program != "test" and _names_check(program)), operands


def _names_check(name: str) -> bool:
    parts = _parts(name)
    return (name in ("all", "package") or bool(parts & _CHECKING)) and not parts & _ACTING
