"""How many made-up credentials redaction masks, what else it alters, and how fast it is. See docs/measurements.md.

python scripts/benchmarks/bench_secrets.py [WORK_ITEMS.jsonl.gz] [--show]
"""

import base64
import random
import re
import string
import sysconfig
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from common import argument_parser, haystacks

from journal.redact import redact

CASES = Path(__file__).with_name("secret_cases")
ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = "summer dragon harbor violet monkey copper winter falcon".split()


def made_up(kind: str, chance: random.Random) -> str:
    """Return a credential of the kind that a form names between « and »."""

    def drawn(alphabet: str, length: int) -> str:
        return "".join(chance.choices(alphabet, k=length))

    if kind == "password":
        kind = chance.choice(["signs", "plain", "chosen"])
    if kind == "key":
        kind = chance.choice(["hex", "token", "base64"])
    pem = f"-----BEGIN EC PRIVATE{' '}KEY-----\n{drawn(ALPHANUMERIC, 128)}"
    return {
        "signs": drawn(ALPHANUMERIC, 3) + drawn("!#%&()*+/?@^~", 1) + drawn(ALPHANUMERIC + "!#*+-_", 8) + "7",
        "plain": drawn(ALPHANUMERIC, chance.randint(9, 20)) + drawn(string.digits, 1),
        "chosen": chance.choice(WORDS).title() + drawn(string.digits, chance.randint(2, 4)) + chance.choice(["", "!"]),
        "hex": chance.randbytes(chance.choice([16, 20, 32])).hex(),
        "token": drawn(ALPHANUMERIC, chance.randint(32, 48)),
        "base64": base64.b64encode(chance.randbytes(chance.randint(24, 48))).decode(),
        "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
        "pem": base64.b64encode(pem.encode()).decode(),
    }[kind]


def cases(name: str) -> list[str]:
    """Return the cases of a file, which has one to a line and writes ⏎ for a line break."""
    return [line.replace("⏎", "\n") for line in (CASES / f"{name}.txt").read_text("utf-8").splitlines()]


def measure_forms(name: str, show: bool) -> None:
    """Print the share of credentials that are masked: no five of their characters in a row are left."""
    chance, forms, draws, missed = random.Random(1), cases(name), 20, 0
    for form in forms:
        before, kind, after = re.split("[«»]", form)
        left = []
        for secret in (made_up(kind, chance) for _ in range(draws)):
            cleaned = redact(before + secret + after)[0]
            parts = (secret[start : start + 5] for start in range(len(secret) - 4))
            if any(part in cleaned and part not in before + after for part in parts):
                left.append(cleaned)
        missed += len(left)
        if show and left:
            print(f"    {len(left)} of {draws}: {left[0]!r}")
    print(f"{name}: {1 - missed / len(forms) / draws:.1%} masked, of {draws} credentials in each of {len(forms)} forms")


def standard_library() -> Iterator[str]:
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if not {"site-packages", "test"} & set(path.relative_to(root).parts):
            yield path.read_text(errors="replace")


def work_items(path: Path) -> Iterator[str]:
    for tracker in haystacks(path.parent, path.name.removesuffix(".jsonl.gz")):
        yield from (item["text"] for item in tracker["docs"])


def measure(name: str, texts: list[str], show: bool) -> None:
    """Print how much is masked in texts that hold no credential, and the speed."""
    start = time.process_time()
    results = [redact(text) for text in texts]
    seconds, size = time.process_time() - start, sum(map(len, texts))
    lines, masked = sum(text.count("\n") + 1 for text in texts), sum(count for _, count in results)
    altered, speed = sum(count > 0 for _, count in results), size / seconds / 1e6
    print(f"{name}: {masked} masked in {altered} of {len(texts):,} texts, {lines:,} lines; {speed:.0f} M characters/s")
    for text, (cleaned, count) in zip(texts, results, strict=True):
        if show and count:
            kept = set(cleaned.splitlines())
            print(*(f"    {line.strip()[:160]}" for line in text.splitlines() if line not in kept), sep="\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("work_items", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true", help="print each line that lost something")
    options = parser.parse_args()
    measure_forms("forms", options.show)
    # These guide to unseen text only while nobody mends the rules for them, so their misses aren't shown.
    measure_forms("forms-held-out", False)
    measure("harmless", cases("harmless"), options.show)
    measure("standard library", list(standard_library()), options.show)
    if options.work_items:
        measure("work items", list(work_items(options.work_items)), options.show)


if __name__ == "__main__":
    main()
