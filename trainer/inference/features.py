"""What a trunk makes of texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Features:
    """Features of N documents with S sentences in all. A trunk without sentences has S = 0."""

    blocks: dict[str, Tensor]
    """(N, width) each: "whole", and maybe "second", "lexical", `learned(aspect)` and `attended(aspect)`."""
    sentences: Tensor
    """(S, width) vectors, document after document."""
    spans: Tensor
    """(S, 2) where each sentence starts and ends in its text, in characters."""
    counts: Tensor
    """(N,) sentences in each document."""

    @classmethod
    def of_blocks(cls, blocks: dict[str, Tensor]) -> "Features":
        counts = torch.zeros(len(blocks["whole"]), dtype=torch.long)
        return cls(blocks, torch.zeros(0, 1), torch.zeros(0, 2, dtype=torch.long), counts)

    @classmethod
    def join(cls, parts: Sequence["Features"]) -> "Features":
        return cls(
            {name: torch.cat([part.blocks[name] for part in parts]) for name in parts[0].blocks},
            torch.cat([part.sentences for part in parts]),
            torch.cat([part.spans for part in parts]),
            torch.cat([part.counts for part in parts]),
        )

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> "Features":
        blocks = {key[6:]: value for key, value in tensors.items() if key.startswith("block/")}
        return cls(blocks, tensors["sentences"], tensors["spans"], tensors["counts"])

    def as_tensors(self) -> dict[str, Tensor]:
        """For storing, in float16."""
        tensors = {f"block/{name}": block.half().contiguous() for name, block in self.blocks.items()}
        return tensors | {"sentences": self.sentences.half(), "spans": self.spans, "counts": self.counts}

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def owners(self) -> Tensor:
        """(S,) the document of each sentence."""
        return torch.repeat_interleave(self.counts)

    def take(self, rows: Tensor) -> "Features":
        counts = self.counts[rows]
        shifts = self.counts.cumsum(0)[rows] - counts.cumsum(0)
        picked = torch.arange(int(counts.sum())) + shifts.repeat_interleave(counts)
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return Features(blocks, self.sentences[picked], self.spans[picked], counts)


def learned(aspect: str) -> str:
    """The name of the block that a trunk learned for an aspect."""
    return f"learned:{aspect}"


def attended(aspect: str) -> str:
    """The name of the block that an aspect's token gate pools."""
    return f"attended:{aspect}"
