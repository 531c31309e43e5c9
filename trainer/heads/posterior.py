"""A Laplace approximation to the posterior on a component's weights."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer.heads.problem import Problem
from trainer.inference.components import INTERCEPT, Component


@dataclass(frozen=True)
class Posterior:
    """The outputs are turned to the Fisher information's own axes, and then taken as independent."""

    axes: Tensor
    """(rank, rank)"""
    factors: Tensor
    """(rank, D, D) Cholesky factors of each axis's precision, relative to the prior's."""
    precision: float
    """The prior's."""

    @classmethod
    def of(cls, component: Component, view: Tensor, problem: Problem, penalty: float) -> "Posterior":
        judged = view[problem.documents]
        positions = problem.gather(component.positions(judged)).requires_grad_()
        # The gradients of 2√p, squared and summed over the answers, are the Fisher information.
        roots = (
            2
            * problem.weights.sqrt()
            @ problem.probabilities(component, component.activate(positions)).sqrt()
        )
        slopes = torch.stack([torch.autograd.grad(root, positions, retain_graph=True)[0] for root in roots])
        axes = torch.linalg.eigh(slopes.flatten(0, 2).T @ slopes.flatten(0, 2)).eigenvectors
        information = torch.zeros(len(judged), len(axes)).index_add(
            0, problem.slots.flatten(), (slopes @ axes).square().sum(0).flatten(0, 1)
        )
        inputs = functional.pad(judged, (0, 1), value=INTERCEPT)
        curvature = torch.stack([(inputs.T * column) @ inputs for column in information.T]) / (2 * penalty)
        return cls(axes, torch.linalg.cholesky(curvature + torch.eye(inputs.shape[1])), 2 * penalty)

    @property
    def complexity(self) -> float:
        """Occam's factor in nats: how far the answers have narrowed the prior."""
        return self.factors.diagonal(dim1=1, dim2=2).log().sum().item()

    def deviations(self, count: int, generator: torch.Generator) -> Tensor:
        """(count, D, rank) draws of the weights' error."""
        noise = torch.randn(*self.factors.shape[:2], count, generator=generator)
        draws = torch.linalg.solve_triangular(self.factors.mT, noise, upper=True)
        return draws.permute(2, 1, 0) @ self.axes.T / self.precision**0.5
