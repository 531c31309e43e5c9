"""What a corpus shows by itself: many small clusters, and how strongly it is clustered at all."""

from dataclasses import dataclass

import torch
from scipy.cluster.hierarchy import fcluster, linkage
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.heads.linear_algebra import nearest, rounded


@dataclass(frozen=True)
class Prototypes:
    """K clusters that are small enough to be of one kind, whatever the aspect's groups turn out to be."""

    centres: Tensor
    """(K, width) unit vectors in the local view, of smoothed documents: none is a document's own."""
    smoothed: Tensor
    """(K, width) the same, drawn towards their neighbours."""
    sizes: Tensor

    @classmethod
    def of(cls, view: Tensor) -> "Prototypes":
        """Ward's method on smoothed vectors gives far purer clusters than k-means."""
        once = _smoothed(view)
        tree = linkage(torch.pdist(once).numpy(), "ward")
        clusters = torch.from_numpy(fcluster(tree, hp.MOST_PROTOTYPES, "maxclust") - 1).long()
        sizes = clusters.bincount().float()

        def means(vectors: Tensor) -> Tensor:
            sums = torch.zeros(len(sizes), view.shape[1]).index_add(0, clusters, vectors)
            return rounded(functional.normalize(sums))

        return cls(means(once), means(_smoothed(once)), sizes)


def clustering_strength(view: Tensor) -> float:
    """From 0 to 1, by the clustering coefficient of the neighbour graph above that of shuffled axes."""
    shuffled = view.gather(0, torch.rand(view.shape, generator=torch.Generator().manual_seed(0)).argsort(0))

    def coefficient(vectors: Tensor) -> float:
        near = nearest(functional.normalize(vectors), hp.NEIGHBOURS)
        return (near[near][..., None] == near[:, None, None]).any(-1).float().mean().item()

    excess = coefficient(view) - coefficient(shuffled)
    return min(1.0, max(0.0, (excess - hp.CLUSTERED_FROM) / (hp.CLUSTERED_BY - hp.CLUSTERED_FROM)))


def _smoothed(view: Tensor) -> Tensor:
    """Half of each vector, and half the weighted mean of it and its neighbours."""
    near = torch.cat([view[:, None], view[nearest(view, hp.NEIGHBOURS)]], 1)
    weights = (hp.NEIGHBOUR_SHARPNESS * near @ view[..., None]).softmax(1)
    return functional.normalize(view + (weights * near).sum(1))
