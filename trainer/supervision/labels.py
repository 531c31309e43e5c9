"""A column of classes or ratings, as a notion of which documents are alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import NDArray

from trainer.errors import InputError
from trainer.evaluation.retrieval import Retrieval, class_retrieval
from trainer.triplets import Answer

NO_LABEL = ("", "no majority")
MIDDLE_RATING = 3


@dataclass(frozen=True)
class Labels:
    values: Sequence[str | float | None]
    """Floats are ratings, strings are classes, and None is no label."""

    @classmethod
    def parse(cls, cells: Sequence[str]) -> "Labels":
        """Numbers from 1 to 5 that lie on both sides of 3 are ratings; anything else is a class."""
        names = [None if cell.strip().casefold() in NO_LABEL else cell.strip() for cell in cells]
        if len(set(names) - {None}) < 2:
            raise InputError("A label column needs at least two different values.")
        try:
            ratings = [None if name is None else float(name) for name in names]
        except ValueError:
            return cls(names)
        given = [rating for rating in ratings if rating is not None]
        on_scale = all(map(math.isfinite, given)) and 1 <= min(given) < MIDDLE_RATING < max(given) <= 5
        return cls(ratings if on_scale else names)

    @property
    def classes(self) -> list[str | None]:
        """For retrieval AUC. Ratings are below 3 or above it."""
        return [_side(value) if isinstance(value, float) else value for value in self.values]

    def retrieval(self, vectors: NDArray) -> Retrieval:
        """Among the last documents, whose `vectors` these are."""
        return class_retrieval(vectors, self.classes[-len(vectors) :])

    def distance(self, first: int, second: int) -> float | None:
        one, other = self.values[first], self.values[second]
        if one is None or other is None:
            return None
        return (
            abs(one - other) if isinstance(one, float) and isinstance(other, float) else float(one != other)
        )

    def answer(self, anchor: int, left: int, right: int) -> Answer:
        """Where the distances differ by under 1 it is both, if each is in the class or within one point."""
        to_left, to_right = self.distance(anchor, left), self.distance(anchor, right)
        if to_left is None or to_right is None:
            return Answer.SKIP
        if abs(to_left - to_right) < 1:
            furthest_alike = 1 if isinstance(self.values[anchor], float) else 0
            return Answer.BOTH if max(to_left, to_right) <= furthest_alike else Answer.NEITHER
        return Answer.LEFT if to_left < to_right else Answer.RIGHT


def _side(rating: float) -> str | None:
    return None if rating == MIDDLE_RATING else "low" if rating < MIDDLE_RATING else "high"
