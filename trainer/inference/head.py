"""A head: a trunk's features to one aspect's vectors, as a weighted mixture of small models."""

import json
import math
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from .features import Features
from .lens import Lens

LEVELS = torch.linspace(-1, 1, 5)
INTERCEPT = 0.3
STOCK_WEIGHT = 0.3
"""The length of the plain view in a vector, which orders the documents that the members find alike."""


@dataclass(frozen=True)
class Member:
    """One guess at what the aspect is like: some "classes", a "scale" of levels, or a "space"."""

    family: str
    view: str
    weights: Tensor
    """(view width + 1, rank); the last row is the intercept."""
    shape: Tensor
    """(len(LEVELS),) a scale's log prior over levels; a space's tie band comes first."""
    share: float = 0.0

    def positions(self, view: Tensor) -> Tensor:
        """(N, rank), laid out so that every later step runs along the documents."""
        return torch.addmm(INTERCEPT * self.weights[-1:].T, self.weights[:-1].T.contiguous(), view.T).T

    def place(self, positions: Tensor) -> Tensor:
        """Positions (..., rank) as probabilities of the classes or levels, or as points on a sphere."""
        if self.family == "space":
            return functional.normalize(functional.pad(positions, (0, 1), value=1.0), dim=-1)
        logits = positions * LEVELS + self.shape if self.family == "scale" else positions
        # A softmax over a short last axis is not vectorised.
        return logits.movedim(-1, 0).softmax(0).movedim(0, -1)

    def embed(self, placed: Tensor) -> Tensor:
        """Placed documents as vectors whose dot product is their expected likeness, times the share."""
        if self.family == "scale":
            below = placed.cumsum(-1)[..., :-1]
            placed = torch.cat([below, 1 - below], -1) / math.sqrt(len(LEVELS) - 1)
        return placed * math.sqrt(self.share)


def project(members: Tensor, plain_view: Tensor, direction: Tensor) -> Tensor:
    """(N,) `Head.embed(views) @ direction` from `embed_members` and the plain view, without joining them."""
    own, plain = direction.split([members.shape[1], plain_view.shape[1]])
    lengths = (members.square().sum(1) + STOCK_WEIGHT**2).sqrt()
    return (members @ own + plain_view @ (STOCK_WEIGHT * plain)) / lengths


def embed_members(members: list[Member], views: dict[str, Tensor]) -> Tensor:
    """(N, width) the vectors of the members that have a share, side by side."""
    parts = [next(iter(views.values())).T[:0]]
    # Neighbours on one view share a product, which takes little longer than one member's.
    for view, group in groupby((member for member in members if member.share), lambda member: member.view):
        own = list(group)
        stacked = replace(own[0], weights=torch.cat([member.weights for member in own], 1))
        positions = stacked.positions(views[view]).split([member.weights.shape[1] for member in own], 1)
        parts += [member.embed(member.place(rows)).T for member, rows in zip(own, positions, strict=True)]
    return torch.cat(parts).T


@dataclass(frozen=True, eq=False)
class Head:
    lens: Lens
    members: list[Member]
    """Those with no share are kept only to start the next fit from."""
    plain_view: str
    notes: dict = field(default_factory=dict)
    """What fitting wants to remember. It plays no part in the vectors, and is left out of exports."""

    def embed(self, views: dict[str, Tensor]) -> Tensor:
        """(N, width) unit vectors from the lens's views."""
        plain = STOCK_WEIGHT * views[self.plain_view]
        return functional.normalize(torch.cat([embed_members(self.members, views), plain], 1))

    def __call__(self, features: Features) -> Tensor:
        return self.embed(self.lens(features))

    def save(self, path: Path) -> None:
        tensors = {"gate": self.lens.gate}
        tensors |= {f"centre/{name}": centre for name, centre in self.lens.centres.items()}
        tensors |= {f"projection/{view}": matrix for view, matrix in self.lens.projections.items()}
        for index, member in enumerate(self.members):
            tensors |= {f"weights/{index}": member.weights, f"shape/{index}": member.shape}
        members = [(member.family, member.view, member.share) for member in self.members]
        config = {"members": members, "plain_view": self.plain_view, "notes": self.notes}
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

        members = [
            Member(family, view, tensors[f"weights/{index}"], tensors[f"shape/{index}"], share)
            for index, (family, view, share) in enumerate(config["members"])
        ]
        lens = Lens(tensors["gate"], under("centre/"), under("projection/"))
        return cls(lens, members, config["plain_view"], config["notes"])
