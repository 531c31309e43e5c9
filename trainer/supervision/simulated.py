"""An annotator who answers from labels. Nothing that learns or selects is ever given one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trainer.supervision.labels import Labels
from trainer.triplets import Answer

CHOICES = (Answer.LEFT, Answer.RIGHT, Answer.BOTH, Answer.NEITHER)


@dataclass(frozen=True)
class SimulatedAnnotator:
    name: str = "simulated"
    lapses: float = 0.1
    """How often the answer ignores the documents."""
    always_left: bool = False
    """Whether such an answer is Left, rather than any of the four at random."""
    ties: Literal["both or neither", "tie", "guess"] = "both or neither"
    """What they say where the sides are equally alike. A guess is left or right at random."""

    def answer(self, labels: Labels, anchor: int, left: int, right: int, rng: np.random.Generator) -> Answer:
        if rng.random() >= self.lapses:
            answer = labels.answer(anchor, left, right)
        else:
            answer = Answer.LEFT if self.always_left else CHOICES[rng.integers(4)]
        if answer in (Answer.BOTH, Answer.NEITHER) and self.ties != "both or neither":
            return Answer.TIE if self.ties == "tie" else CHOICES[rng.integers(2)]
        return answer
