"""Where each pool document belongs, given both the head and the answers about it: a deep model's targets."""

import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.evaluation.agreement import side_cosines
from trainer.heads.blending import side_log_likelihood
from trainer.heads.linear_algebra import principal_axes
from trainer.heads.pool import Pool
from trainer.heads.problem import Problem, minimise
from trainer.inference.components import Component, Family
from trainer.inference.head import Head
from trainer.triplets import Triplets


def pseudo_labels(head: Head, pool: Pool, triplets: Triplets) -> Tensor:
    """(N, TARGET_WIDTH), centred, of unit mean length. Unjudged documents stay where the head puts them."""
    problem = Problem(triplets, head.state.noise if head.state else {})
    parts = [_component_labels(component, pool, problem) for component in head.components if component.share]
    others = torch.cat([head.lengths[name] * part for name, part in head.parts(pool.views).items()], 1)
    vectors = torch.cat([*parts, _nudged(others, problem, triplets)], 1)
    vectors -= vectors.mean(0)
    targets = vectors @ principal_axes(vectors, hp.TARGET_WIDTH)[0]
    return targets / targets.square().sum(1).mean().sqrt().clamp_min(1e-6)


def _component_labels(component: Component, pool: Pool, problem: Problem) -> Tensor:
    positions = component.positions(pool.views[component.view])
    activations, judged = component.activate(positions), problem.documents
    if component.family == Family.SPACE:
        activations[judged] = component.activate(_move(component, positions[judged], problem))
    else:
        prior = activations[judged].lerp(activations.mean(0), hp.DOUBT)
        activations[judged] = _propagate(component, prior, problem)
    return component.embed(activations)


def _nudged(vectors: Tensor, problem: Problem, triplets: Triplets) -> Tensor:
    """Judged documents move towards those that people found alike, and away from the others."""
    start = functional.normalize(vectors[problem.documents])
    threshold, slope = side_cosines(start, problem.slots).mean(), hp.SLOPES["graded"]

    def loss(moved: Tensor) -> Tensor:
        log_odds = slope * (side_cosines(functional.normalize(moved), problem.slots) - threshold)
        return slope * (moved - start).square().sum() - side_log_likelihood(log_odds, triplets)

    moved = functional.normalize(minimise(loss, [start], 10)[0])
    return vectors.index_copy(
        0, problem.documents, moved * vectors[problem.documents].norm(dim=1, keepdim=True)
    )


def _move(component: Component, start: Tensor, problem: Problem) -> Tensor:
    def loss(positions: Tensor) -> Tensor:
        return (
            problem.negative_log_likelihood(component, positions) + 0.5 * (positions - start).square().sum()
        )

    return minimise(loss, [start], 40)[0]


def _propagate(component: Component, prior: Tensor, problem: Problem) -> Tensor:
    """Loopy belief propagation: each answer tells each of its documents what the other two imply."""
    messages = torch.zeros(len(problem), 3, prior.shape[1])

    def beliefs() -> Tensor:
        return prior.clamp_min(1e-6).log().index_add(0, problem.slots.flatten(), messages.flatten(0, 1))

    for _ in range(8):
        others = (problem.gather(beliefs()) - messages).softmax(-1).requires_grad_()
        chance = problem.chances(component, others)
        (slope,) = torch.autograd.grad(chance.sum(), others)
        # The chance is linear in each document's probabilities, so the slope gives it for each class.
        given_class = chance[:, None, None] + slope - (slope * others).sum(-1, keepdim=True)
        messages = messages.lerp(given_class.detach().clamp_min(1e-3).log(), 0.5)
    return beliefs().softmax(-1)
