"""Fitting an aspect's projection: its views of the documents, from the corpus and the description alone."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.heads.linear_algebra import nearest, principal_axes, rounded, spread
from trainer.inference.features import Features, attended, learned
from trainer.inference.projection import Projection

if TYPE_CHECKING:
    from trainer.inference.trunk import Trunk

COMPONENT_VIEWS = ("gated", "whole", "learned")
ALTERNATIVES = re.compile(r"(?:^|:)\s*((?:[^:,]+,)+[^:,]+?),?\s+or\s+([^:,]+)$")
ONLY_EXAMPLES = re.compile(r"\b(such as|e\.g|for (example|instance)|etc|including|other|else)\b", re.I)

Blocks = dict[str, Tensor]


def projection_rows(count: int) -> list[int]:
    """The documents that `fit_projection` looks at."""
    return spread(count, hp.SAMPLE).tolist()


def listed_values(description: str) -> list[str]:
    """The values of an aspect that is described as "tone: angry, neutral or friendly"."""
    found = ALTERNATIVES.search(description.strip().rstrip(".")[-500:])
    if not found or ONLY_EXAMPLES.search(description):
        return []
    return [value.strip() for value in [*found[1].split(","), found[2]]]


def describe(trunk: "Trunk", features: Features, aspect: str, description: str) -> Projection:
    """The projection for an aspect with this description."""
    values = listed_values(description)
    return fit_projection(
        features, aspect, trunk.query(description), trunk.features(values) if values else None
    )


def fit_projection(
    features: Features, aspect: str, query: Tensor, values: Features | None = None
) -> Projection:
    """`aspect` names the trunk's learned block, and `query` is the trunk's vector of the description."""
    features = features.take(torch.tensor(projection_rows(len(features))))
    used = {"whole", "second", "lexical", learned(aspect), attended(aspect)} & features.blocks.keys()
    centres = {name: features.blocks[name].float().mean(0) for name in used}
    projection = Projection(_fit_gate(features, query), centres, {})
    if len(features.sentences):
        centres["gated"] = projection.gated(features).mean(0)
    blocks = {name.partition(":")[0]: block for name, block in projection.blocks(features).items()}
    weights = dict(hp.VIEW_BLOCKS)
    if "learned" in blocks and "gated" not in blocks:  # A trunk that reads words has nothing pretrained.
        weights, values = dict.fromkeys(["learned", "full", "local"], weights["learned"]), None
    matrices = {
        view: _axes(blocks, weights[view], hp.NARROW_VIEW, hp.STRETCH)
        for view in COMPONENT_VIEWS
        if view in blocks and view in weights
    }
    matrices["full"] = _axes(blocks, weights["full"], hp.FULL_VIEW, 0)
    matrices["local"] = _whitened(blocks, _axes(blocks, weights["local"], hp.NARROW_VIEW, 0))
    if "attended" in blocks:
        matrices["attended"] = _axes(blocks, weights["attended"], hp.FULL_VIEW, 0)
    if values:
        matrices["listed"] = _towards(blocks, values)
    return replace(projection, matrices={view: rounded(matrix) for view, matrix in matrices.items()})


def _fit_gate(features: Features, query: Tensor) -> Tensor:
    gate = torch.zeros(3, len(query))
    if len(features.sentences):
        gate[0] = features.sentences.float().mean(0)
        gate[1] = functional.normalize(query - gate[0], dim=0)
        gate[2, 1] = 1
        relevance = Projection(gate, {}, {}).relevance(features)
        gate[2, :2] = torch.stack([relevance.mean(), relevance.std(correction=0).clamp_min(1e-3)])
    return gate


def _axes(blocks: Blocks, weights: dict[str, float], width: int, stretch: float) -> Tensor:
    """PCA of the weighted blocks, with the weights folded into the axes."""
    lengths = {name: max(1e-3, block.square().sum(1).mean().item() ** 0.5) for name, block in blocks.items()}
    scales = torch.cat(
        [torch.full(block.shape[1:], weights.get(name, 0) / lengths[name]) for name, block in blocks.items()]
    )
    used, axes = scales > 0, torch.zeros(len(scales), width)
    directions, variances = principal_axes((torch.cat(list(blocks.values()), 1) * scales)[:, used], width)
    axes[used] = directions * variances.clamp_min(1e-4) ** stretch * scales[used, None]
    return axes


def _whitened(blocks: Blocks, axes: Tensor) -> Tensor:
    """Near neighbours mostly differ in wording, so the directions in which they do are shrunk."""
    view = functional.normalize(torch.cat(list(blocks.values()), 1) @ axes)
    differences = (view[:, None] - view[nearest(view, hp.NEIGHBOURS // 2)]).flatten(0, 1)
    directions, variances = principal_axes(differences, view.shape[1])
    return axes @ directions / variances.lerp(variances.mean(), hp.WHITENING_SHRINKAGE).sqrt()


def _towards(blocks: Blocks, values: Features) -> Tensor:
    """Axes along which the backbones tell the listed values apart."""
    rows = [
        functional.normalize(values.blocks[name] - values.blocks[name].mean(0))
        if name in ("whole", "second")
        else torch.zeros(len(values), block.shape[1])
        for name, block in blocks.items()
    ]
    return torch.cat(rows, 1).T
