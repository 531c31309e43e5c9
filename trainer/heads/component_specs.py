"""The components that a head tries. The answers decide among them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer.heads.pool import Pool
from trainer.inference.head import LEVELS, Component, Family

CLUSTER_SHARPNESS = 12.0


@dataclass(frozen=True)
class ComponentSpec:
    family: Family
    view: str
    rank: int
    penalty: float
    """On the squared distance of the weights from `prior`."""
    clustered: bool = False
    """Whether the classes are expected to be the corpus's own clusters."""

    def prior(self, pool: Pool) -> Tensor:
        if self.clustered:
            return functional.pad(CLUSTER_SHARPNESS * pool.clusters(self.view, self.rank), (0, 0, 0, 1))
        return torch.zeros(pool.views[self.view].shape[1] + 1, self.rank)

    def start(self, pool: Pool, generator: torch.Generator) -> Component:
        """Zero weights are a saddle, so others start in a random direction in which the corpus varies."""
        weights = self.prior(pool)
        if not self.clustered:
            sample = pool.sample(self.view, 500)
            direction = sample.T @ (sample @ torch.randn(sample.shape[1], self.rank, generator=generator))
            weights[:-1] = 0.5 * direction / (sample @ direction).square().mean().sqrt().clamp_min(1e-6)
        return Component(self.family, self.view, weights, torch.zeros(len(LEVELS)))


def component_specs(pool: Pool, judgments: int) -> list[ComponentSpec]:
    # Later questions are about ever harder documents; a firmer penalty keeps the fit from bending to them.
    firm = min(4.0, max(1.0, judgments / 250))
    is_large = len(pool) >= 1000
    return [
        spec
        for view in pool.views
        for spec in [
            ComponentSpec(Family.CLASSES, view, 2, 0.1 * firm),
            ComponentSpec(Family.CLASSES, view, 3, 0.1 * firm),
            ComponentSpec(Family.CLASSES, view, 6, 0.1 * firm),
            ComponentSpec(Family.CLASSES, view, 12, 0.05, clustered=True),
            *([ComponentSpec(Family.CLASSES, view, 20, 0.05, clustered=True)] if view != "gated" else []),
            *(
                [ComponentSpec(Family.CLASSES, view, 40, 0.05, clustered=True)]
                if view == "whole" and is_large
                else []
            ),
            ComponentSpec(Family.SCALE, view, 1, 0.05 * firm),
            ComponentSpec(Family.SPACE, view, 6, 1.5),
        ]
    ]
