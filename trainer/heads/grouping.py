"""Joining prototypes into an aspect's groups, by their likeness and by the answers about their documents."""

import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.heads.likelihood import AnnotatorNoise, answers_from_sides
from trainer.heads.linear_algebra import principal_axes, rounded
from trainer.heads.pool import Pool
from trainer.heads.problem import Problem, minimise
from trainer.heads.prototypes import Prototypes
from trainer.triplets import Triplets


def draw_groupings(pool: Pool, triplets: Triplets, seed: int, count: int = hp.GROUPINGS) -> Tensor:
    """(K, groups of all the groupings), whose rows' dot products are the chance of sharing a group."""
    prototypes, problem = pool.prototypes, Problem(triplets, {})
    nearest = (pool.views["local"][problem.documents] @ prototypes.centres.T).argmax(1)[problem.slots]
    pairs = nearest[:, :1].expand(-1, 2), nearest[:, 1:]
    likeness = _likeness(prototypes)
    slope, intercept = _calibrate(likeness[pairs], problem)
    chances = (slope * likeness + intercept).sigmoid().clamp(1e-4, 1 - 1e-4)
    evidence, generator = _link_evidence(chances, pairs, problem), torch.Generator().manual_seed(seed)
    drawn = (_agglomerate(chances, evidence, prototypes.sizes, generator) for _ in range(count))
    return torch.cat([functional.one_hot(groups).float() for groups in drawn], 1) / count**0.5


def group_table(groupings: Tensor, sizes: Tensor) -> Tensor:
    """(K, GROUP_AXES) with nearly the same dot products, most nearly for the larger groups."""
    weighted = groupings * sizes[:, None].sqrt()
    axes = functional.normalize(weighted.T @ principal_axes(weighted.T, hp.GROUP_AXES)[0], dim=0, eps=1e-2)
    return rounded(groupings @ axes)


def _likeness(prototypes: Prototypes) -> Tensor:
    """(K, K) cosines, less the one at which groups of the expected size would end."""
    cosines, documents = prototypes.smoothed @ prototypes.smoothed.T, prototypes.sizes.sum().item()
    return cosines - cosines[::4].quantile(1 - min(1.0, hp.GROUP_SIZE / documents**0.5))


def _calibrate(likeness: Tensor, problem: Problem) -> Tensor:
    """The slope and intercept of the log odds of being alike, from (n, 2) likenesses of the sides.

    Questions are chosen where likeness predicts badly, and a free fit would blame that on the annotators.
    So the most careful of them is taken to be a usual one, and guessing shows only as a lack of ties.
    Forced choices and pairs were not drawn by likeness, and are left out.
    """
    means, deviations = torch.tensor(hp.LINK_PRIOR).T
    if not (is_drawn := ~problem.forced & ~problem.is_pair).any() or not problem.is_person.any():
        return means
    counts, ties = problem.by.bincount(), problem.by.bincount(problem.meanings[:, 2:].amax(1))
    guesses = (1 - (ties + 1) / (counts + 2) / hp.USUAL_TIES).float()
    unit, is_regular = min(1.0, 3 / problem.total**0.5), counts >= counts[problem.is_person].max() / 5
    is_regular &= problem.is_person

    def assume(lapses: Tensor) -> None:
        problem.assume(AnnotatorNoise.with_rates(lapses - lapses[is_regular].min(), guesses))

    def loss(steps: Tensor, lapses: Tensor) -> Tensor:
        slope, intercept = means + deviations * unit * steps
        assume(lapses)
        chances = (answers_from_sides((slope * likeness + intercept).sigmoid()) * problem.given).sum(1)
        prior = (lapses.square().sum() + (unit * steps).square().sum()) / 2
        return prior - chances[is_drawn].log() @ problem.weights[is_drawn]

    steps, lapses = minimise(loss, [torch.zeros(2), torch.zeros(len(counts))], 20)
    assume(lapses)
    return means + deviations * unit * steps


def _link_evidence(chances: Tensor, pairs: tuple[Tensor, Tensor], problem: Problem) -> Tensor:
    """(K, K) summed over the answers about each two prototypes, which `pairs` gives for each side.

    A language model repeats its errors, so all its answers about a link count for less than one clear answer
    of a person's, and for nothing once a person has answered.
    """
    each = _evidence(chances[pairs], problem) * problem.weights[:, None]

    def summed(counted: Tensor) -> Tensor:
        found = torch.zeros_like(chances).index_put(pairs, each * counted[:, None], accumulate=True)
        return found + found.T

    people = summed(~problem.by_model)
    if not problem.by_model.any():
        return people
    model = summed(problem.by_model).clamp(-hp.MOST_MODEL_EVIDENCE, hp.MOST_MODEL_EVIDENCE)
    return torch.where(people != 0, people, model)


def _evidence(chances: Tensor, problem: Problem) -> Tensor:
    """(n, 2) the log likelihood ratio of each side's being alike, given (n, 2) prior chances."""
    left, right, both, neither = problem.given.T[..., None]
    alone, other_alone, other = torch.cat([left, right], 1), torch.cat([right, left], 1), chances.flip(1)
    ratios = (alone.lerp(both, other) / neither.lerp(other_alone, other)).log()
    # A forced choice is taken at its word. It sets a document of the anchor's class against one of another.
    ratios = torch.where(problem.forced[:, None], (alone / other_alone).log(), ratios)
    # A pair says one thing, which its two sides share.
    ratios = torch.where(problem.is_pair[:, None], (both / neither).log() / 2, ratios)
    return ratios.clamp(-hp.MOST_LINK_EVIDENCE, hp.MOST_LINK_EVIDENCE)


def _agglomerate(chances: Tensor, evidence: Tensor, sizes: Tensor, generator: torch.Generator) -> Tensor:
    """(K,) each prototype's group. In rounds, groups that are each other's likeliest match are joined.

    The log odds of joining are those of the pairs' mean chance, plus all the evidence between the two.
    """
    noise = torch.randn(chances.shape, generator=generator)
    noise = hp.GROUPING_NOISE * ((noise + noise.T) / 2**0.5 + torch.randn(1, generator=generator))
    expected = chances * sizes * sizes[:, None]
    sums, groups = torch.stack([expected, evidence, noise * expected]), torch.arange(len(sizes))
    while True:
        odds = (sums[0] / sizes / sizes[:, None]).logit() + sums[1] + sums[2] / sums[0]
        best, match = odds.fill_diagonal_(-1).max(1)
        own = torch.arange(len(sizes))
        if not (joining := (match[match] == own) & (best > 0)).any():
            return groups
        kept, merged = torch.where(joining, own.minimum(match), own).unique(return_inverse=True)
        for _ in range(2):
            sums = sums.new_zeros(3, len(kept), sums.shape[2]).index_add_(1, merged, sums).mT.contiguous()
        sizes, groups = torch.zeros(len(kept)).index_add(0, merged, sizes), merged[groups]
