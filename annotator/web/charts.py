"""The geometry of a learning curve, which a template draws as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from trainer.evaluation.progress import Progress

LEFT, RIGHT, TOP, BOTTOM = 36, 308, 8, 108


@dataclass(frozen=True)
class CurveChart:
    """Lines are the `points` of SVG polylines, and ticks are a place and a value."""

    line: str
    interval: str
    untrained: float
    last: tuple[float, float]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, float]]


def curve_chart(progress: Progress | None) -> CurveChart | None:
    """None while there is nothing to draw."""
    if not (progress and progress.gain and len(curve := progress.curve) > 1):
        return None
    widest, untrained = curve[-1].judgments, progress.gain.untrained.value
    shares = [untrained, *(end for point in curve for end in (point.precision.low, point.precision.high))]
    lowest = min(0.8, math.floor(5 * min(shares)) / 5)
    highest = max(lowest + 0.2, math.ceil(5 * max(shares)) / 5)

    def place(judgments: float, share: float) -> tuple[float, float]:
        x = LEFT + (RIGHT - LEFT) * judgments / widest
        return round(x, 1), round(BOTTOM - (BOTTOM - TOP) * (share - lowest) / (highest - lowest), 1)

    def line(points: Iterable[tuple[int, float]]) -> str:
        return " ".join("{},{}".format(*place(*point)) for point in points)

    low, high = (
        [(p.judgments, p.precision.low) for p in curve],
        [(p.judgments, p.precision.high) for p in curve],
    )
    return CurveChart(
        line((point.judgments, point.precision.value) for point in curve),
        line(high + low[::-1]),
        place(0, untrained)[1],
        place(widest, curve[-1].precision.value),
        [(place(judgments, 0)[0], judgments) for judgments in (0, widest // 2, widest)],
        [(place(0, share)[1], share) for share in (lowest, (lowest + highest) / 2, highest)],
    )
