"""Vectors at the speed of bfloat16 that stay close to those of float32."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .features import Features, learned
from .head import Head
from .trunk import Trunk

ENCODED_TOGETHER = {"cpu": 512, "cuda": 4096}
PROBES, NUDGE, MOST_TURN = 6, 0.003, 0.0007
"""The nudge is about six times what rounding usually does to a learned feature."""


def encode_texts(trunk: Trunk, heads: Sequence[Head], texts: Sequence[str]) -> list[Tensor]:
    """(len(texts), width) for each head. A text that comes twice is read once."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    distinct, order = list(rows) or [""], torch.tensor([rows[text] for text in texts], dtype=torch.long)
    heads, size = [head.narrowed for head in heads], ENCODED_TOGETHER.get(trunk.device.type, 512)
    trunk = trunk.narrowed({name for head in heads for name in head.projection.centres})

    def encode(part: list[str]) -> list[Tensor]:
        features = trunk.features(part)
        if not trunk.rounds_features:
            return [head(features) for head in heads]
        return stable_vectors(heads, features, lambda rows: trunk.exact_features([part[row] for row in rows]))

    parts = [encode(distinct[at : at + size]) for at in range(0, len(distinct), size)]
    return [torch.cat(vectors)[order] for vectors in zip(*parts, strict=True)]


def stable_vectors(
    heads: Sequence[Head], features: Features, exactly: Callable[[list[int]], Features]
) -> list[Tensor]:
    """A deep model can leave a text on a knife's edge, where rounding would turn its vector.

    `exactly` reads those few rows again in float32.
    """
    results, sensitive = [], []
    for head in heads:
        blocks = head.projection.blocks(features)
        results.append(head.embed(head.projection.views(blocks)))
        sensitive.append(_rounding_sensitive_rows(head, blocks, results[-1]))
    if again := sorted(set().union(*sensitive)):
        exact = exactly(again)
        for head, vectors, rows in zip(heads, results, sensitive, strict=True):
            vectors[rows] = head(exact)[list(map(again.index, rows))]
    return results


def _rounding_sensitive_rows(head: Head, blocks: dict[str, Tensor], vectors: Tensor) -> list[int]:
    """Those that a nudge to the learned features turns."""
    turns, generator = torch.zeros(len(vectors)), torch.Generator().manual_seed(0)
    for name in [name for name in blocks if name.startswith(learned(""))]:
        for nudge in NUDGE * torch.randn(PROBES, blocks[name].shape[1], generator=generator):
            nudged = head.embed(head.projection.views(blocks | {name: blocks[name] + nudge}))
            turns += (1 - (nudged * vectors).sum(1)) / PROBES
    return (turns > MOST_TURN).nonzero().flatten().tolist()
