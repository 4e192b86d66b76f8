"""Every tool answers odd arguments with a result or a named error. scripts/soak.py runs a longer version."""

import json
import random
from contextlib import closing, suppress

import stress
import syncing

from journal import JournalError, tools
from journal.context import Context

ODD_TEXT = [
    *("", " ", "\0", "a\0b", "\ud800", "x" * 257, "'; DROP TABLE records; --", '"', "*", "%", "NEAR(", "\x1b[2J"),
    *("🙂", "İß", "0", "-1", "9" * 30, "²", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59", "9999y", "e-0000"),
]
ODD_NUMBERS = [0, -1, 1, 100, 2**31, 2**63 - 1, 2**63, -(2**63) - 1, 10**99, 0.5, 1e308, float("nan")]
ODD = [*ODD_TEXT, *ODD_NUMBERS, None, True, [], [None], [[]], {}, {"\ud800": 1}, {"a": float("inf")}, {"$from": 1}]


def odd_value(chance, schema, known):
    """Return an odd value, mostly of the type asked for, so that it gets past validation and into the tool."""
    if chance.random() < 0.08:
        return chance.choice(ODD)
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if schema.get("type") == "array":
        return [odd_value(chance, schema.get("items", {}), known) for _ in range(chance.randrange(3))]
    pools = {"string": chance.choice([ODD_TEXT, known]), "integer": ODD_NUMBERS, "number": ODD_NUMBERS}
    return chance.choice({**pools, "boolean": [True, False]}.get(schema.get("type"), ODD))


def fuzz_arguments(seed, calls):
    """Call random tools with odd arguments, and return the names of those that answered at least once."""
    chance, answered = random.Random(seed), set()
    sample = syncing.FIXTURE.with_suffix(".jsonl").read_text(encoding="utf-8")
    lines = [json.loads(line) for line in sample.splitlines()]
    known = [line[key] for line in lines for key in ("ref", "name", "status", "namespace") if key in line]
    with closing(Context(":memory:", project="shop", clock="2026-02-01", seed=seed + 100)) as ctx:
        syncing.merged(ctx, sample)
        for tool in chance.choices([tool for name in tools.TOOLSETS for tool in tools.toolset(name).values()], k=calls):
            arguments = {
                name: odd_value(chance, parameter.schema(), known)
                for name, parameter in tool.parameters.items()
                if parameter.required or chance.random() < 0.3
            }
            with suppress(JournalError):
                json.dumps(tool.call(ctx, arguments), ensure_ascii=False, allow_nan=False).encode()
                answered.add(tool.name)
        assert stress.findings(ctx) == []
        with closing(Context(":memory:")) as copy:
            assert syncing.merged(copy, syncing.exported(ctx)).errors == []
            assert syncing.exported(copy) == syncing.exported(ctx)
    return answered


def test_odd_arguments_give_a_result_or_a_named_error():
    assert len(fuzz_arguments(seed=1, calls=2500)) > 40
