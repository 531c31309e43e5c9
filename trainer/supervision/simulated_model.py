"""A language model as a benchmark imagines it. Nothing that learns or selects is ever given one."""

from dataclasses import dataclass

import numpy as np

from trainer.supervision.labels import Labels
from trainer.supervision.simulated import CHOICES
from trainer.triplets import Answer


@dataclass(frozen=True)
class SimulatedModel:
    """It gives the same answer whenever it is asked the same, so asking again mends none of its errors."""

    misread: float = 0.0
    """The share of the documents that it always takes for some other document."""
    leaning: float = 0.0
    """The share of the questions that it answers Left, whatever the documents."""
    lapses: float = 0.0
    """The share that it answers at random."""

    def answer(self, labels: Labels, anchor: int, left: int, right: int, seed: int) -> Answer:
        rng = np.random.default_rng([seed, anchor, left, right])
        if rng.random() < self.lapses:
            return CHOICES[rng.integers(4)]
        if rng.random() < self.leaning:
            return Answer.LEFT
        return labels.answer(*(self._read(labels, row, seed) for row in (anchor, left, right)))

    def _read(self, labels: Labels, row: int, seed: int) -> int:
        rng = np.random.default_rng([seed, row])
        if rng.random() >= self.misread:
            return row
        return next(
            int(other) for other in rng.permutation(len(labels.values)) if labels.values[other] is not None
        )
