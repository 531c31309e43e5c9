"""The part of a head that needs no answers: features to a few *views* of the documents, for one aspect."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .features import Features

GATE_SHARPNESS = 3.0


@dataclass(frozen=True)
class Projection:
    gate: Tensor
    """(3, width): the corpus's mean sentence, the query, and the relevance's mean and deviation."""
    centres: dict[str, Tensor]
    """For each block used, its corpus mean."""
    matrices: dict[str, Tensor]
    """For each view, (total width of the blocks in name order, view width)."""

    def relevance(self, features: Features) -> Tensor:
        """(S,) how much each sentence is about the aspect, in standard deviations over the corpus."""
        return self._relevance(self._sentences(features))

    def gated(self, features: Features) -> Tensor:
        """(N, width) each document's sentences, weighted towards the relevant and the long ones."""
        lengths = (features.spans[:, 1] - features.spans[:, 0]).clamp_min(1)
        sentences = self._sentences(features)
        weights = (GATE_SHARPNESS * self._relevance(sentences).clamp(-8, 8)).exp() * lengths.sqrt()
        sentences *= weights[:, None]
        sums = sentences.new_zeros(len(features), sentences.shape[1]).index_add(0, features.owners, sentences)
        return functional.normalize(sums, eps=1e-30)

    def blocks(self, features: Features) -> dict[str, Tensor]:
        """The blocks in name order, centred. All but a learned one, whose length is confidence, are unit."""
        blocks = {}
        for name, centre in sorted(self.centres.items()):
            block = (self.gated(features) if name == "gated" else features.blocks[name].float()) - centre
            blocks[name] = block if name.startswith("learned:") else functional.normalize(block)
        return blocks

    def views(self, blocks: dict[str, Tensor]) -> dict[str, Tensor]:
        """(N, view width) unit vectors for each view."""
        joined = torch.cat(list(blocks.values()), 1)
        return {view: functional.normalize(joined @ matrix) for view, matrix in self.matrices.items()}

    def narrowed(self, views: Collection[str]) -> "Projection":
        """With only these views, and only the blocks that they read."""
        names = sorted(self.centres)
        widths = [len(self.centres[name]) for name in names]
        rows = {view: dict(zip(names, self.matrices[view].split(widths), strict=True)) for view in views}
        read = [name for name in names if any(own[name].any() for own in rows.values())] or names
        matrices = {view: torch.cat([own[name] for name in read]) for view, own in rows.items()}
        return Projection(self.gate, {name: self.centres[name] for name in read}, matrices)

    def __call__(self, features: Features) -> dict[str, Tensor]:
        return self.views(self.blocks(features))

    def _sentences(self, features: Features) -> Tensor:
        return functional.normalize(features.sentences.float() - self.gate[0])

    def _relevance(self, sentences: Tensor) -> Tensor:
        _, query, scale = self.gate
        return (sentences @ query - scale[0]) / scale[1]
