"""How much the base view should count beside a head's components, judged on anchors that they have not seen.

Components have few dimensions. Where an aspect has many, as "the same method" has, they can explain the
answers about known anchors and still be worse than the base view for new ones. The log evidence cannot tell.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from trainer.heads.likelihood import USUAL_LAPSES
from trainer.triplets import Answer, Triplets

FOLDS = 3
EXPECTED_LOG_WEIGHTS = torch.tensor([1.5, -1.0])
"""The prior's centre, for the components and for the base view."""
GRID = torch.cartesian_prod(*[torch.linspace(-4, 4, 25)] * 2)
"""Departures from it. The loss has plateaus on which L-BFGS stops short."""


def balance(
    fit: Callable[[Triplets], Tensor], views: dict[str, Tensor], triplets: Triplets
) -> tuple[str, float]:
    """The view that helps most, and the weight of its cosine if the components' has weight 1.

    `fit` gives the components' vectors for the rows of `views`, fitted to the judgments it is given.
    """
    folds = np.unique(triplets.documents[:, 0], return_inverse=True)[1] % FOLDS
    components = torch.zeros(len(triplets))
    for fold in np.unique(folds) if folds.any() else []:
        components[folds == fold] = _leads(fit(triplets[folds != fold]), triplets[folds == fold])
    blends = {name: _blend(components, _leads(view, triplets)) for name, view in views.items()}
    best = min(blends, key=lambda name: blends[name][0])
    return best, blends[best][1]


def _leads(vectors: Tensor, triplets: Triplets) -> Tensor:
    """How much nearer the chosen side is than the other; zero for a tie."""
    anchor, left, right = vectors[torch.tensor(triplets.documents)].unbind(1)
    signs = (triplets.answers == Answer.LEFT).astype(np.float32) - (triplets.answers == Answer.RIGHT)
    return (anchor * (left - right)).sum(1) * torch.from_numpy(signs)


def _blend(components: Tensor, base: Tensor) -> tuple[float, float]:
    """Logistic regression on two leads: its loss, and the ratio of its weights."""
    weights = (EXPECTED_LOG_WEIGHTS + GRID).exp()
    logits = weights @ torch.stack([components, base])
    chances = USUAL_LAPSES / 2 + (1 - USUAL_LAPSES) * logits.sigmoid()
    loss, best = (0.5 * GRID.square().sum(1) - chances.log().sum(1)).min(0)
    return loss.item(), (weights[best, 1] / weights[best, 0]).item()
