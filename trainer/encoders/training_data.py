"""All that an encoder is given to train on."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from trainer.triplets import Triplets


@dataclass(frozen=True)
class AspectTrainingData:
    key: str
    """Names the block that the trunk learns for this aspect."""
    triplets: Triplets
    """Indices are into the training data's texts."""
    targets: Tensor | None = None
    """(N, width) each text's pseudo-label, for a coarse aspect. The papers' models do without."""
    description: str = ""


@dataclass(frozen=True)
class TrainingData:
    texts: list[str]
    """The pool, without the documents that are set aside for checks."""
    excerpts: list[str]
    """The same texts, with the long ones cut down to their most relevant sentences."""
    aspects: list[AspectTrainingData]
    backbone: str
    seed: int
    summaries: frozenset[int] = frozenset()
    """Which texts are summaries of others."""
    word_vectors: Path | None = None
    """A word2vec or GloVe file to start from; without one, word vectors are trained on the documents."""

    @property
    def documents(self) -> list[str]:
        """The texts without the summaries, whose repeats would make a rare word look common."""
        return [text for row, text in enumerate(self.texts) if row not in self.summaries]

    @property
    def judgments(self) -> int:
        return sum(len(aspect.triplets) for aspect in self.aspects)
