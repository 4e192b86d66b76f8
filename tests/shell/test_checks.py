"""Which calls are checks, and which speak for others."""

import pytest

from journal.shell import calls, checks


@pytest.mark.parametrize(
    ("line", "task"),
    [
        ("go test -run A ./pay", "go test"),
        ("uv run python -m pytest -q tests", "pytest"),
        ("npm run test -- -t a", "npm test"),
        ("pnpm lint:fix", "pnpm run lint:fix"),
        ("mise run test:ci", "mise run test:ci"),
        ("./mvnw clean verify", "mvnw verify"),
        ("make -j4", "make"),
        ("script/test", "script/test"),
        ("bash scripts/run-tests.sh", "bash scripts/run-tests.sh"),
        ("ruff format --check .", "ruff"),
    ],
)
def test_a_check_and_its_task(line, task):
    (call,) = calls.of_line(line)
    assert checks.is_check(call) and checks.task_of(call) == task and checks.covers(call, call)


def test_what_publishes_destroys_or_only_names_a_test_is_no_check():
    line = """npm publish --tag latest; dropdb app_test; terraform workspace delete test; npm ci; pip install pytest
    make test deploy; npm run db:test:reset; docker build --push .; pytest --version; gofmt -w a.go; test -f a
    git checkout test; mkdir build; make clean; make -n test; python -c 'import test'; ./deploy-test.sh; man pytest"""
    assert [call.text for call in calls.of_line(line) if checks.is_check(call)] == []


@pytest.mark.parametrize(
    ("wider", "narrower"),
    [
        ("go test ./...", "go test ./pay -run TestRefund -v"),
        ("go test ./pay/...", "go test ./pay/tax"),
        ("go test -race ./pay", "go test ./pay/"),
        ("mise run test:ci", "go test ./pay"),
        ("uv run pytest -q tests", "pytest tests/test_pay.py::test_refund"),
        ("pytest", "pytest -k refund"),
        ("bun run lint", "bun run lint:fix"),
        ("bun run test", "bun test a.test.ts"),
        ("make lint test", "make test"),
    ],
)
def test_a_wider_check_covers_a_narrower_one_and_not_the_reverse(wider, narrower):
    one, other = calls.of_line(f"{wider}; {narrower}")
    assert checks.covers(one, other) and not checks.covers(other, one)


@pytest.mark.parametrize(
    "line",
    [
        "go test ./cart; go test ./pay",
        "go test .; go test ./pay",
        "go test ./... -run Other; go test ./pay",
        "go test ./...; go test -tags=integration ./pay",
        "npm test; go test ./pay",
        "make lint; go test ./pay",
        "make test:e2e; go test ./pay",
        "pytest -k a; pytest -k b",
        "pytest --collect-only; pytest",
        "pytest test; pytest tests",
    ],
)
def test_a_pass_says_nothing_of_what_it_did_not_run(line):
    assert not checks.covers(*calls.of_line(line))
