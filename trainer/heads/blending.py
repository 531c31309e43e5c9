"""How much each part counts in a head, judged by answers that the part has not learned from.

Each `Regime` is a prior on the weights. The answers decide among them, and with no answers it is the
graded regime's prior: the untrained model.
"""

import math
from collections.abc import Collection, Mapping
from enum import StrEnum

import torch
from numpy.typing import NDArray
from scipy.special import betaln
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.evaluation.agreement import side_cosines
from trainer.heads.problem import minimise
from trainer.triplets import Answer, Triplets

Weights = dict[str, float]
SIGNS = {Answer.LEFT: (1, -1), Answer.RIGHT: (-1, 1), Answer.BOTH: (1, 1), Answer.NEITHER: (-1, -1)}


class Regime(StrEnum):
    GRADED = "graded"
    """Likeness falls off smoothly, much as the backbones have it."""
    GROUPED = "grouped"
    """There are many values, each a group of near neighbours."""
    COARSE = "coarse"
    """There are a few classes, or a scale."""
    UNEXPLAINED = "unexplained"
    """No part predicts the answers yet, so the untrained model stays."""


def untrained_weights(parts: Collection[str], clustered: float) -> Weights:
    return _prior_weights(Regime.GRADED, parts, clustered)


def regime_prior(clustered: float) -> Weights:
    grouped, coarse = hp.LIKELY_GROUPS * clustered**4, hp.LIKELY_COARSE * (1 - clustered) ** 4
    odds = [
        1,
        *(hp.UNLIKELY_REGIME + more for more in (grouped, coarse, hp.LIKELY_UNEXPLAINED * clustered**2)),
    ]
    return {regime.value: own / sum(odds) for regime, own in zip(Regime, odds, strict=True)}


def fit_blend(
    cosines: Mapping[str, Tensor], triplets: Triplets, clustered: float, far: float
) -> tuple[Weights, Weights]:
    """The parts' weights and the regimes' probabilities. `cosines` are each part's, held out, (n, 2).

    Documents are far apart where their cosine in the full view is below `far`. Targeted questions are left
    out of the fit, as they were picked for being those that the groups could not predict.
    """
    triplets = triplets.with_model_leverage(hp.MODEL_BLEND_LEVERAGE)
    far_sides = (cosines["full"] < far).sum(1).numpy()[~triplets.is_pair]
    stacked = torch.stack(list(cosines.values()), -1)[torch.tensor(~triplets.targeted)]
    weights, log_posteriors = {}, []
    for regime, chance in regime_prior(clustered).items():
        prior = list(_prior_weights(regime, cosines, clustered).values())
        weights[regime], log_posterior = _fit(stacked, triplets[~triplets.targeted], prior, hp.SLOPES[regime])
        log_posterior += _far_log_evidence(triplets[~triplets.is_pair], far_sides, regime)
        log_posteriors.append(math.log(chance) + log_posterior)
    chances = torch.tensor(log_posteriors).float().softmax(0)
    # Squaring keeps a regime that is only possible from harming the one that is likely.
    shares = chances.square() / chances.square().sum()
    # A clustered corpus can have a dozen large classes: too few to look fine, too many for the components.
    weights[Regime.COARSE] = weights[Regime.COARSE].lerp(weights[Regime.GROUPED], clustered)
    return (
        dict(zip(cosines, (shares @ torch.stack(list(weights.values()))).tolist(), strict=True)),
        dict(zip(regime_prior(clustered), chances.tolist(), strict=True)),
    )


def retrain_support(challenger: NDArray, holder: NDArray, checks: Triplets) -> float:
    """In nats, how much better the challenger's vectors predict the checks, each at its best slope."""
    if not len(checks):
        return 0.0
    both = (torch.from_numpy(side_cosines(vectors, checks.documents)) for vectors in (challenger, holder))
    new, old = (_fit(cosines[..., None], checks, [1.0], hp.SLOPES[Regime.GRADED])[1] for cosines in both)
    return new - old


def side_log_likelihood(log_odds: Tensor, triplets: Triplets) -> Tensor:
    """Of left against right, or of both against neither, from the (n, 2) log odds that the sides are alike.

    Given which of the two choices was made, it does not matter how readily an annotator picks a side.
    """
    signs = torch.tensor([SIGNS.get(answer, (0, 0)) for answer in Answer])[triplets.answers]
    chances = hp.USUAL_LAPSES / 2 + (1 - hp.USUAL_LAPSES) * (signs * log_odds).sum(1).sigmoid()
    return (chances.log() * torch.tensor(triplets.weights, dtype=chances.dtype)).sum()


def _prior_weights(regime: str, parts: Collection[str], clustered: float) -> Weights:
    if regime == Regime.GROUPED:
        table = hp.GROUPED_WEIGHTS
    elif regime == Regime.COARSE:
        table = hp.COARSE_WEIGHTS
    else:
        table = hp.GRADED_WEIGHTS | {"attended": hp.ATTENDED_WEIGHT * max(hp.LEAST_ADDED, 1 - clustered**2)}
        for added, degree in [
            (hp.CLUSTERED_WEIGHTS, clustered),
            (hp.DESCRIBED_WEIGHTS, (1 - clustered) ** 2),
        ]:
            table |= {part: weight * max(hp.LEAST_ADDED, degree**2) for part, weight in added.items()}
    found = {part: table.get(part, hp.SMALLEST_WEIGHT / 4) for part in parts}
    return {part: weight / sum(found.values()) for part, weight in found.items()}


def _far_log_evidence(triplets: Triplets, far_sides: NDArray, regime: str) -> float:
    """The beta-binomial likelihood of "both" against "neither", where sides are far from the anchor."""
    total = 0.0
    for count, share in enumerate(
        hp.FINE_BOTH if regime in (Regime.GRADED, Regime.GROUPED) else hp.COARSE_BOTH, 1
    ):
        both, neither = triplets[far_sides == count].both_and_neither
        yes, no = share * hp.BOTH_STRENGTH, (1 - share) * hp.BOTH_STRENGTH
        total += betaln(yes + both, no + neither) - betaln(yes, no)
    return total


def _fit(cosines: Tensor, triplets: Triplets, prior: list[float], slope: float) -> tuple[Tensor, float]:
    """The most probable weights for (n, 2, parts) cosines, and their log posterior."""
    centred = cosines - cosines.mean((0, 1))
    tempering = hp.MOST_BLEND_ANSWERS / max(
        hp.MOST_BLEND_ANSWERS, triplets.weights[triplets.answers != Answer.TIE].sum()
    )

    def weights_at(steps: Tensor) -> Tensor:
        return (torch.tensor(prior).log() + hp.WEIGHT_DEVIATION * steps).softmax(0)

    def loss(steps: Tensor, link: Tensor) -> Tensor:
        log_odds = slope * (hp.SLOPE_DEVIATION * link[0]).exp() * (centred @ weights_at(steps)) + link[1]
        prior_loss = (steps.square().sum() + link.square().sum()) / 2
        return prior_loss - tempering * side_log_likelihood(log_odds, triplets)

    steps, link = minimise(loss, [torch.zeros(len(prior)), torch.zeros(2)], 40, tolerance=1e-6)
    return weights_at(steps), -loss(steps, link).item()
