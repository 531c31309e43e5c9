"""Fit each member to the judgments, and share the head out among them by marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from trainer.devices import one_thread
from trainer.errors import ServiceError
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.heads.balancing import balance
from trainer.heads.likelihood import Habits, ideal_answers
from trainer.heads.pool import Pool
from trainer.heads.posterior import Posterior
from trainer.heads.problem import Problem, minimise
from trainer.heads.recipes import Recipe, recipes
from trainer.inference.head import STOCK_WEIGHT, Head, Member, embed_members
from trainer.triplets import Triplets

SEARCH_GROWTH = 1.25
"""All members compete again when the judgments have grown by this factor; in between, the winners refit."""
SMALLEST_SHARE = 0.03
HALF_TRUST_IN_DEEP = 100
HALF_TRUST, PLAIN_VIEW_FADES = 30, 400
"""In judgments: when the members get half their weight, and when they start to crowd out the plain view,
which carries the other aspects too."""
PLAIN_VIEW_MATTERS = 0.5
"""The weight that `balance` finds for the plain view is used from here up. Smaller ones are mostly noise."""


@dataclass(frozen=True)
class Fit:
    member: Member
    evidence: float


@one_thread
def fit_head(pool: Pool, triplets: Triplets, previous: Head | None = None, seed: int = 0) -> Head:
    """`previous`, a head with the same lens, gives a warm start."""
    problem = Problem(triplets, previous.notes["habits"] if previous else {})
    menu, plain = recipes(pool, len(triplets)), None
    generator = torch.Generator().manual_seed(seed + len(problem))
    setting = [len(pool), [[recipe.family, recipe.view, recipe.rank] for recipe in menu]]
    if previous and previous.notes["setting"] == setting:
        members, searched_at = previous.members, previous.notes["searched_at"]
        plain = previous.notes.get("plain")
    else:
        members, searched_at = [recipe.start(pool, generator) for recipe in menu], 0
    if not len(problem):
        members, plain = [replace(member, share=0.0) for member in members], None
    elif searched_at <= len(problem) < searched_at * SEARCH_GROWTH:
        members = _refit(menu, members, pool, problem)
    else:
        members, searched_at = _search(menu, members, pool, problem, generator), len(problem)
        # Who is unreliable and what the aspect is like depend on each other.
        for _ in range(2 if len(problem.annotators) > 1 else 0):
            members = _refit(menu, members, pool, problem)
        plain = _plain_that_matters(menu, members, pool, problem, triplets)
    if plain:
        plain_view, trust = plain[0], STOCK_WEIGHT**2 / plain[1]
    else:
        plain_view = max(members, key=lambda member: member.share).view
        trust = len(problem) / (len(problem) + HALF_TRUST) * max(1, len(problem) / PLAIN_VIEW_FADES) ** 2
    notes = {"setting": setting, "searched_at": searched_at, "habits": problem.habit_notes(), "plain": plain}
    return Head(pool.lens, [replace(m, share=trust * m.share) for m in members], plain_view, notes)


def describe_habits(head: Head) -> dict[str, tuple[float, float]]:
    """For each annotator, the lapse rate and how far their lapses lean left (1) or right (-1)."""
    known = head.notes["habits"]
    habits = Habits(torch.tensor(list(known.values())).reshape(-1, 5))
    leanings = habits.leanings[:, 0] - habits.leanings[:, 1]
    return dict(zip(known, zip(habits.lapses.tolist(), leanings.tolist(), strict=True), strict=True))


def head_agreement(head: Head, pool: Pool, triplets: Triplets) -> Agreement:
    rows, slots = np.unique(triplets.documents, return_inverse=True)
    vectors = head.embed({name: view[rows] for name, view in pool.views.items()})
    return model_agreement(vectors.numpy(), replace(triplets, documents=slots.reshape(-1, 3)))


def _search(
    menu: list[Recipe], members: list[Member], pool: Pool, problem: Problem, generator: torch.Generator
) -> list[Member]:
    """The likelihood has many peaks, so a member that matters also tries a fresh start."""
    fits = {index: _fit(menu[index], member, pool, problem, 25) for index, member in enumerate(members)}
    for index in _shares(fits, len(problem), smallest=1e-3):
        if not menu[index].clustered:
            again = _fit(menu[index], menu[index].start(pool, generator), pool, problem, 30)
            fits[index] = max(fits[index], again, key=lambda fit: fit.evidence)
    return _conclude(members, fits, pool, problem)


def _refit(menu: list[Recipe], members: list[Member], pool: Pool, problem: Problem) -> list[Member]:
    fits = {i: _fit(menu[i], member, pool, problem, 12) for i, member in enumerate(members) if member.share}
    return _conclude(members, fits, pool, problem)


def _conclude(members: list[Member], fits: dict[int, Fit], pool: Pool, problem: Problem) -> list[Member]:
    shares, ideal = _shares(fits, len(problem), SMALLEST_SHARE), torch.zeros(len(problem), 3)
    for index, share in shares.items():
        member = fits[index].member
        placed = member.place(member.positions(pool.views[member.view][problem.documents]))
        ideal += share * ideal_answers(member, problem.gather(placed))
    problem.fit_habits(ideal)
    return [
        replace(fits[index].member if index in fits else member, share=shares.get(index, 0.0))
        for index, member in enumerate(members)
    ]


def _plain_that_matters(
    menu: list[Recipe], members: list[Member], pool: Pool, problem: Problem, triplets: Triplets
) -> tuple[str, float] | None:
    """A view and its weight. A learned view has seen every anchor, so only the others can be tried."""
    tried = [(recipe, m) for recipe, m in zip(menu, members, strict=True) if m.share and m.view != "learned"]
    if not tried:
        return None
    total = sum(member.share for _, member in tried)

    def fit(part: Triplets) -> Tensor:
        rest = Problem(part, problem.habit_notes())
        fitted = [replace(_train(r, m, pool, rest, 25)[0], share=m.share / total) for r, m in tried]
        return embed_members(fitted, pool.stock_views)

    view, weight = balance(fit, pool.stock_views, triplets)
    return (view, weight) if weight >= PLAIN_VIEW_MATTERS else None


def _fit(recipe: Recipe, start: Member, pool: Pool, problem: Problem, steps: int) -> Fit:
    member, loss = _train(recipe, start, pool, problem, steps)
    complexity = Posterior.of(member, pool.views[recipe.view], problem, recipe.penalty).complexity
    return Fit(member, -loss - complexity)


def _train(recipe: Recipe, start: Member, pool: Pool, problem: Problem, steps: int) -> tuple[Member, float]:
    judged, prior = pool.views[recipe.view][problem.documents], recipe.prior(pool)
    # The shape touches every judgment; shrinking its steps keeps L-BFGS well conditioned.
    unit = min(1.0, 3 / len(problem) ** 0.5)

    def loss(weights: Tensor, shape: Tensor) -> Tensor:
        member = Member(recipe.family, recipe.view, weights, unit * shape)
        penalty = recipe.penalty * (weights - prior).square().sum() + 0.1 * member.shape.square().sum()
        return problem.surprise(member, member.positions(judged)) + penalty

    weights, shape = minimise(loss, [start.weights, start.shape / unit], steps)
    if not (final := loss(weights, shape)).isfinite():
        raise ServiceError("Fitting a head diverged, so the live version stays as it is.")
    return Member(recipe.family, recipe.view, weights, unit * shape), final.item()


def _shares(fits: dict[int, Fit], judgments: int, smallest: float) -> dict[int, float]:
    """A softmax of the evidence, tempered because no member is exactly right.

    A learned view has already seen the judgments, so its evidence cannot be set against a stock view's.
    The two groups get a fixed split instead, which moves towards the learned one as judgments grow.
    """
    learned_share = judgments / (judgments + HALF_TRUST_IN_DEEP)
    shares: dict[int, float] = {}
    for is_learned, total in [(False, 1 - learned_share), (True, learned_share)]:
        group = [index for index, fit in fits.items() if (fit.member.view == "learned") == is_learned]
        evidence = torch.tensor([fits[index].evidence for index in group])
        weights = (evidence / (4 + judgments / 100)).softmax(0).tolist()
        shares |= {
            index: total * weight for index, weight in zip(group, weights, strict=True) if weight > smallest
        }
    return {index: share / sum(shares.values()) for index, share in shares.items()}
