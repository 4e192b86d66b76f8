"""What redaction takes out of text that should have no credentials, and how fast it is. See docs/secrets.md.

python scripts/bench_secrets.py [WORK_ITEMS.jsonl.gz] [--show]
"""

import argparse
import gzip
import json
import sys
import sysconfig
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from journal.redact import redact

SENTENCE = "Moved the retry logic into the queue worker, because the handler timed out under load."


def standard_library() -> Iterator[str]:
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if not {"site-packages", "test"} & set(path.relative_to(root).parts):
            yield path.read_text(errors="replace")


def work_items(path: Path) -> Iterator[str]:
    with gzip.open(path, "rt") as lines:
        for line in lines:
            yield from (item["text"] for item in json.loads(line)["docs"])


def measure(name: str, texts: list[str], show: bool) -> None:
    start = time.process_time()
    results = [redact(text) for text in texts]
    seconds, size = time.process_time() - start, sum(map(len, texts))
    lines, masked = sum(text.count("\n") + 1 for text in texts), sum(count for _, count in results)
    print(
        f"{name}: {masked} masked in {len(texts):,} texts, {lines:,} lines; {size / seconds / 1e6:.0f} M characters/s"
    )
    for text, (cleaned, count) in zip(texts, results, strict=True):
        if show and count:
            kept = set(cleaned.splitlines())
            print(*(f"    {line.strip()[:160]}" for line in text.splitlines() if line not in kept), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work_items", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true", help="print each line that lost something")
    options = parser.parse_args()
    measure("standard library", list(standard_library()), options.show)
    if options.work_items:
        measure("work items", list(work_items(options.work_items)), options.show)
    for text in (SENTENCE, SENTENCE.replace(",", ":")):
        seconds = min(timeit.repeat("redact(text)", number=2000, globals={"redact": redact, "text": text})) / 2000
        print(f"{seconds * 1e6:.1f} µs for {text!r}")


if __name__ == "__main__":
    main()
