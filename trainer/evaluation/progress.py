"""How far an aspect has come, and whether more answers are worth their cost. No labels are needed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

TOO_EARLY = "too early to tell"
FEWEST_ANSWERS = 20
"""Held out, for a comparison with the untrained model."""
FEWEST_JUDGMENTS = 60
LOOK_BACK = 0.6
"""The present is compared with the time when there was this share of the judgments."""
STABLE = {"coarse": 0.97, "graded": 0.90, "grouped": 0.95}
"""Groups gain slowly and for long, a few neighbours at a time, so they must be steadier to count as done."""
CEILING, STABLE_GROUPS_AT_CEILING = 0.9, 0.87
"""With this share of the top ten alike, little is left to gain."""
FEWEST_TO_STOP = 250
"""An early model stays near the untrained one by design, which looks like being done. Only a coarse aspect at
its ceiling is done sooner."""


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
class Estimate:
    """A share, or a difference of two, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.0%} ({100 * self.low:.0f}–{self.high:.0%})"

    @property
    def points(self) -> list[int]:
        return [round(100 * share) for share in (self.value, self.low, self.high)]


@dataclass(frozen=True)
class Gain:
    """How often a search's ten nearest neighbours are alike."""

    verdict: str
    """One of "better", "worse", "no clear difference" and "too early to tell"."""
    now: Estimate
    untrained: Estimate
    difference: Estimate
    backbone: str
    """The better one, where a study has two."""
    answers: int
    """The held-out answers about near neighbours that it rests on."""

    @classmethod
    def of(
        cls, now: Estimate, untrained: Estimate, difference: Estimate, backbone: str, answers: int
    ) -> Self:
        verdict = (
            "better" if difference.low > 0 else "worse" if difference.high < 0 else "no clear difference"
        )
        return cls(
            verdict if answers >= FEWEST_ANSWERS else TOO_EARLY, now, untrained, difference, backbone, answers
        )

    @property
    def is_known(self) -> bool:
        return self.verdict != TOO_EARLY

    @property
    def headline(self) -> str:
        relation = "than" if self.verdict in ("better", "worse") else "from"
        return f"{self.verdict.capitalize()} {relation} the untrained model"

    def __str__(self) -> str:
        if not self.is_known:
            return (
                f"Too early to tell. A comparison with the untrained model takes {FEWEST_ANSWERS} answers to "
                f"the study's own questions about near neighbours, and there are {self.answers}."
            )
        value, low, high = self.difference.points
        return (
            f"{self.headline}. Of a search's ten nearest neighbours, {self.now} are alike, against "
            f"{self.untrained} with {self.backbone}. That is {value:+} points ({low:+} to {high:+})."
        )


@dataclass(frozen=True)
class CurvePoint:
    judgments: int
    precision: Estimate


@dataclass(frozen=True)
class Example:
    """A search, by the ids that users see."""

    query: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Progress:
    """What the answers had bought, when one head was measured."""

    judgments: int
    checks: Agreement
    gain: Gain | None = None
    """None without an untrained backbone to compare with, or with too few documents."""
    curve: list[CurvePoint] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    regime: str = "graded"
    stability: float | None = None
    """Against the model that had `LOOK_BACK` of the judgments."""


@dataclass(frozen=True)
class Advice:
    verdict: str
    """From `advise`, or else "not asking" or "not learning"."""
    reason: str
    stability: float | None = None


def advise(
    progress: Progress | None, answered: int, deep_judgments: int, has_long_texts: Callable[[], bool]
) -> Advice:
    """`answered` counts checks and skips too. The latest deep retrain, live or not, saw `deep_judgments`."""
    if answered < FEWEST_JUDGMENTS:
        return Advice(TOO_EARLY, f"Advice starts at {FEWEST_JUDGMENTS} judgments.")
    if not progress:
        return Advice(TOO_EARLY, "The live version has not been measured yet.")
    gain, stability, is_coarse = progress.gain, progress.stability, progress.regime == "coarse"
    is_at_ceiling = gain and gain.is_known and gain.now.value >= CEILING
    if gain and gain.verdict == "worse":
        verdict, reason = "look into it", "Read the disagreements, and exclude, reword or roll back."
    elif progress.regime not in STABLE:  # It is steady only because it stays the untrained model.
        verdict, reason = (
            "keep going",
            "The model cannot predict the answers yet. If that lasts, reword the aspect.",
        )
    elif stability is None or stability < _steady_from(progress.regime, bool(is_at_ceiling)):
        verdict, reason = "keep going", "The latest answers still changed which documents are alike."
    elif progress.judgments < FEWEST_TO_STOP and not (is_at_ceiling and is_coarse):
        verdict, reason = "keep going", "The model is steady, but often takes more answers than this to move."
    elif deep_judgments < progress.judgments / 2 and not (is_at_ceiling or (is_coarse and has_long_texts())):
        verdict, reason = "run a deep retrain", "Refits have levelled off; a deep retrain may get more."
    else:
        verdict, reason = "stop", "The last two fifths of the answers changed little."
    return Advice(verdict, reason, stability)


def _steady_from(regime: str, is_at_ceiling: bool) -> float:
    return STABLE_GROUPS_AT_CEILING if is_at_ceiling and regime == "grouped" else STABLE[regime]
