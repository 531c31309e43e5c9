"""Draws from a head's posterior, by which a question's worth is judged."""

from dataclasses import dataclass

import torch
from torch import Tensor

from trainer.heads.component_specs import component_specs
from trainer.heads.likelihood import usual_answers
from trainer.heads.pool import Pool
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem
from trainer.inference.head import Component, Head
from trainer.triplets import Triplets

DRAWS = 48
SPREAD = 0.4
"""Draws stay this much nearer to the fit than Laplace has it, whose tails favour outlying documents."""


@dataclass(frozen=True)
class PosteriorSamples:
    """What the head might be, over a shortlist of M documents."""

    draws: list[tuple[Component, Tensor]]
    """For each component, the (M, draws, K) activations of its draws, whose number follows its share."""
    vectors: Tensor
    """(M, width) the head's own vectors."""

    @classmethod
    def of(
        cls, head: Head, pool: Pool, triplets: Triplets, shortlist: Tensor, seed: int
    ) -> "PosteriorSamples":
        problem, generator = Problem(triplets, head.notes["habits"]), torch.Generator().manual_seed(seed)
        views = {name: view[shortlist] for name, view in pool.views.items()}
        draws, total = [], sum(component.share for component in head.components)
        for spec, component in zip(component_specs(pool, len(triplets)), head.components, strict=True):
            if count := round(DRAWS * component.share / total):
                posterior = Posterior.of(component, pool.views[component.view], problem, spec.penalty)
                weights = component.weights + SPREAD * posterior.deviations(count, generator)
                drawn = Component(
                    component.family, component.view, weights.permute(1, 0, 2).flatten(1), component.shape
                )
                draws.append(
                    (
                        component,
                        component.activate(drawn.positions(views[component.view]).unflatten(1, (count, -1))),
                    )
                )
        return cls(draws, head.embed(views))

    def answers(self, questions: Tensor) -> Tensor:
        """(C, 3) shortlist indices to (C, draws, 3) probabilities of left, right and tie."""
        return torch.cat(
            [usual_answers(m, activations[questions].transpose(1, 2)) for m, activations in self.draws], 1
        )
