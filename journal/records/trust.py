"""How outcomes become a lesson's score and label."""

from typing import Literal, NamedTuple, get_args

Result = Literal["success", "failure", "neutral"]
# In the order in which Evidence counts them.
RESULTS: tuple[Result, ...] = get_args(Result)
LABELS = ("low", "unproven", "high")
NEUTRAL_SCORE = 0.5
ENOUGH_OUTCOMES = 5
_Z = 1.96


class Thresholds(NamedTuple):
    high: float = 0.7
    low: float = 0.3


class Evidence(NamedTuple):
    successes: int = 0
    failures: int = 0
    neutrals: int = 0
    set_score: float | None = None
    # A label that another tool gave apart from the score. It stands until outcomes or tuning say otherwise.
    set_label: str | None = None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval of the success rate."""
        trials = self.successes + self.failures
        if not trials:
            return 0.0, 1.0
        centre = self.successes + _Z**2 / 2
        spread = _Z * (self.successes * self.failures / trials + _Z**2 / 4) ** 0.5
        low, high = (centre - spread) / (trials + _Z**2), (centre + spread) / (trials + _Z**2)
        return (low if self.successes else 0.0), (high if self.failures else 1.0)

    @property
    def enough(self) -> bool:
        """True if there are enough outcomes to judge by."""
        return self.successes + self.failures + self.neutrals >= ENOUGH_OUTCOMES

    @property
    def decisive(self) -> bool:
        low, high = self.interval
        return self.enough and not low <= NEUTRAL_SCORE <= high

    @property
    def set_directly(self) -> bool:
        """True if the score is one that someone set, and that outcomes have not yet overruled."""
        return self.set_score is not None and not self.decisive

    @property
    def can_be_labelled(self) -> bool:
        return self.enough or self.set_score is not None

    @property
    def score(self) -> float:
        if self.decisive:
            return self.interval[0]
        return NEUTRAL_SCORE if self.set_score is None else self.set_score

    def label(self, thresholds: Thresholds) -> str:
        """Return the trust label under these thresholds."""
        if self.set_label in LABELS and not self.decisive and thresholds == Thresholds():
            return self.set_label
        if self.can_be_labelled and self.score >= thresholds.high:
            return "high"
        if self.can_be_labelled and self.score <= thresholds.low:
            return "low"
        return "unproven"


def quartiles(scores: list[float]) -> Thresholds:
    """Return the 75th and 25th percentiles, or the default thresholds when there are no scores."""
    if not scores:
        return Thresholds()
    ordered = sorted(scores)
    return Thresholds(high=ordered[len(ordered) * 3 // 4], low=ordered[len(ordered) // 4])
