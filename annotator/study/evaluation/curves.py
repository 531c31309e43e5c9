"""Simulated runs as learning curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from annotator.study.evaluation.simulation import Point
from annotator.study.progress.reading_cost import estimated_seconds
from trainer.files import atomic_write


@dataclass(frozen=True)
class CurvePoint:
    answers: int
    auc: dict[str, float]
    mean: float
    spread: float
    """The standard deviation of `mean` over the runs."""
    words: int
    person_hours: float


def average_runs(runs: Sequence[Sequence[Point]]) -> list[CurvePoint]:
    curve = []
    for points in zip(*runs, strict=True):
        answers, means = points[0].answers, [fmean(point.auc.values()) for point in points]
        auc = {name: fmean(point.auc[name] for point in points) for name in points[0].auc}
        words = round(fmean(point.words for point in points))
        hours = estimated_seconds(words, answers * len(auc)) / 3600
        curve.append(
            CurvePoint(answers, auc, fmean(means), stdev(means) if len(runs) > 1 else 0.0, words, hours)
        )
    return curve


def plot_curve(curve: Sequence[CurvePoint], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name in curve[0].auc:
        axes.plot([point.answers for point in curve], [point.auc[name] for point in curve], "o-", label=name)
    axes.set(xlabel="answers for each aspect", ylabel="retrieval AUC on unseen documents")
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=150)
