"""What every model is given on one corpus, and how its vectors are scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.typing import NDArray

from annotator.store.studies import Study
from annotator.study.evaluation.splits import LabelledSplit
from annotator.workspace import Workspace


@dataclass(frozen=True)
class Task:
    corpus: str
    split: LabelledSplit
    """The study to start from, and the unseen texts."""
    aspects: Sequence[str]
    counts: Sequence[int]
    """Triplets an aspect at which the default learner is measured, rising. The others get the last."""
    teach: Callable[[Workspace, Study, int], object]
    """Brings the study up to that many triplets an aspect."""
    scored: Sequence[str]
    score: Callable[[dict[str, NDArray]], dict]
    """Takes the vectors of the `scored` texts, by aspect."""
    unlabelled: Callable[[], Sequence[str]]
    """Texts to pretrain word vectors on."""
    extend: Callable[[Workspace, Study], None] = lambda workspace, study: None
    """Adds what the study needs before it is taught."""
