"""Answered questions, in the one form that the trainer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from random import Random

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Answer(IntEnum):
    LEFT = 0
    RIGHT = 1
    TIE = 2
    """Both or neither, without saying which."""
    SKIP = 3
    BOTH = 4
    NEITHER = 5

    def agrees_with(self, other: "Answer") -> bool:
        """A plain tie agrees with both, and with neither."""
        return self == other or {self, other} in ({Answer.TIE, Answer.BOTH}, {Answer.TIE, Answer.NEITHER})


@dataclass(frozen=True)
class Triplets:
    """Judgments to learn from. Skips are never among them: "can't tell" is not a tie."""

    documents: NDArray[np.int64]
    """(n, 3) indices of the anchor, the left and the right document."""
    answers: NDArray[np.int64]
    annotators: NDArray[np.int64]
    forced: NDArray[np.bool_]
    """True where a tie was not on offer."""
    targeted: NDArray[np.bool_]
    """True where the question was picked to settle whether two groups are one."""
    weights: NDArray[np.float64]
    """1 for a person's answer. A language model's always weighs less."""

    @classmethod
    def of(
        cls,
        documents: ArrayLike,
        answers: ArrayLike,
        annotators: ArrayLike = 0,
        forced: ArrayLike = False,
        targeted: ArrayLike = False,
        weights: ArrayLike = 1.0,
    ) -> "Triplets":
        given = np.asarray(answers, np.int64)
        return cls(
            np.asarray(documents, np.int64).reshape(-1, 3),
            given,
            np.broadcast_to(np.asarray(annotators, np.int64), given.shape),
            np.broadcast_to(np.asarray(forced, np.bool_), given.shape),
            np.broadcast_to(np.asarray(targeted, np.bool_), given.shape),
            np.broadcast_to(np.asarray(weights, np.float64), given.shape),
        )[given != Answer.SKIP]

    @property
    def picked_a_side(self) -> NDArray[np.bool_]:
        return self.answers <= Answer.RIGHT

    @property
    def is_pair(self) -> NDArray[np.bool_]:
        """A pair has one document on both sides. Whoever brought it chose it, knowing the answer."""
        return self.documents[:, 1] == self.documents[:, 2]

    @property
    def by_model(self) -> NDArray[np.bool_]:
        return self.weights < 1

    @property
    def both_and_neither(self) -> tuple[float, float]:
        """Their summed weights."""
        return self.weights[self.answers == Answer.BOTH].sum(), self.weights[
            self.answers == Answer.NEITHER
        ].sum()

    def with_model_sample(self, most: int) -> "Triplets":
        """All of people's answers, and at most that many of a language model's, evenly spread."""
        kept, of_model = ~self.by_model, np.flatnonzero(self.by_model)
        kept[of_model[np.linspace(0, len(of_model) - 1, min(most, len(of_model))).astype(int)]] = True
        return self[kept]

    def with_model_leverage(self, most: float) -> "Triplets":
        """With all of a language model's answers weighing at most that much for each of people's."""
        scale = min(1.0, most * (~self.by_model).sum() / max(1e-9, self.weights[self.by_model].sum()))
        return replace(self, weights=np.where(self.by_model, scale * self.weights, 1.0))

    def __len__(self) -> int:
        return len(self.answers)

    def __add__(self, other: "Triplets") -> "Triplets":
        return Triplets(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def __getitem__(self, rows: NDArray | slice) -> "Triplets":
        return Triplets(*(getattr(self, field.name)[rows] for field in fields(self)))


def shuffled_sides(triplets: Sequence[Sequence[int]], seed: int) -> list[tuple[tuple[int, ...], Answer]]:
    """Each anchor, nearer and farther document as a question with its answer.

    With the nearer always on the left, the likelihood would take the answers for a side bias.
    """
    answers = Random(seed).choices([Answer.LEFT, Answer.RIGHT], k=len(triplets))
    return [
        ((anchor, *sides[:: 1 if answer == Answer.LEFT else -1]), answer)
        for (anchor, *sides), answer in zip(triplets, answers, strict=True)
    ]
