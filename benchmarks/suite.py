"""Our own runs: the simulator on each corpus, and the ablations on CEBaB."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from annotator.study.evaluation.simulation import Plan, prepare_simulation, simulate
from benchmarks.corpora import load_split
from benchmarks.peer_suite import BACKBONES
from benchmarks.results import RESULTS, recalled, remembered
from trainer.files import atomic_write
from trainer.supervision.simulated import SimulatedAnnotator

BUDGETS = (0, 100, 200, 300, 400, 500, 700, 1000)
FAST = Plan(BUDGETS, deep=False)
CAREFUL = tuple(SimulatedAnnotator(f"careful {number}") for number in range(3))
CARELESS = (SimulatedAnnotator("at random", 1), SimulatedAnnotator("always left", 1, always_left=True))
LONG_CORPORA = ("hotel_restaurant", "cohen", "beer")


@dataclass(frozen=True)
class Experiment:
    corpus: str
    plan: Plan
    backbone: str = "e5"
    wording: str = "good"


EXPERIMENTS = {
    "cebab": Experiment("cebab", Plan(BUDGETS)),
    "cebab-fast": Experiment("cebab", FAST),
    **{corpus: Experiment(corpus, Plan(BUDGETS)) for corpus in LONG_CORPORA},
    **{f"{corpus}-fast": Experiment(corpus, FAST) for corpus in LONG_CORPORA},
    "cebab-minilm": Experiment("cebab", Plan((*BUDGETS, 3000)), "minilm"),
    **{
        f"{corpus}-minilm": Experiment(corpus, replace(FAST, budgets=(*BUDGETS, 3000)), "minilm")
        for corpus in LONG_CORPORA
    },
    "cebab-e5-base": Experiment("cebab", FAST, "e5-base"),
    "cebab-minilm-fast": Experiment("cebab", FAST, "minilm"),
    **{
        f"cebab-{name}": Experiment("cebab", replace(FAST, selector=name))
        for name in ("random", "margin", "information")
    },
    **{
        f"cebab-{name}": Experiment("cebab", Plan(BUDGETS[:4], deep=False), wording=name)
        for name in ("vague", "misleading")
    },
    **{
        f"cebab-{name}": Experiment("cebab", replace(FAST, screen=name))
        for name in ("same-anchor", "all-aspects")
    },
    **{
        f"hotel_restaurant-{name}": Experiment("hotel_restaurant", replace(FAST, screen=name))
        for name in ("triplet", "same-anchor")
    },
    "cohen-triplet": Experiment("cohen", replace(FAST, screen="triplet")),
    # Of 1,000 answers by all five, the careful three give 600.
    "cebab-careless": Experiment("cebab", Plan((1000,), deep=False, annotators=CAREFUL + CARELESS)),
    "cebab-careful": Experiment("cebab", Plan((600,), deep=False, annotators=CAREFUL)),
}
"""All seeds of a corpus share one split, so that its features are cached once."""


def measure(data: Path, name: str, seed: int) -> None:
    remembered(f"{name}-{seed}", partial(_run, data, EXPERIMENTS[name], seed))


def runs_of(name: str) -> list[list[dict]]:
    """The points of each seed that has been measured."""
    return [run for seed in range(10) if (run := recalled(f"{name}-{seed}"))]


def _run(data: Path, experiment: Experiment, seed: int) -> list[dict]:
    home = RESULTS / f"home-{experiment.corpus}-{experiment.backbone}"
    if not home.exists():
        with atomic_write(home) as draft:
            prepare_simulation(load_split(data, experiment.corpus), draft, BACKBONES[experiment.backbone])
    split = load_split(data, experiment.corpus, experiment.wording)
    return [asdict(point) for point in simulate(split, home, experiment.plan, seed)]
