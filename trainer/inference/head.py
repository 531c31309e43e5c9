"""A head: a trunk's features to one aspect's vectors, whose cosine is a weighted blend of several parts'."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from .components import Component, Family, embed_components
from .features import Features
from .projection import Projection

ATTENTION_SHARPNESS = 20.0
FORMAT_1_VIEW_LENGTH = 0.3


def attention(local_view: Tensor, prototypes: Tensor) -> Tensor:
    """(N, K) how far each document belongs to each prototype. The floor keeps slow denormal numbers out."""
    logits = ATTENTION_SHARPNESS * local_view @ prototypes.T
    return (logits - logits.amax(1, keepdim=True)).clamp_min(-30).softmax(1)


@dataclass(frozen=True)
class FitState:
    """What the next fit and the selector start from. It plays no part in the vectors, nor in exports."""

    searched_at: int
    """The number of judgments when the blend was last fitted."""
    weights: dict[str, float]
    regimes: dict[str, float]
    noise: dict[str, list[float]]
    """The parameters of each annotator's noise, by id."""
    model_searched_at: int = 0
    """The number of a language model's answers at `searched_at`, which counts only people's."""


@dataclass(frozen=True, eq=False)
class Head:
    projection: Projection
    components: list[Component]
    """Those with no share are kept only to start the next fit from."""
    lengths: dict[str, float]
    """Of each view and each table's part of the vector."""
    prototypes: Tensor | None = None
    """(K, width of the local view) centres of small clusters."""
    tables: dict[str, Tensor] = field(default_factory=dict)
    """(K, width) each: a vector for each prototype, which documents get by their `attention`."""
    output: Tensor | None = None
    """(the parts' total width, width). Format 1 has none."""
    state: FitState | None = None

    def parts(self, views: dict[str, Tensor]) -> dict[str, Tensor]:
        """(N, width) unit vectors for each of `lengths`."""
        found = dict(views)
        if self.prototypes is not None:
            weights = attention(views["local"], self.prototypes)
            found |= {name: functional.normalize(weights @ table) for name, table in self.tables.items()}
        return {name: found[name] for name in self.lengths}

    def embed(self, views: dict[str, Tensor]) -> Tensor:
        """(N, width) unit vectors from the projection's views."""
        parts = (self.lengths[name] * part for name, part in self.parts(views).items())
        joined = torch.cat([embed_components(self.components, views), *parts], 1)
        return functional.normalize(joined if self.output is None else joined @ self.output)

    def __call__(self, features: Features) -> Tensor:
        return self.embed(self.projection(features))

    @cached_property
    def narrowed(self) -> "Head":
        """It gives the same vectors, and reads only the blocks of features that they depend on."""
        used = {*self.lengths, *(component.view for component in self.components if component.share)}
        used |= {"local"} if self.prototypes is not None else set()
        return replace(self, projection=self.projection.narrowed(used & self.projection.matrices.keys()))

    def save(self, path: Path) -> None:
        tensors = {"gate": self.projection.gate, "prototypes": self.prototypes, "output": self.output}
        tensors |= {f"centre/{name}": centre for name, centre in self.projection.centres.items()}
        tensors |= {f"projection/{view}": matrix for view, matrix in self.projection.matrices.items()}
        tensors |= {f"table/{name}": table for name, table in self.tables.items()}
        for index, component in enumerate(self.components):
            tensors |= {f"weights/{index}": component.weights, f"shape/{index}": component.shape}
        components = [(component.family, component.view, component.share) for component in self.components]
        config = {"members": components, "lengths": self.lengths, "state": self.state and asdict(self.state)}
        stored = {key: _compact(tensor) for key, tensor in tensors.items() if tensor is not None}
        save_file(stored, path, {"head": json.dumps(config)})

    @classmethod
    def load(cls, path: Path) -> "Head":
        with safe_open(path, "pt") as file:
            config = json.loads(file.metadata()["head"])
            tensors = {key: file.get_tensor(key).float().clone() for key in file.keys()}  # noqa: SIM118

        def under(prefix: str) -> dict[str, Tensor]:
            return {
                key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)
            }

        components = [
            Component(Family(family), view, tensors[f"weights/{index}"], tensors[f"shape/{index}"], share)
            for index, (family, view, share) in enumerate(config["members"])
        ]
        return cls(
            Projection(tensors["gate"], under("centre/"), under("projection/")),
            components,
            config.get("lengths") or {config["plain_view"]: FORMAT_1_VIEW_LENGTH},
            tensors.get("prototypes"),
            under("table/"),
            tensors.get("output"),
            FitState(**config["state"]) if config.get("state") else None,
        )


def _compact(tensor: Tensor) -> Tensor:
    """In float16 where that loses nothing, as a head is written after every answer."""
    half = tensor.half()
    return (half if half.float().equal(tensor) else tensor).clone(memory_format=torch.contiguous_format)
