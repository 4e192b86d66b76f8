"""Measures whether trust follows a lesson's real usefulness, through the public tools.

    python scripts/benchmarks/bench_trust.py

100 lessons have a hidden usefulness, uniform in 0..1. Each of 10,000 episodes uses 8 at random, and succeeds with their
mean usefulness. Printed: Spearman's correlation of usefulness with what the journal then says of each lesson.
"""

from random import Random
from statistics import correlation, mean

from common import print_header, print_row

from journal import Journal

LESSONS, EPISODES, USED, SEEDS = 100, 10_000, 8, range(5)
LABELS = ("low", "unproven", "high")


def ranks(values):
    """Return each value's rank. Ties share the mean of their ranks."""
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def spearman(first, second):
    return correlation(ranks(first), ranks(second)) if len(set(second)) > 1 else 0.0


def simulate(seed):
    random = Random(seed)
    with Journal(":memory:", project="bench") as journal:
        usefulness = {
            journal.learn(f"Advice {number}", f"case {number}", scope="project")["ref"]: random.random()
            for number in range(LESSONS)
        }
        refs = list(usefulness)
        for _ in range(EPISODES):
            used = random.sample(refs, USED)
            succeeded = random.random() < mean(usefulness[ref] for ref in used)
            journal.outcome("success" if succeeded else "failure", refs=used)
        lessons = [journal.read(ref) for ref in refs]
        journal.call("memory_tune")
        measures = (
            [lesson["successes"] / (lesson["successes"] + lesson["failures"]) for lesson in lessons],
            [lesson["score"] for lesson in lessons],
            [LABELS.index(lesson["label"]) for lesson in lessons],
            [LABELS.index(journal.read(ref)["label"]) for ref in refs],
        )
    return [spearman(list(usefulness.values()), measure) for measure in measures]


def main():
    print_header("Seed", "Success rate", "Score", "Default labels", "Tuned labels")
    rows = []
    for seed in SEEDS:
        rows.append(simulate(seed))
        print_row(seed, *rows[-1])
    print_row("mean", *map(mean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
