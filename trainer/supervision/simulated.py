"""An annotator who answers from labels. Nothing that learns or selects is ever given one."""

from dataclasses import dataclass

import numpy as np

from trainer.supervision.labels import Labels
from trainer.triplets import Answer


@dataclass(frozen=True)
class SimulatedAnnotator:
    name: str = "simulated"
    lapses: float = 0.1
    """How often the answer ignores the documents."""
    always_left: bool = False
    """Whether such an answer is Left, rather than any of the three at random."""

    def answer(self, labels: Labels, anchor: int, left: int, right: int, rng: np.random.Generator) -> Answer:
        if rng.random() < self.lapses:
            return Answer.LEFT if self.always_left else Answer(int(rng.integers(3)))
        return labels.answer(anchor, left, right)
