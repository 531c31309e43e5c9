"""All that an encoder is given to train on."""

from dataclasses import dataclass

from torch import Tensor

from trainer.triplets import Triplets


@dataclass(frozen=True)
class AspectLesson:
    key: str
    """Names the block that the trunk learns for this aspect."""
    triplets: Triplets
    """Indices are into the lesson's texts."""
    targets: Tensor
    """(N, width) each text's settled position."""


@dataclass(frozen=True)
class Lesson:
    texts: list[str]
    """The pool, without the documents that are set aside for checks."""
    excerpts: list[str]
    """The same texts, with the long ones cut down to their most relevant sentences."""
    aspects: list[AspectLesson]
    backbone: str
    seed: int

    @property
    def judgments(self) -> int:
        return sum(len(aspect.triplets) for aspect in self.aspects)
