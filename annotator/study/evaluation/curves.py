"""Simulated runs as learning curves."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from annotator.study.evaluation.simulation import Point
from annotator.study.progress.reading_cost import estimated_seconds
from trainer.files import atomic_write


@dataclass(frozen=True)
class CurvePoint:
    answers: int
    map: dict[str, float]
    precision_at_10: dict[str, float]
    auc: dict[str, float]
    mean: float
    """Of the aspects' AUCs."""
    spread: float
    """The standard deviation of `mean` over the runs."""
    words: int
    person_hours: float


def average_runs(runs: Sequence[Sequence[Point]]) -> list[CurvePoint]:
    curve = []
    for points in zip(*runs, strict=True):
        answers, names = points[0].answers, list(points[0].retrieval)
        # By run, aspect and measure.
        scores = np.array([[astuple(point.retrieval[name]) for name in names] for point in points])
        maps, precisions, aucs = (dict(zip(names, own, strict=True)) for own in scores.mean(0).T.tolist())
        means, words = scores[..., 2].mean(1).tolist(), round(fmean(point.words for point in points))
        hours = estimated_seconds(words, answers * len(names)) / 3600
        spread = stdev(means) if len(runs) > 1 else 0.0
        curve.append(CurvePoint(answers, maps, precisions, aucs, fmean(means), spread, words, hours))
    return curve


def plot_curve(curve: Sequence[CurvePoint], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name in curve[0].auc:
        axes.plot([point.answers for point in curve], [point.map[name] for point in curve], "o-", label=name)
    axes.set(xlabel="answers for each aspect", ylabel="MAP on unseen documents")
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=150)
