"""Learning curves from the measured runs, ours and the peer's."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.corpora import DESCRIPTIONS
from benchmarks.peer_suite import PEER_ASPECTS, peer_results
from benchmarks.suite import runs_of

PEER_BUDGETS = (100, 300, 1000, 3000)


@dataclass(frozen=True)
class Subject:
    corpus: str
    aspects: list[str]
    targets: tuple[float, float, float]
    """At 100, 300 and 1,000 answers."""

    @property
    def compared(self) -> list[str]:
        """The aspects on which the peer is run."""
        return [aspect for aspect in self.aspects if aspect in PEER_ASPECTS[self.corpus]]


SUBJECTS = {
    "CEBaB": Subject("cebab", list(DESCRIPTIONS["cebab"]), (0.76, 0.81, 0.86)),
    "hotel_restaurant, domain": Subject("hotel_restaurant", ["domain"], (0.98, 0.99, 0.99)),
    "hotel_restaurant, sentiment": Subject("hotel_restaurant", ["sentiment"], (0.90, 0.92, 0.95)),
    "Cohen": Subject("cohen", ["review"], (0.95, 0.96, 0.98)),
    "beer": Subject("beer", list(DESCRIPTIONS["beer"]), (0.60, 0.65, 0.72)),
}


def curve(name: str, aspects: list[str] | None = None) -> dict[int, list[float]]:
    """For each budget, each seed's AUC averaged over the aspects."""
    found: dict[int, list[float]] = {}
    for point in (point for run in runs_of(name) for point in run):
        found.setdefault(point["answers"], []).append(fmean(point["auc"][a] for a in aspects or point["auc"]))
    return found


def peer_curve(subject: Subject, backbone: str = "minilm") -> dict[int, list[float]]:
    runs = {
        budget: peer_results(subject.corpus, subject.compared, backbone, budget) for budget in PEER_BUDGETS
    }
    return {
        budget: [fmean(result["auc"] for result in results)] for budget, results in runs.items() if results
    }


def cell(values: list[float] | None) -> str:
    if not values:
        return "–"
    return f"{fmean(values):.3f}" + (f" ±{stdev(values):.3f}" if len(values) > 1 else "")


def draw_curves(path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((13, 3), layout="constrained")
    for axes, (title, subject) in zip(figure.subplots(1, len(SUBJECTS)), SUBJECTS.items(), strict=True):
        lines = {
            "Aspectwise": (curve(subject.corpus, subject.aspects), "C0"),
            "without deep retrains": (curve(f"{subject.corpus}-fast", subject.aspects), "C9"),
            "peer": (peer_curve(subject) if subject.compared == subject.aspects else {}, "C1"),
        }
        for label, (points, colour) in lines.items():
            axes.plot(list(points), list(map(fmean, points.values())), ".-", color=colour, label=label)
        axes.plot([100, 300, 1000], subject.targets, "k_", markersize=12, label="target")
        axes.set(title=title, xlabel="answers for each aspect", xlim=(-30, 1050))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("retrieval AUC")
    figure.axes[0].legend(fontsize=7, loc="lower right", framealpha=0.5)
    figure.savefig(path, dpi=110)
