"""Vectors at the speed of bfloat16 that stay close to those of float32."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from .features import Features, learned
from .head import Head
from .trunk import Trunk

PROBES, NUDGE, MOST_TURN = 6, 0.01, 0.0007


def encode_texts(trunk: Trunk, heads: Sequence[Head], texts: Sequence[str]) -> list[Tensor]:
    """(len(texts), width) for each head."""
    features, exactly = trunk.features(texts), cache(lambda row: trunk.exact_features([texts[row]]))
    return [steady_vectors(head, features, exactly) for head in heads]


def steady_vectors(head: Head, features: Features, exactly: Callable[[int], Features]) -> Tensor:
    """A deep model can leave a text on a knife's edge, where rounding would turn its vector.

    Nudging the learned features finds those few texts, and `exactly` reads each again in float32.
    """
    vectors, turns = head(features), torch.zeros(len(features))
    generator = torch.Generator().manual_seed(0)
    for name in [name for name in head.lens.centres if name.startswith(learned(""))]:
        block = features.blocks[name].float()
        for nudge in NUDGE * torch.randn(PROBES, block.shape[1], generator=generator):
            nudged = head(replace(features, blocks=features.blocks | {name: block + nudge}))
            turns += (1 - (nudged * vectors).sum(1)) / PROBES
    for row in (turns > MOST_TURN).nonzero().flatten().tolist():
        vectors[row] = head(exactly(row))[0]
    return vectors
