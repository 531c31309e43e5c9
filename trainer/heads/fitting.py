"""Fit each component to the judgments, and share the head out among them by log evidence."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from trainer.devices import one_thread
from trainer.errors import ServiceError
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.heads.balancing import balance
from trainer.heads.component_specs import ComponentSpec, component_specs
from trainer.heads.likelihood import AnnotatorNoise, ideal_answers
from trainer.heads.pool import Pool
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem, minimise
from trainer.inference.head import BASE_VIEW_WEIGHT, Component, Head, embed_components
from trainer.triplets import Triplets

SEARCH_GROWTH = 1.25
"""All components compete again when the judgments grow by this factor; in between, the winners refit."""
SMALLEST_SHARE = 0.03
HALF_TRUST_IN_DEEP = 100
HALF_TRUST, BASE_VIEW_FADES = 30, 400
"""In judgments: when the components get half their weight, and when they start to crowd out the base view,
which carries the other aspects too."""
BASE_VIEW_MATTERS = 0.5
"""The weight that `balance` finds for the base view is used from here up. Smaller ones are mostly noise."""


@dataclass(frozen=True)
class Fit:
    component: Component
    log_evidence: float


@one_thread
def fit_head(pool: Pool, triplets: Triplets, previous: Head | None = None, seed: int = 0) -> Head:
    """`previous`, a head with the same projection, gives a warm start."""
    problem = Problem(triplets, previous.notes["habits"] if previous else {})
    specs, base = component_specs(pool, len(triplets)), None
    generator = torch.Generator().manual_seed(seed + len(problem))
    setting = [len(pool), [[spec.family, spec.view, spec.rank] for spec in specs]]
    if previous and previous.notes["setting"] == setting:
        components, searched_at = previous.components, previous.notes["searched_at"]
        base = previous.notes.get("plain")
    else:
        components, searched_at = [spec.start(pool, generator) for spec in specs], 0
    if not len(problem):
        components, base = [replace(component, share=0.0) for component in components], None
    elif searched_at <= len(problem) < searched_at * SEARCH_GROWTH:
        components = _refit(specs, components, pool, problem)
    else:
        components, searched_at = _search(specs, components, pool, problem, generator), len(problem)
        # Who is unreliable and what the aspect is like depend on each other.
        for _ in range(2 if len(problem.annotators) > 1 else 0):
            components = _refit(specs, components, pool, problem)
        base = _base_view_that_matters(specs, components, pool, problem, triplets)
    if base:
        base_view, trust = base[0], BASE_VIEW_WEIGHT**2 / base[1]
    else:
        base_view = max(components, key=lambda component: component.share).view
        trust = len(problem) / (len(problem) + HALF_TRUST) * max(1, len(problem) / BASE_VIEW_FADES) ** 2
    notes = {"setting": setting, "searched_at": searched_at, "habits": problem.noise_notes(), "plain": base}
    return Head(pool.projection, [replace(m, share=trust * m.share) for m in components], base_view, notes)


def describe_noise(head: Head) -> dict[str, tuple[float, float]]:
    """For each annotator, the lapse rate and how far their lapses lean left (1) or right (-1)."""
    known = head.notes["habits"]
    noise = AnnotatorNoise(torch.tensor(list(known.values())).reshape(-1, 5))
    leanings = noise.leanings[:, 0] - noise.leanings[:, 1]
    return dict(zip(known, zip(noise.lapses.tolist(), leanings.tolist(), strict=True), strict=True))


def head_agreement(head: Head, pool: Pool, triplets: Triplets) -> Agreement:
    rows, slots = np.unique(triplets.documents, return_inverse=True)
    vectors = head.embed({name: view[rows] for name, view in pool.views.items()})
    return model_agreement(vectors.numpy(), replace(triplets, documents=slots.reshape(-1, 3)))


def _search(
    specs: list[ComponentSpec],
    components: list[Component],
    pool: Pool,
    problem: Problem,
    generator: torch.Generator,
) -> list[Component]:
    """The likelihood has many peaks, so a component that matters also tries a fresh start."""
    fits = {
        index: _fit(specs[index], component, pool, problem, 25) for index, component in enumerate(components)
    }
    for index in _shares(fits, len(problem), smallest=1e-3):
        if not specs[index].clustered:
            again = _fit(specs[index], specs[index].start(pool, generator), pool, problem, 30)
            fits[index] = max(fits[index], again, key=lambda fit: fit.log_evidence)
    return _conclude(components, fits, pool, problem)


def _refit(
    specs: list[ComponentSpec], components: list[Component], pool: Pool, problem: Problem
) -> list[Component]:
    fits = {
        i: _fit(specs[i], component, pool, problem, 12)
        for i, component in enumerate(components)
        if component.share
    }
    return _conclude(components, fits, pool, problem)


def _conclude(
    components: list[Component], fits: dict[int, Fit], pool: Pool, problem: Problem
) -> list[Component]:
    shares, ideal = _shares(fits, len(problem), SMALLEST_SHARE), torch.zeros(len(problem), 3)
    for index, share in shares.items():
        component = fits[index].component
        activations = component.activate(component.positions(pool.views[component.view][problem.documents]))
        ideal += share * ideal_answers(component, problem.gather(activations))
    problem.fit_noise(ideal)
    return [
        replace(fits[index].component if index in fits else component, share=shares.get(index, 0.0))
        for index, component in enumerate(components)
    ]


def _base_view_that_matters(
    specs: list[ComponentSpec], components: list[Component], pool: Pool, problem: Problem, triplets: Triplets
) -> tuple[str, float] | None:
    """A view and its weight. A learned view has seen every anchor, so only the others can be tried."""
    tried = [(spec, m) for spec, m in zip(specs, components, strict=True) if m.share and m.view != "learned"]
    if not tried:
        return None
    total = sum(component.share for _, component in tried)

    def fit(part: Triplets) -> Tensor:
        rest = Problem(part, problem.noise_notes())
        fitted = [replace(_train(r, m, pool, rest, 25)[0], share=m.share / total) for r, m in tried]
        return embed_components(fitted, pool.pretrained_views)

    view, weight = balance(fit, pool.pretrained_views, triplets)
    return (view, weight) if weight >= BASE_VIEW_MATTERS else None


def _fit(spec: ComponentSpec, start: Component, pool: Pool, problem: Problem, steps: int) -> Fit:
    component, loss = _train(spec, start, pool, problem, steps)
    complexity = Posterior.of(component, pool.views[spec.view], problem, spec.penalty).complexity
    return Fit(component, -loss - complexity)


def _train(
    spec: ComponentSpec, start: Component, pool: Pool, problem: Problem, steps: int
) -> tuple[Component, float]:
    judged, prior = pool.views[spec.view][problem.documents], spec.prior(pool)
    # The shape touches every judgment; shrinking its steps keeps L-BFGS well conditioned.
    unit = min(1.0, 3 / len(problem) ** 0.5)

    def loss(weights: Tensor, shape: Tensor) -> Tensor:
        component = Component(spec.family, spec.view, weights, unit * shape)
        penalty = spec.penalty * (weights - prior).square().sum() + 0.1 * component.shape.square().sum()
        return problem.negative_log_likelihood(component, component.positions(judged)) + penalty

    weights, shape = minimise(loss, [start.weights, start.shape / unit], steps)
    if not (final := loss(weights, shape)).isfinite():
        raise ServiceError("Fitting a head diverged, so the live version stays as it is.")
    return Component(spec.family, spec.view, weights, unit * shape), final.item()


def _shares(fits: dict[int, Fit], judgments: int, smallest: float) -> dict[int, float]:
    """A softmax of the log evidence, tempered because no component is exactly right.

    A learned view has already seen the judgments, so it cannot be compared with a pretrained view.
    The two groups get a fixed split instead, which moves towards the learned one as judgments grow.
    """
    learned_share = judgments / (judgments + HALF_TRUST_IN_DEEP)
    shares: dict[int, float] = {}
    for is_learned, total in [(False, 1 - learned_share), (True, learned_share)]:
        group = [index for index, fit in fits.items() if (fit.component.view == "learned") == is_learned]
        log_evidence = torch.tensor([fits[index].log_evidence for index in group])
        weights = (log_evidence / (4 + judgments / 100)).softmax(0).tolist()
        shares |= {
            index: total * weight for index, weight in zip(group, weights, strict=True) if weight > smallest
        }
    return {index: share / sum(shares.values()) for index, share in shares.items()}
