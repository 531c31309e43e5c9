"""The branch's targets: where each document belongs in a coarse aspect, by the head and by the answers."""

import torch
from torch import Tensor

from trainer import hyperparameters as hp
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
    vectors = torch.cat(parts, 1)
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
        messages = messages.lerp(
            problem.weights[:, None, None] * given_class.detach().clamp_min(1e-3).log(), 0.5
        )
    return beliefs().softmax(-1)
