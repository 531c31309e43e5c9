"""Filling a batch of screens from ranked questions, with no document twice and no near-duplicates."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import numpy as np

NEAR_DUPLICATE = 0.65
"""The share of five-character pieces that two texts have in common, from which they count as one."""

Documents = tuple[int, ...]
Ranking = Callable[[int | None], Iterable[Sequence[int]]]
"""Questions, best first: with any anchor, or with the given one."""


@dataclass
class Batch:
    text_of: Callable[[int], str]
    run_length: int = 1
    used: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._pieces = cache(lambda document: _pieces(self.text_of(document)))

    def fill(self, ranking: Ranking, count: int, run: tuple[int, int] | None = None) -> list[Documents]:
        """Up to `count` screens. `run`, an anchor and how many screens it has left, is finished first."""
        screens = self._run(ranking(run[0]), run[0], min(count, run[1])) if run else []
        for anchor, *sides in ranking(None):
            if len(screens) >= count:
                break
            if self._fits([anchor, *sides], new=[anchor, *sides]):
                questions = _first_then([anchor, *sides], ranking, anchor)
                screens += self._run(questions, anchor, min(self.run_length, count - len(screens)))
        return screens

    def _run(self, questions: Iterable[Sequence[int]], anchor: int, length: int) -> list[Documents]:
        screens: list[Documents] = []
        for _, *sides in questions:
            if self._fits([anchor, *sides], new=sides):
                screens.append((anchor, *sides))
                self.used.update(screens[-1])
            if len(screens) >= length:
                break
        return screens

    def _fits(self, shown: list[int], new: list[int]) -> bool:
        if len(set(shown)) < len(shown) or self.used.intersection(new):
            return False
        pairs = combinations(map(self._pieces, shown), 2)
        return all(len(first & second) < NEAR_DUPLICATE * len(first | second) for first, second in pairs)


def random_ranking(documents: Sequence[int], count: int, rng: np.random.Generator) -> Ranking:
    def ranking(anchor: int | None) -> list[list[int]]:
        questions = rng.choice(documents, (100 + 10 * count, 3))
        if anchor is not None:
            questions[:, 0] = anchor
        return questions.tolist()

    return ranking


def shuffled(documents: Documents, rng: np.random.Generator) -> Documents:
    """With the sides in random order, so that neither gives away what the model expects."""
    return (documents[0], *rng.permutation(documents[1:]).tolist())


def _first_then(first: Sequence[int], ranking: Ranking, anchor: int) -> Iterator[Sequence[int]]:
    """Lazy, as most screens need only the first."""
    yield first
    yield from ranking(anchor)


def _pieces(text: str) -> frozenset[str]:
    letters = re.sub(r"\W+", " ", text[:3000].casefold()).strip() or text
    return frozenset(letters[start : start + 5] for start in range(max(1, len(letters) - 4)))
