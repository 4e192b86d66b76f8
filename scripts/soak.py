"""The long versions of the tests of load and faults. It takes some minutes: python scripts/soak.py [PART...]"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / folder) for folder in ("", "tests/helpers", "tests/records", "tests/sync", "tests/tools")]

import stress
import sync_stress
import test_convergence
import test_merge_by_field
import test_odd_arguments
import test_store_model
from hypothesis import HealthCheck, given, settings
from hypothesis.stateful import run_state_machine_as_test

from journal import Journal

LONG = settings(max_examples=200, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def writers(path: Path) -> str:
    stress.write_together(path, writers=16, each=500)
    return "16 processes wrote 500 records each; none is missing"


def lock(path: Path) -> str:
    with Journal(path) as j, ThreadPoolExecutor(1) as pool:
        j.log("before")
        for holder in ("journal", "immediate"):
            with stress.held(path, holder) as child:
                write = pool.submit(j.log, "during")
                time.sleep(10)
                assert not write.done() and j.search("before")["results"]
                stress.release(child)
                assert j.read(write.result()["ref"])
    return "a lock held for 10 s, ours or SQLite's, delayed a writer and no reader"


def kills(path: Path) -> str:
    acknowledged = sum(stress.kill_writers(path.with_stem(f"round-{seed}"), 5, seed) for seed in range(20))
    return f"200 writers were killed; all {acknowledged:,} acknowledged writes are there"


def imports(path: Path) -> str:
    stress.kill_imports(path, records=30_000, rounds=15, seed=1)
    return "an import was killed 15 times, left the index true each time, and was then finished"


def model(_: Path) -> str:
    run_state_machine_as_test(test_store_model.Store, settings=settings(LONG, max_examples=50, stateful_step_count=40))
    return "the store agreed with its model in 50 runs"


def merges(_: Path) -> str:
    LONG(given(test_convergence.scripts, test_convergence.orders)(test_convergence.check_convergence))()
    return f"three journals converged in {LONG.max_examples} runs"


def fields(_: Path) -> str:
    for seed in range(200):
        test_merge_by_field.check_no_field_is_lost(seed, with_version_1=seed % 4 == 0)
    return "three machines with skewed clocks converged and lost no field in 200 runs"


def syncs(path: Path) -> str:
    writes, pushes = sync_stress.kill_syncing_machines(path.parent, machines=4, rounds=25, seed=1)
    return (
        f"4 machines were killed 100 times amid {pushes:,} racing pushes; each has all {writes:,} acknowledged writes"
    )


def arguments(_: Path) -> str:
    for seed in range(10):
        test_odd_arguments.fuzz_arguments(seed, calls=3000)
    return "30,000 calls with odd arguments each gave a result or a named error"


def main() -> None:
    parts = {part.__name__: part for part in (writers, lock, kills, imports, model, merges, fields, syncs, arguments)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"there is no part {min(unknown)}; there are: {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)  # the journal lies inside the project, and the writers' decisions cite it
            started = time.monotonic()
            print(
                f"{name}: {parts[name](Path(folder) / 'journal.db')} ({time.monotonic() - started:.0f} s)", flush=True
            )
            os.chdir(ROOT)


if __name__ == "__main__":
    main()
