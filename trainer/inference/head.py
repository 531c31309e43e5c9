"""A head: a trunk's features to one aspect's vectors, as a weighted mixture of small models."""

import json
import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from .features import Features
from .projection import Projection

LEVELS = torch.linspace(-1, 1, 5)
INTERCEPT = 0.3
BASE_VIEW_WEIGHT = 0.3
"""The length of the base view in a vector, which orders the documents that the components find alike."""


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
    """(len(LEVELS),) a scale's log prior over levels; a space's tie band comes first."""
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


def cosines_with(components: Tensor, base_view: Tensor, direction: Tensor) -> Tensor:
    """(N,) `Head.embed(views) @ direction` from `embed_components` and the base view, kept apart."""
    own, base = direction.split([components.shape[1], base_view.shape[1]])
    lengths = (components.square().sum(1) + BASE_VIEW_WEIGHT**2).sqrt()
    return (components @ own + base_view @ (BASE_VIEW_WEIGHT * base)) / lengths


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


@dataclass(frozen=True, eq=False)
class Head:
    projection: Projection
    components: list[Component]
    """Those with no share are kept only to start the next fit from."""
    base_view: str
    notes: dict = field(default_factory=dict)
    """What fitting wants to remember. It plays no part in the vectors, and is left out of exports."""

    def embed(self, views: dict[str, Tensor]) -> Tensor:
        """(N, width) unit vectors from the projection's views."""
        base = BASE_VIEW_WEIGHT * views[self.base_view]
        return functional.normalize(torch.cat([embed_components(self.components, views), base], 1))

    def __call__(self, features: Features) -> Tensor:
        return self.embed(self.projection(features))

    def save(self, path: Path) -> None:
        tensors = {"gate": self.projection.gate}
        tensors |= {f"centre/{name}": centre for name, centre in self.projection.centres.items()}
        tensors |= {f"projection/{view}": matrix for view, matrix in self.projection.matrices.items()}
        for index, component in enumerate(self.components):
            tensors |= {f"weights/{index}": component.weights, f"shape/{index}": component.shape}
        components = [(component.family, component.view, component.share) for component in self.components]
        config = {"members": components, "plain_view": self.base_view, "notes": self.notes}
        copies = {key: tensor.clone(memory_format=torch.contiguous_format) for key, tensor in tensors.items()}
        save_file(copies, path, {"head": json.dumps(config)})

    @classmethod
    def load(cls, path: Path) -> "Head":
        with safe_open(path, "pt") as file:
            config = json.loads(file.metadata()["head"])
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118

        def under(prefix: str) -> dict[str, Tensor]:
            return {
                key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)
            }

        components = [
            Component(Family(family), view, tensors[f"weights/{index}"], tensors[f"shape/{index}"], share)
            for index, (family, view, share) in enumerate(config["members"])
        ]
        projection = Projection(tensors["gate"], under("centre/"), under("projection/"))
        return cls(projection, components, config["plain_view"], config["notes"])
