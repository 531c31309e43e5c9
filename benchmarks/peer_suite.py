"""Which runs of the peer there are, and how its settings are found."""

from functools import cache, partial
from pathlib import Path

from benchmarks.corpora import DESCRIPTIONS, load_split
from benchmarks.peer import Tuning, run_peer
from benchmarks.results import recalled, remembered

BACKBONES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "e5": "intfloat/e5-small-v2",
    "e5-base": "intfloat/e5-base-v2",
}
GRID = [
    Tuning(0.5, 1e-4, 3),
    Tuning(1.0, 1e-4, 3),
    Tuning(0.25, 1e-4, 3),
    Tuning(0.5, 4e-5, 3),
    Tuning(0.5, 2e-5, 3),
    Tuning(0.5, 2e-4, 3),
    Tuning(0.5, 1e-4, 6),
]
"""Tried on one CEBaB aspect at 300 answers, and judged by the very AUC that is reported."""
PEER_ASPECTS = {name: list(aspects) for name, aspects in DESCRIPTIONS.items()} | {"beer": ["taste"]}

split = cache(load_split)


def peer_name(corpus: str, aspect: str, backbone: str, answers: int) -> str:
    return f"peer-{corpus}-{aspect}-{backbone}-{answers}"


def best_tuning(data: Path) -> Tuning:
    def auc(tuning: Tuning) -> float:
        run = partial(run_peer, split(data, "cebab"), "food", BACKBONES["minilm"], 300, tuning)
        return remembered(f"tuning-{tuning}", run)["auc"]

    return max(GRID, key=auc)


def measure_peer(data: Path, corpus: str, backbone: str, answers: int) -> None:
    for aspect in PEER_ASPECTS[corpus]:
        run = partial(run_peer, split(data, corpus), aspect, BACKBONES[backbone], answers, best_tuning(data))
        remembered(peer_name(corpus, aspect, backbone, answers), run)


def peer_results(corpus: str, aspects: list[str], backbone: str, answers: int) -> list[dict]:
    """Empty unless every aspect has been measured."""
    results = [recalled(peer_name(corpus, aspect, backbone, answers)) for aspect in aspects]
    return results if all(results) else []
