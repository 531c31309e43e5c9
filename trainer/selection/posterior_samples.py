"""Draws from a head's posterior, by which a question's worth is judged."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.heads.components import penalty_of
from trainer.heads.learner import Learner
from trainer.heads.likelihood import usual_answers
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem
from trainer.inference.components import Component


@dataclass(frozen=True)
class PosteriorSamples:
    """What the head might be, over a shortlist of M documents."""

    draws: list[tuple[Component, Tensor]]
    """For each component, the (M, draws, K) activations of its draws, whose number follows its share."""
    vectors: Tensor
    """(M, width) the head's own vectors."""

    @classmethod
    def of(cls, learner: Learner, shortlist: Tensor, seed: int) -> "PosteriorSamples":
        head, pool, generator = learner.head, learner.pool, torch.Generator().manual_seed(seed)
        problem, views = (
            Problem.for_components(learner.triplets, head.state.noise if head.state else {}),
            pool.take(shortlist),
        )
        draws, total = [], sum(component.share for component in head.components)
        for component in head.components:
            if count := round(hp.DRAWS * component.share / total):
                penalty = penalty_of(component, problem.total)
                posterior = Posterior.of(component, pool.views[component.view], problem, penalty)
                weights = component.weights + hp.DRAW_SPREAD * posterior.deviations(count, generator)
                drawn = replace(component, weights=weights.permute(1, 0, 2).flatten(1))
                positions = drawn.positions(views[component.view]).unflatten(1, (count, -1))
                draws.append((component, component.activate(positions)))
        return cls(draws, head.embed(views))

    def answers(self, questions: Tensor) -> Tensor:
        """(C, 3) shortlist indices to (C, draws, 4) probabilities of the answers."""
        return torch.cat([usual_answers(c, drawn[questions].transpose(1, 2)) for c, drawn in self.draws], 1)
