"""The geometry of a learning curve, which a template draws as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from trainer.evaluation.progress import Progress

LEFT, RIGHT, TOP, BOTTOM = 36, 308, 8, 108
FEWEST_FORECASTS = 40
FEWEST_CHECKS = 5
"""Below this only the interval is drawn: a line through one or two checks jumps between 0 and 100%."""


@dataclass(frozen=True)
class CurveChart:
    """Lines are the `points` of SVG polylines, and ticks are a place and a value."""

    checks: str
    interval: str
    forecasts: str
    last: tuple[float, float] | None
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, float]]


def curve_chart(curve: Sequence[Progress]) -> CurveChart | None:
    """None while there is nothing to draw."""
    checked = [point for point in curve if point.checks.count]
    forecasts = _forecasts(curve)
    if not (checked or forecasts):
        return None
    widest = max(2, *(point.judgments for point in curve))

    def place(judgments: float, share: float | None) -> tuple[float, float]:
        x, y = LEFT + (RIGHT - LEFT) * judgments / widest, BOTTOM - (BOTTOM - TOP) * (share or 0)
        return round(x, 1), round(y, 1)

    def line(points: Sequence[tuple[int, float | None]]) -> str:
        return " ".join("{},{}".format(*place(*point)) for point in points)

    shares = [
        (point.judgments, point.checks.share) for point in checked if point.checks.count >= FEWEST_CHECKS
    ]
    low, high = ([(point.judgments, point.checks.interval[end]) for point in checked] for end in (0, 1))
    return CurveChart(
        line(shares),
        line(high + low[::-1]),
        line(forecasts),
        place(*shares[-1]) if shares else None,
        [(place(judgments, 0)[0], judgments) for judgments in (0, widest // 2, widest)],
        [(place(0, share)[1], share) for share in (0, 0.5, 1)],
    )


def _forecasts(curve: Sequence[Progress]) -> list[tuple[int, float | None]]:
    """The stored counts run over the aspect's life; these are for stretches long enough to mean something."""
    points, start = [], 0
    for index, point in enumerate(curve):
        if (stretch := point.forecasts - curve[start].forecasts).count >= FEWEST_FORECASTS:
            points.append((point.judgments, stretch.share))
            start = index
    return points if len(points) > 1 else []
