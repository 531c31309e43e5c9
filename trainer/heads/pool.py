"""The documents that an aspect learns on, seen through a projection fitted to them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor
from torch.nn import functional

from trainer.inference.features import Features, learned
from trainer.inference.projection import Projection

VIEW_WIDTH = 128
STRETCH = 0.25
SAMPLE = 4000
"""Means, axes and clusters are estimated from this many documents at most."""

VIEWS = {
    "gated": {"gated": 1.0, "whole": 0.25, "lexical": 0.25},
    "whole": {"whole": 1.0, "lexical": 0.8},
    "learned": {"learned": 1.0, "gated": 0.25, "whole": 0.25, "lexical": 0.2},
}
"""The weight of each block in each view. A view exists where the trunk has the block of its name."""


@dataclass(frozen=True)
class Pool:
    projection: Projection
    views: dict[str, Tensor]
    """(N, VIEW_WIDTH) each."""
    _clusters: dict[tuple[str, int], Tensor] = field(default_factory=dict)

    @classmethod
    def through(cls, projection: Projection, features: Iterable[Features]) -> "Pool":
        """The documents come in parts, as all their sentences at once may not fit in memory."""
        parts = [projection(part) for part in features]
        return cls(
            projection, {view: torch.cat([part[view] for part in parts]) for view in projection.matrices}
        )

    def __len__(self) -> int:
        return len(next(iter(self.views.values())))

    @property
    def pretrained_views(self) -> dict[str, Tensor]:
        """Those that no judgment has shaped."""
        return {name: view for name, view in self.views.items() if name != "learned"}

    def sample(self, view: str, size: int) -> Tensor:
        return self.views[view][_spread(len(self), size)]

    def clusters(self, view: str, count: int) -> Tensor:
        """(VIEW_WIDTH, count) unit centroids; the same ones every time."""
        if (view, count) not in self._clusters:
            points = self.sample(view, SAMPLE).numpy()
            with warnings.catch_warnings(action="ignore"):  # A tiny pool leaves clusters empty.
                centroids, _ = kmeans2(points, count, iter=15, minit="++", rng=count)
            self._clusters[view, count] = functional.normalize(torch.from_numpy(centroids).nan_to_num()).T
        return self._clusters[view, count]


def projection_rows(count: int) -> list[int]:
    """The documents that `fit_projection` looks at."""
    return _spread(count, SAMPLE).tolist()


def fit_projection(features: Features, aspect: str, query: Tensor) -> Projection:
    """`aspect` names the trunk's learned block, and `query` is the trunk's vector of the description."""
    features = features.take(torch.tensor(projection_rows(len(features))))
    used = {"whole", "lexical", learned(aspect)} & features.blocks.keys()
    centres = {name: features.blocks[name].float().mean(0) for name in used}
    projection = Projection(_fit_gate(features, query), centres, {})
    if len(features.sentences):
        centres["gated"] = projection.gated(features).mean(0)
    blocks = {name.partition(":")[0]: block for name, block in projection.blocks(features).items()}
    views = (
        ["learned"] if "learned" in blocks and "gated" not in blocks else [v for v in VIEWS if v in blocks]
    )
    return replace(projection, matrices={view: _principal_axes(blocks, VIEWS[view]) for view in views})


def _fit_gate(features: Features, query: Tensor) -> Tensor:
    gate = torch.zeros(3, len(query))
    if len(features.sentences):
        gate[0] = features.sentences.float().mean(0)
        gate[1] = functional.normalize(query - gate[0], dim=0)
        gate[2, 1] = 1
        relevance = Projection(gate, {}, {}).relevance(features)
        gate[2, :2] = torch.stack([relevance.mean(), relevance.std(correction=0).clamp_min(1e-3)])
    return gate


def _principal_axes(blocks: dict[str, Tensor], weights: dict[str, float]) -> Tensor:
    """PCA of the weighted blocks, with the weights folded into the axes.

    The leading axes are stretched, so that a few answers are explained by what the corpus varies in most.
    """
    scales = torch.cat(
        [
            torch.full(
                block.shape[1:], weights.get(name, 0) / max(1e-6, block.square().sum(1).mean().item() ** 0.5)
            )
            for name, block in blocks.items()
        ]
    )
    used = scales > 0
    weighted = (torch.cat(list(blocks.values()), 1) * scales)[:, used].double()
    variances, directions = torch.linalg.eigh(weighted.T @ weighted)
    stretch = (variances / variances[-1].clamp_min(1e-12)).clamp_min(1e-4) ** STRETCH
    leading = (directions * stretch).flip(1)[:, :VIEW_WIDTH].float()
    axes = torch.zeros(len(scales), VIEW_WIDTH)
    axes[used, : leading.shape[1]] = leading * scales[used, None]
    return axes


def _spread(count: int, size: int) -> Tensor:
    return torch.linspace(0, count - 1, min(count, size), dtype=torch.float64).long()
