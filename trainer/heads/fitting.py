"""Fitting a head: its components, its groups, and their blend with what the backbones know."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from trainer import hyperparameters as hp
from trainer.devices import one_thread
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.heads.blending import Regime, fit_blend, regime_prior, untrained_weights
from trainer.heads.components import part_of, refit_components, search_components, with_shares
from trainer.heads.grouping import draw_groupings, group_table
from trainer.heads.linear_algebra import principal_axes, rounded
from trainer.heads.pool import Pool
from trainer.heads.problem import Problem
from trainer.heads.validation import BLENDED_VIEWS, held_out_cosines
from trainer.inference.components import Component
from trainer.inference.head import FitState, Head
from trainer.triplets import Triplets

TABLES = ("smoothed", "groups")


@one_thread
def fit_head(
    pool: Pool,
    triplets: Triplets,
    previous: Head | None = None,
    seed: int = 0,
    width: int = hp.VECTOR_WIDTH,
    trunk_judgments: int = 0,
) -> Head:
    """`previous`, a head with the same projection, gives a warm start.

    `triplets` are oldest first, and the trunk was trained on the first `trunk_judgments` of them. A language
    model's come after all of people's.
    """
    by_model = int(triplets.by_model.sum())
    by_people = len(triplets) - by_model
    components, state = (previous.components, previous.state) if previous and previous.state else ([], None)
    if state and by_model < state.model_searched_at / hp.SEARCH_GROWTH:
        components, state = [], None  # A warm start would remember answers that no longer count.
    problem = Problem.for_components(triplets, state.noise if state else {})
    if not len(triplets):
        parts = [*(view for view in BLENDED_VIEWS if view in pool.views), *TABLES]
        weights, regimes = untrained_weights(parts, pool.clustered), regime_prior(pool.clustered)
        components, state = [], FitState(0, weights, regimes, {})
    elif (
        state
        and state.searched_at <= by_people < state.searched_at * hp.SEARCH_GROWTH
        and by_model <= state.model_searched_at * hp.MODEL_SEARCH_GROWTH
    ):
        if state.regimes[Regime.COARSE] > hp.SMALLEST_WEIGHT:
            components = refit_components(components, pool, problem)
        state = replace(state, noise=problem.noise_by_annotator())
    else:
        components = search_components(components, pool, problem, seed)
        noise = problem.noise_by_annotator()
        cosines = held_out_cosines(components, pool, triplets, noise, trunk_judgments, seed)
        state = FitState(by_people, *fit_blend(cosines, triplets, pool.clustered, pool.far), noise, by_model)
    return _assemble(pool, triplets, components, state, seed, width)


def likeliest_regime(head: Head) -> str:
    return max(head.state.regimes.items(), key=itemgetter(1))[0] if head.state else ""


def head_agreement(head: Head, pool: Pool, triplets: Triplets) -> Agreement:
    rows, slots = np.unique(triplets.documents, return_inverse=True)
    vectors = head.embed(pool.take(rows))
    return model_agreement(vectors.numpy(), replace(triplets, documents=slots.reshape(-1, 3)))


def _assemble(
    pool: Pool, triplets: Triplets, components: list[Component], state: FitState, seed: int, width: int
) -> Head:
    trust = float(triplets.weights.sum() / (triplets.weights.sum() + hp.HALF_TRUST))
    shares = {part: trust * state.weights[part] for part in map(part_of, components)}
    lengths = {
        part: weight**0.5
        for part, weight in state.weights.items()
        if part not in shares and (weight >= hp.SMALLEST_WEIGHT or part == "full")
    }
    if "second" in pool.projection.centres:
        lengths = _sparing_second_backbone(lengths)
    tables = {"smoothed": pool.prototypes.smoothed} if "smoothed" in lengths else {}
    if "groups" in lengths:
        trusted = triplets if state.regimes[Regime.UNEXPLAINED] < 0.5 else triplets[:0]
        tables["groups"] = group_table(draw_groupings(pool, trusted, seed), pool.prototypes.sizes)
    centres = pool.prototypes.centres if tables else None
    head = Head(pool.projection, with_shares(components, shares), lengths, centres, tables, state=state)
    return replace(head, output=rounded(principal_axes(head.embed(pool.sample(hp.SAMPLE // 2)), width)[0]))


def _sparing_second_backbone(lengths: dict[str, float]) -> dict[str, float]:
    """Where it would only break ties, the first backbone's view of the whole text does that in its place."""
    weight = sum(length**2 for part, length in lengths.items() if part != "gated")
    if weight >= hp.WORTH_A_BACKBONE:
        return lengths
    return {part: length for part, length in lengths.items() if part == "gated"} | {"whole": weight**0.5}
