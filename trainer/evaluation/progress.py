"""How far an aspect has come, and whether more answers are worth their cost. No labels are needed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import StatisticsError, correlation
from typing import Any

FEWEST_JUDGMENTS = 60
LOOK_BACK = 2 / 3
"""The present is compared with the time when there was this share of the judgments."""
STABLE = 0.97


@dataclass(frozen=True)
class Agreement:
    agreed: int = 0
    count: int = 0

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(self.agreed + other.agreed, self.count + other.count)

    def __sub__(self, other: "Agreement") -> "Agreement":
        return Agreement(self.agreed - other.agreed, self.count - other.count)

    @property
    def share(self) -> float | None:
        return self.agreed / self.count if self.count else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        z2 = 1.96**2
        centre = (self.agreed + z2 / 2) / (self.count + z2)
        spread = self.agreed * (self.count - self.agreed) / max(1, self.count)
        half = (z2 * (spread + z2 / 4)) ** 0.5 / (self.count + z2)
        return max(0.0, centre - half), min(1.0, centre + half)


def annotator_agreement(picks: Iterable[tuple[int, ...]]) -> Agreement:
    """Over pairs who saw the same three documents. A pick is annotator, anchor, nearer and farther."""
    nearer: dict[tuple[int, int, int], dict[int, int]] = defaultdict(dict)
    for annotator, anchor, *sides in picks:
        nearer[anchor, min(sides), max(sides)][annotator] = sides[0]
    agreed = [first == second for by in nearer.values() for first, second in combinations(by.values(), 2)]
    return Agreement(sum(agreed), len(agreed))


@dataclass(frozen=True)
class Progress:
    judgments: int
    checks: Agreement
    forecasts: Agreement
    """Over all answers so far, each against the head that was live before it was learned."""
    likenesses: list[float]
    """Cosines of fixed pairs of documents, to compare heads by."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Progress":
        return cls(
            data["judgments"], Agreement(**data["checks"]), Agreement(**data["forecasts"]), data["likenesses"]
        )


@dataclass(frozen=True)
class Advice:
    verdict: str
    """One of "too early to tell", "keep going", "run a deep retrain" and "stop"."""
    reason: str
    stability: float | None = None
    recent_forecasts: Agreement = Agreement()


def advise(curve: Sequence[Progress], deep_judgments: int) -> Advice:
    """`curve` is oldest first; `deep_judgments` is how many of the aspect's the last deep retrain saw."""
    if not curve or curve[-1].judgments < FEWEST_JUDGMENTS:
        return Advice("too early to tell", f"Advice starts at {FEWEST_JUDGMENTS} judgments.")
    latest = curve[-1]
    earlier = _at(curve, latest.judgments * LOOK_BACK)
    if earlier is None or not earlier.judgments:
        return Advice("too early to tell", "There is no earlier version to compare with yet.")
    stability, recent = _stability(earlier, latest), latest.forecasts - earlier.forecasts
    before = earlier.forecasts - (_at(curve, earlier.judgments * LOOK_BACK) or curve[0]).forecasts

    if stability < STABLE:
        verdict, reason = (
            "keep going",
            "The last third of the answers still changed which documents are alike.",
        )
    elif _rose(before, recent) or _rose(earlier.checks, latest.checks):
        verdict, reason = "keep going", "The model is still getting better at predicting answers."
    elif deep_judgments < latest.judgments * LOOK_BACK:
        verdict, reason = "run a deep retrain", "Refits have levelled off; a deep retrain may get more."
    else:
        verdict, reason = "stop", "The last third of the answers changed little."
    return Advice(verdict, reason, stability, recent)


def _at(curve: Sequence[Progress], judgments: float) -> Progress | None:
    return next((point for point in reversed(curve) if point.judgments <= judgments), None)


def _rose(before: Agreement, after: Agreement) -> bool:
    return min(before.count, after.count) >= 10 and after.interval[0] > before.interval[1]


def _stability(earlier: Progress, latest: Progress) -> float:
    try:
        return correlation(earlier.likenesses, latest.likenesses)
    except StatisticsError:  # A pool too small or too uniform to tell.
        return 0.0
