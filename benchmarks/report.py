"""The tables of docs/benchmarks.md. Each function yields a header and then rows; a dash is unmeasured."""

from collections import Counter
from itertools import accumulate

from benchmarks.corpora import DESCRIPTIONS, MEASURES
from benchmarks.curves import Curve, mean_curve, peer_curves, seed_curves
from benchmarks.gain import advice_table, honesty_table, teaching_table
from benchmarks.language_model import model_table
from benchmarks.peer_suite import PEER_BUDGETS
from benchmarks.results import Rows
from benchmarks.speed import tables as speed
from benchmarks.suite import EXPERIMENTS, runs_of


def ours() -> Rows:
    """The largest fall is that of any seed below its own best so far, at any point that was measured."""
    yield ["run", "measure", "seeds", *PEER_BUDGETS, "largest fall", "neither"]
    for name in filter(runs_of, EXPERIMENTS):
        curves = [list(curve.values()) for curve in seed_curves(name)]
        fall = max(best - now for own in curves for best, now in zip(accumulate(own, max), own, strict=True))
        given = sum((Counter(run[-1]["given"]) for run in runs_of(name)), Counter())
        measure, neither = MEASURES[EXPERIMENTS[name].corpus].upper(), given["neither"] / given.total()
        yield [name, measure, len(curves), *_cells(mean_curve(name)), f"{fall:.3f}", f"{neither:.0%}"]


def all_measures() -> Rows:
    yield ["corpus", "model", "measure", *PEER_BUDGETS]
    for corpus in DESCRIPTIONS:
        for measure in ("map", "precision_at_10", "auc"):
            default = mean_curve(corpus, measure) or mean_curve(f"{corpus}-fast", measure)
            for model, curve in ({"ours": default} | peer_curves(corpus, measure)).items():
                yield [corpus, model, measure, *_cells(curve)]


def _cells(curve: Curve) -> list[str]:
    return [f"{curve[budget]:.3f}" if budget in curve else "–" for budget in PEER_BUDGETS]


TABLES = [
    ours,
    all_measures,
    honesty_table,
    advice_table,
    teaching_table,
    model_table,
    speed.encoding,
    speed.reading,
    speed.commands,
    speed.pages,
    speed.notebook,
]
