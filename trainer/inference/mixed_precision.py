"""Vectors at the speed of bfloat16 that stay close to those of float32."""

from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor

from .features import Features, learned
from .head import Head
from .trunk import Trunk

ENCODED_TOGETHER = 512
PROBES, NUDGE, MOST_TURN = 6, 0.01, 0.0007


def encode_texts(trunk: Trunk, heads: Sequence[Head], texts: Sequence[str]) -> list[Tensor]:
    """(len(texts), width) for each head. A text that comes twice is read once."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    distinct, order = list(rows) or [""], torch.tensor([rows[text] for text in texts], dtype=torch.long)

    def encode(part: list[str]) -> list[Tensor]:
        return stable_vectors(heads, trunk.features(part), lambda row: trunk.exact_features([part[row]]))

    parts = [encode(distinct[at : at + ENCODED_TOGETHER]) for at in range(0, len(distinct), ENCODED_TOGETHER)]
    return [torch.cat(vectors)[order] for vectors in zip(*parts, strict=True)]


def stable_vectors(
    heads: Sequence[Head], features: Features, exactly: Callable[[int], Features]
) -> list[Tensor]:
    """A deep model can leave a text on a knife's edge, where rounding would turn its vector.

    `exactly` reads each of those few texts again in float32.
    """
    exactly, results = cache(exactly), []
    for head in heads:
        blocks = head.projection.blocks(features)
        vectors = head.embed(head.projection.views(blocks))
        for row in _rounding_sensitive_rows(head, blocks, vectors):
            vectors[row] = head(exactly(row))[0]
        results.append(vectors)
    return results


def _rounding_sensitive_rows(head: Head, blocks: dict[str, Tensor], vectors: Tensor) -> list[int]:
    """Those that a nudge to the learned features turns."""
    turns, generator = torch.zeros(len(vectors)), torch.Generator().manual_seed(0)
    for name in [name for name in blocks if name.startswith(learned(""))]:
        for nudge in NUDGE * torch.randn(PROBES, blocks[name].shape[1], generator=generator):
            nudged = head.embed(head.projection.views(blocks | {name: blocks[name] + nudge}))
            turns += (1 - (nudged * vectors).sum(1)) / PROBES
    return (turns > MOST_TURN).nonzero().flatten().tolist()
