"""The documents that an aspect learns on, seen through its projection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.heads.linear_algebra import spread
from trainer.heads.prototypes import Prototypes, clustering_strength
from trainer.inference.features import Features
from trainer.inference.projection import Projection


@dataclass(frozen=True)
class Pool:
    projection: Projection
    views: dict[str, Tensor]
    """(N, view width) each."""
    summaries: NDArray[np.bool_] | None = None
    """(N,) rows that are unlike the texts which the head will see, and stay out of every sample."""

    @classmethod
    def through(
        cls, projection: Projection, features: Iterable[Features], summaries: NDArray[np.bool_] | None = None
    ) -> "Pool":
        """The documents come in parts, as all their sentences at once may not fit in memory."""
        parts = [projection(part) for part in features]
        views = {view: torch.cat([part[view] for part in parts]) for view in projection.matrices}
        return cls(projection, views, summaries)

    def __len__(self) -> int:
        return len(next(iter(self.views.values())))

    def take(self, rows: Tensor | NDArray) -> dict[str, Tensor]:
        return {name: view[rows] for name, view in self.views.items()}

    def sample(self, size: int = hp.SAMPLE) -> dict[str, Tensor]:
        rows = np.arange(len(self)) if self.summaries is None else np.flatnonzero(~self.summaries)
        return self.take(rows[spread(len(rows), size).numpy()])

    @cached_property
    def pretrained(self) -> "Pool":
        """As it was before any deep retrain, unless the trunk has nothing else."""
        kept = {name: view for name, view in self.views.items() if name not in ("learned", "attended")}
        return replace(self, views=kept) if "whole" in kept and len(kept) < len(self.views) else self

    @cached_property
    def prototypes(self) -> Prototypes:
        return Prototypes.of(self.sample()["local"])

    @cached_property
    def clustered(self) -> float:
        return clustering_strength(self.sample(hp.SAMPLE // 2)["full"][:, : hp.NARROW_VIEW])

    @cached_property
    def far(self) -> float:
        """The cosine in the full view below which documents are far apart."""
        sample = self.sample(300)["full"]
        return (sample @ sample.T).quantile(hp.FAR).item()
