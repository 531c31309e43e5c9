"""The sentences of a document that say most about an aspect."""

from collections.abc import Sequence

import torch

from trainer.inference.features import Features
from trainer.inference.projection import Projection

Span = tuple[int, int]


def relevant_spans(
    projections: Sequence[Projection], features: Features, characters: int
) -> list[list[Span]]:
    """For each document, in reading order, its most relevant sentences up to about `characters` in all."""
    if not len(features.sentences):
        return [[] for _ in range(len(features))]
    relevance = torch.stack([projection.relevance(features) for projection in projections]).amax(0)
    counts = features.counts.tolist()
    found = []
    for scores, spans in zip(relevance.split(counts), features.spans.split(counts), strict=True):
        ranked = spans[scores.argsort(descending=True)]
        lengths = ranked[:, 1] - ranked[:, 0]
        kept = ranked[lengths.cumsum(0) - lengths < characters]
        found.append(sorted((start, end) for start, end in kept.tolist()))
    return found
