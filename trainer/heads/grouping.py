"""Joining prototypes into an aspect's groups, by their likeness and by the answers about their documents."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.heads.likelihood import AnnotatorNoise, answers_from_sides
from trainer.heads.linear_algebra import leading_eigenvectors, rounded
from trainer.heads.pool import Pool
from trainer.heads.problem import Problem, minimise
from trainer.heads.prototypes import Prototypes
from trainer.triplets import Triplets


def draw_groupings(pool: Pool, triplets: Triplets, seed: int, count: int = hp.GROUPINGS) -> Tensor:
    """(K, K) the share of that many groupings in which two prototypes are together."""
    prototypes, problem = pool.prototypes, Problem(triplets, {})
    nearest = (pool.views["local"][problem.documents] @ prototypes.centres.T).argmax(1)[problem.slots]
    pairs = nearest[:, :1].expand(-1, 2), nearest[:, 1:]
    likeness = _likeness(prototypes)
    slope, intercept = _calibrate(likeness[pairs], problem)
    chances = (slope * likeness + intercept).sigmoid().clamp(1e-4, 1 - 1e-4)
    evidence, generator = _link_evidence(chances, pairs, problem), torch.Generator().manual_seed(seed)
    together = np.zeros(chances.shape, np.float32)
    for _ in range(count):
        noise = torch.randn(chances.shape, generator=generator).numpy()
        noise = hp.GROUPING_NOISE * ((noise + noise.T) / 2**0.5 + torch.randn(1, generator=generator).item())
        groups = _agglomerate(chances.numpy(), evidence.numpy(), noise, prototypes.sizes.numpy())
        together += groups == groups[:, None]
    return torch.from_numpy(together / count)


def group_table(together: Tensor, sizes: Tensor, width: int = hp.GROUP_AXES) -> Tensor:
    """(K, width) whose rows' dot products are nearly `together`, most nearly for the larger groups."""
    scales = sizes[:, None].sqrt()
    vectors, values = leading_eigenvectors(scales * together * scales.T, width)
    return rounded(vectors * values.sqrt() / scales)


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


def _agglomerate(chances: NDArray, evidence: NDArray, noise: NDArray, sizes: NDArray) -> NDArray:
    """(K,) each prototype's group. In rounds, groups that are each other's likeliest match are joined.

    The log odds of joining are those of the pairs' mean chance, plus all the evidence between the two, plus
    their mean noise. A group lives on in the row and the column of its first prototype.
    """
    own, sizes = np.arange(len(sizes)), sizes.astype(np.float32)
    groups, expected = own, chances * sizes * sizes[:, None]
    sums = np.stack([expected, evidence, noise * expected])
    odds = _logit(chances) + evidence + noise
    while True:
        np.fill_diagonal(odds, -1)
        match = odds.argmax(1)
        kept = np.flatnonzero((match[match] == own) & (own < match) & (odds[own, match] > 0))
        if not len(kept):
            return groups
        gone, renamed = match[kept], own.copy()
        renamed[gone] = kept
        groups = renamed[groups]
        sizes[kept] += sizes[gone]
        rows = sums[:, kept] + sums[:, gone]
        rows[:, :, kept] += rows[:, :, gone]
        sums[:, kept], sums[:, :, kept] = rows, rows.swapaxes(1, 2)
        joined = _logit(rows[0] / sizes / sizes[kept, None]) + rows[1] + rows[2] / rows[0]
        joined[:, groups != own] = -1
        odds[kept], odds[:, kept] = joined, joined.T
        odds[gone], odds[:, gone] = -1, -1


def _logit(chances: NDArray) -> NDArray:
    return np.log(chances / (1 - chances))
