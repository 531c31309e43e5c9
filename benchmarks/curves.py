"""Learning curves from the measured runs, ours and the peers'."""

from pathlib import Path
from statistics import fmean

from benchmarks.corpora import DESCRIPTIONS, MEASURES
from benchmarks.peer_suite import PEER_BACKBONES, PEER_BUDGETS, PEER_METHODS, peer_results
from benchmarks.suite import EXPERIMENTS, runs_of

Curve = dict[int, float]


def seed_curves(name: str, measure: str = "") -> list[Curve]:
    """For each seed, the mean over the aspects. By default, of the measure that suits the corpus."""
    measure = measure or MEASURES[EXPERIMENTS[name].corpus]
    return [
        {point["answers"]: fmean(scores[measure] for scores in point["retrieval"].values()) for point in run}
        for run in runs_of(name)
    ]


def mean_curve(name: str, measure: str = "") -> Curve:
    curves = seed_curves(name, measure)
    budgets = EXPERIMENTS[name].plan.budgets if curves else []
    return {budget: fmean(curve[budget] for curve in curves) for budget in budgets}


def peer_curves(corpus: str, measure: str = "") -> dict[str, Curve]:
    """Those that have been measured, by name."""
    curves = {}
    for method in PEER_METHODS:
        for backbone in PEER_BACKBONES:
            runs = {budget: peer_results(corpus, method, backbone, budget) for budget in PEER_BUDGETS}
            curve = {
                n: fmean(r[measure or MEASURES[corpus]] for r in found) for n, found in runs.items() if found
            }
            if len(curve) > 1:
                curves[f"{method}, {backbone}"] = curve
    return curves


def draw_curves(path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 6), layout="constrained")
    for axes, corpus in zip(figure.subplots(2, 3).flat, DESCRIPTIONS, strict=True):
        ours = {"Aspectwise": mean_curve(corpus), "without deep retrains": mean_curve(f"{corpus}-fast")}
        for colour, (label, curve) in enumerate((ours | peer_curves(corpus)).items()):
            if curve:
                axes.plot(list(curve), list(curve.values()), ".-", color=f"C{colour}", label=label)
        axes.set(title=corpus, xlabel="answers for each aspect", ylabel=MEASURES[corpus].upper())
        axes.grid(alpha=0.3)
        axes.legend(fontsize=7)
    figure.savefig(path, dpi=100)
