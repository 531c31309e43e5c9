"""Draws from a head's posterior, by which a question's worth is judged."""

from dataclasses import dataclass

import torch
from torch import Tensor

from trainer.heads.likelihood import usual_answers
from trainer.heads.pool import Pool
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem
from trainer.heads.recipes import recipes
from trainer.inference.head import Head, Member
from trainer.triplets import Triplets

DRAWS = 48
SPREAD = 0.4
"""Draws stay this much nearer to the fit than Laplace has it, whose tails favour outlying documents."""


@dataclass(frozen=True)
class Beliefs:
    """What the head might be, over a shortlist of M documents."""

    draws: list[tuple[Member, Tensor]]
    """For each member, the shortlist as its draws place it: (M, draws, K). Their number follows its share."""
    vectors: Tensor
    """(M, width) the head's own vectors."""

    @classmethod
    def of(cls, head: Head, pool: Pool, triplets: Triplets, shortlist: Tensor, seed: int) -> "Beliefs":
        problem, generator = Problem(triplets, head.notes["habits"]), torch.Generator().manual_seed(seed)
        views = {name: view[shortlist] for name, view in pool.views.items()}
        draws, total = [], sum(member.share for member in head.members)
        for recipe, member in zip(recipes(pool, len(triplets)), head.members, strict=True):
            if count := round(DRAWS * member.share / total):
                posterior = Posterior.of(member, pool.views[member.view], problem, recipe.penalty)
                weights = member.weights + SPREAD * posterior.deviations(count, generator)
                drawn = Member(member.family, member.view, weights.permute(1, 0, 2).flatten(1), member.shape)
                draws.append(
                    (member, member.place(drawn.positions(views[member.view]).unflatten(1, (count, -1))))
                )
        return cls(draws, head.embed(views))

    def answers(self, questions: Tensor) -> Tensor:
        """(C, 3) shortlist indices to (C, draws, 3) probabilities of left, right and tie."""
        return torch.cat([usual_answers(m, placed[questions].transpose(1, 2)) for m, placed in self.draws], 1)
