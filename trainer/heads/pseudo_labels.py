"""Where each pool document belongs, given both the head and the answers about it: a deep model's targets."""

import torch
from torch import Tensor

from trainer.heads.pool import Pool
from trainer.heads.problem import Problem, minimise
from trainer.inference.head import Component, Family, Head
from trainer.triplets import Triplets

TARGET_WIDTH = 32
DOUBT = 0.1
"""The head has been fitted to these documents, so it is this much less sure of them than it says."""


def pseudo_labels(head: Head, pool: Pool, triplets: Triplets) -> Tensor:
    """(N, TARGET_WIDTH), centred, of unit mean length. Unjudged documents stay where the head puts them."""
    problem = Problem(triplets, head.notes["habits"])
    parts = []
    for component in (component for component in head.components if component.share):
        positions = component.positions(pool.views[component.view])
        activations, judged = component.activate(positions), problem.documents
        if component.family == Family.SPACE:
            activations[judged] = component.activate(_move(component, positions[judged], problem))
        else:
            activations[judged] = _propagate(
                component, activations[judged].lerp(activations.mean(0), DOUBT), problem
            )
        parts.append(component.embed(activations))
    vectors = torch.cat([*parts, torch.zeros(len(pool), TARGET_WIDTH)], 1)
    vectors -= vectors.mean(0)
    targets = vectors @ torch.linalg.svd(vectors.T @ vectors).U[:, :TARGET_WIDTH]
    return targets / targets.square().sum(1).mean().sqrt().clamp_min(1e-6)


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
