"""Fitting the components, and sharing their part of a head out among them by log evidence."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.errors import ServiceError
from trainer.heads.likelihood import ideal_answers
from trainer.heads.pool import Pool
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem, minimise
from trainer.heads.views import COMPONENT_VIEWS
from trainer.inference.components import LEVELS, Component, Family

RANKS = [
    *((Family.CLASSES, count) for count in hp.CLASS_COUNTS),
    (Family.SCALE, 1),
    (Family.SPACE, hp.SPACE_RANK),
]
SEARCH_STEPS, REFIT_STEPS = 25, 12


@dataclass(frozen=True)
class Fit:
    component: Component
    log_evidence: float


def part_of(component: Component) -> str:
    """Its part in the blend. A learned view has seen the judgments, so it cannot compete with the others."""
    return "learned components" if component.view == "learned" else "components"


def with_shares(components: list[Component], weights: dict[str, float]) -> list[Component]:
    """The shares within each part, scaled to sum to its weight."""
    totals = {
        part: sum(c.share for c in components if part_of(c) == part) for part in map(part_of, components)
    }
    return [
        replace(c, share=c.share and c.share / totals[part_of(c)] * weights[part_of(c)]) for c in components
    ]


def penalty_of(component: Component, judgments: float) -> float:
    """On its squared weights."""
    if component.family == Family.SPACE:
        return hp.SPACE_PENALTY
    firmness = min(hp.FIRMEST, max(1.0, judgments / hp.FIRMER_FROM))
    return firmness * (hp.SCALE_PENALTY if component.family == Family.SCALE else hp.CLASS_PENALTY)


def search_components(starts: list[Component], pool: Pool, problem: Problem, seed: int) -> list[Component]:
    """All compete. The likelihood has many peaks, so one that matters also tries a fresh start."""
    generator, sample = torch.Generator().manual_seed(seed + len(problem)), pool.sample(500)

    def fresh() -> list[Component]:
        views = [view for view in COMPONENT_VIEWS if view in sample]
        return [
            fresh_start(family, view, rank, sample[view], generator)
            for view in views
            for family, rank in RANKS
        ]

    components, restarts = starts or fresh(), fresh()
    fits = {index: _fit(start, pool, problem, SEARCH_STEPS) for index, start in enumerate(components)}
    for index in _shares(fits, problem.total, smallest=1e-3):
        again = _fit(restarts[index], pool, problem, SEARCH_STEPS + 5)
        fits[index] = max(fits[index], again, key=lambda fit: fit.log_evidence)
    components = _conclude(components, fits, pool, problem)
    # Who is unreliable and what the aspect is like depend on each other.
    for _ in range(2 if len(problem.annotators) > 1 else 0):
        components = refit_components(components, pool, problem)
    return components


def refit_components(components: list[Component], pool: Pool, problem: Problem) -> list[Component]:
    """Only those with a share, from where they were."""
    fits = {index: _fit(c, pool, problem, REFIT_STEPS) for index, c in enumerate(components) if c.share}
    return _conclude(components, fits, pool, problem)


def train_component(
    start: Component, pool: Pool, problem: Problem, steps: int = SEARCH_STEPS
) -> tuple[Component, float]:
    """It and its loss."""
    judged, penalty = pool.views[start.view][problem.documents], penalty_of(start, problem.total)
    # The shape touches every judgment; shrinking its steps keeps L-BFGS well conditioned.
    unit = min(1.0, 3 / problem.total**0.5)

    def loss(weights: Tensor, shape: Tensor) -> Tensor:
        component = replace(start, weights=weights, shape=unit * shape)
        prior = penalty * weights.square().sum() + 0.1 * component.shape.square().sum()
        return problem.negative_log_likelihood(component, component.positions(judged)) + prior

    weights, shape = minimise(loss, [start.weights, start.shape / unit], steps)
    if not (final := loss(weights, shape)).isfinite():
        raise ServiceError("Fitting a head diverged, so the live version stays as it is.")
    return replace(start, weights=weights, shape=unit * shape), final.item()


def fresh_start(
    family: Family, view: str, rank: int, sample: Tensor, generator: torch.Generator
) -> Component:
    """Zero weights are a saddle, so it starts in a random direction in which the corpus varies."""
    direction = sample.T @ (sample @ torch.randn(sample.shape[1], rank, generator=generator))
    weights = 0.5 * direction / (sample @ direction).square().mean().sqrt().clamp_min(1e-6)
    return Component(family, view, torch.cat([weights, torch.zeros(1, rank)]), torch.zeros(len(LEVELS)))


def _fit(start: Component, pool: Pool, problem: Problem, steps: int) -> Fit:
    component, loss = train_component(start, pool, problem, steps)
    posterior = Posterior.of(component, pool.views[start.view], problem, penalty_of(start, problem.total))
    return Fit(component, -loss - posterior.complexity)


def _conclude(
    components: list[Component], fits: dict[int, Fit], pool: Pool, problem: Problem
) -> list[Component]:
    """With their new shares. The annotators' noise is fitted to what they predict together."""
    shares, ideal = _shares(fits, problem.total, hp.SMALLEST_SHARE), torch.zeros(len(problem), 4)
    for index, share in shares.items():
        component = fits[index].component
        activations = component.activate(component.positions(pool.views[component.view][problem.documents]))
        ideal += share / sum(shares.values()) * ideal_answers(component, problem.gather(activations))
    problem.fit_noise(ideal)
    return [
        replace(fits[index].component if index in fits else component, share=shares.get(index, 0.0))
        for index, component in enumerate(components)
    ]


def _shares(fits: dict[int, Fit], judgments: float, smallest: float) -> dict[int, float]:
    """Within each part, a softmax of the log evidence, tempered because no component is exactly right."""
    shares: dict[int, float] = {}
    for part in dict.fromkeys(part_of(fit.component) for fit in fits.values()):
        group = [index for index, fit in fits.items() if part_of(fit.component) == part]
        log_evidence = torch.tensor([fits[index].log_evidence for index in group])
        weights = (log_evidence / (4 + judgments / 100)).softmax(0).tolist()
        shares |= {index: weight for index, weight in zip(group, weights, strict=True) if weight > smallest}
    return shares
