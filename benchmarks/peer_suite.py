"""Which runs of the peers there are."""

from functools import partial
from pathlib import Path

from benchmarks.corpora import BACKBONES, DESCRIPTIONS, load_split
from benchmarks.results import recalled, remembered

PEER_METHODS, PEER_BACKBONES, PEER_BUDGETS = ("mined", "random"), ("minilm", "e5"), (0, 100, 300, 1000)


def measure_peer(data: Path, corpus: str, method: str, backbone: str, answers: int) -> None:
    from benchmarks.peer import run_peer

    split = load_split(data, corpus)
    for aspect in DESCRIPTIONS[corpus]:
        run = partial(run_peer, split, aspect, BACKBONES[backbone], method, answers)
        remembered(_name(corpus, aspect, method, backbone, answers), run)


def peer_results(corpus: str, method: str, backbone: str, answers: int) -> list[dict]:
    """Empty unless every aspect has been measured."""
    results = [recalled(_name(corpus, aspect, method, backbone, answers)) for aspect in DESCRIPTIONS[corpus]]
    return results if all(results) else []


def _name(corpus: str, aspect: str, method: str, backbone: str, answers: int) -> str:
    return f"peer-{corpus}-{aspect}-{method if answers else 'untrained'}-{backbone}-{answers}"
