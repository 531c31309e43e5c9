"""Small linear models of a coarse aspect: a few classes, a scale or a low-dimensional space."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional

LEVELS = torch.linspace(-1, 1, 5)
INTERCEPT = 0.3


class Family(StrEnum):
    """What a component takes the aspect to be."""

    CLASSES = "classes"
    SCALE = "scale"
    """Of ordered levels."""
    SPACE = "space"


@dataclass(frozen=True)
class Component:
    """One guess at what the aspect is like: a linear model on one view."""

    family: Family
    view: str
    weights: Tensor
    """(view width + 1, rank); the last row is the intercept."""
    shape: Tensor
    """(len(LEVELS),) a scale's log prior over levels; a space's tie band and threshold come first."""
    share: float = 0.0

    def positions(self, view: Tensor) -> Tensor:
        """(N, rank), laid out so that every later step runs along the documents."""
        return torch.addmm(INTERCEPT * self.weights[-1:].T, self.weights[:-1].T.contiguous(), view.T).T

    def activate(self, positions: Tensor) -> Tensor:
        """Positions (..., rank) as probabilities of the classes or levels, or as points on a sphere."""
        if self.family == Family.SPACE:
            return functional.normalize(functional.pad(positions, (0, 1), value=1.0), dim=-1)
        logits = positions * LEVELS + self.shape if self.family == Family.SCALE else positions
        # A softmax over a short last axis is not vectorised.
        return logits.movedim(-1, 0).softmax(0).movedim(0, -1)

    def embed(self, activations: Tensor) -> Tensor:
        """Activations as vectors whose dot product is their expected likeness, times the share."""
        if self.family == Family.SCALE:
            below = activations.cumsum(-1)[..., :-1]
            activations = torch.cat([below, 1 - below], -1) / math.sqrt(len(LEVELS) - 1)
        return activations * math.sqrt(self.share)


def embed_components(components: list[Component], views: dict[str, Tensor]) -> Tensor:
    """(N, width) the vectors of the components that have a share, side by side."""
    parts = [next(iter(views.values())).T[:0]]
    # Neighbours on one view share a product, which takes little longer than one component's.
    for view, group in groupby(
        (component for component in components if component.share), lambda component: component.view
    ):
        own = list(group)
        stacked = replace(own[0], weights=torch.cat([component.weights for component in own], 1))
        positions = stacked.positions(views[view]).split([component.weights.shape[1] for component in own], 1)
        parts += [
            component.embed(component.activate(rows)).T
            for component, rows in zip(own, positions, strict=True)
        ]
    return torch.cat(parts).T
