"""Our own runs: the simulator on each corpus, with other annotators, backbones and selectors."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from annotator.study.evaluation.simulation import Plan, prepare_simulation, simulate
from annotator.study.evaluation.splits import LabelledSplit
from benchmarks.corpora import BACKBONES, DESCRIPTIONS, load_split
from benchmarks.results import RESULTS, recalled, remembered
from trainer.files import atomic_write
from trainer.supervision.simulated import SimulatedAnnotator

DEFAULT = Plan(range(0, 1001, 100), measure_retrains=True)
FAST = replace(DEFAULT, deep=False)
CAREFUL = tuple(SimulatedAnnotator(f"careful {number}") for number in range(3))
CARELESS = (SimulatedAnnotator("at random", 1), SimulatedAnnotator("always left", 1, always_left=True))


@dataclass(frozen=True)
class Experiment:
    corpus: str
    plan: Plan
    backbone: str = "default"
    documents: int | None = None
    """For a study of only the first few."""


def _variants(corpus: str) -> dict[str, Experiment]:
    return {
        corpus: Experiment(corpus, DEFAULT),
        f"{corpus}-fast": Experiment(corpus, FAST),
        f"{corpus}-small": Experiment(corpus, DEFAULT, documents=300),
        **{f"{corpus}-{name}": Experiment(corpus, FAST, name) for name in ("minilm", "e5")},
        **{
            f"{corpus}-{ties}": Experiment(corpus, replace(FAST, annotators=[SimulatedAnnotator(ties=ties)]))
            for ties in ("tie", "guess")
        },
        f"{corpus}-careless": Experiment(corpus, replace(FAST, annotators=CAREFUL + CARELESS)),
        f"{corpus}-random": Experiment(corpus, replace(FAST, selector="random")),
    }


EXPERIMENTS = {name: experiment for corpus in DESCRIPTIONS for name, experiment in _variants(corpus).items()}
"""All seeds of a corpus share one split, so that its features are cached once."""


def measure(data: Path, name: str, seed: int) -> None:
    remembered(f"{name}-{seed}", partial(_run, data, EXPERIMENTS[name], seed))


def runs_of(name: str) -> list[list[dict]]:
    """The points of each seed that has been measured."""
    return [run for seed in range(10) if (run := recalled(f"{name}-{seed}"))]


def prepared_home(name: str, split: LabelledSplit, backbone: str = "default") -> Path:
    home = RESULTS / f"home-{name}-{len(split.corpus.documents)}-{backbone}"
    if not home.exists():
        with atomic_write(home) as draft:
            prepare_simulation(split, draft, BACKBONES[backbone])
    return home


def _run(data: Path, experiment: Experiment, seed: int) -> list[dict]:
    split = load_split(data, experiment.corpus, experiment.documents)
    home = prepared_home(experiment.corpus, split, experiment.backbone)
    return [asdict(point) for point in simulate(split, home, experiment.plan, seed)]
