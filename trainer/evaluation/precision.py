"""How often a model's ten nearest neighbours are alike, from answers that it has not learned from.

Too few answers are about any one top ten to count them. So a logistic regression predicts whether a side is
alike from its rank and cosine under each model, and a model's precision is the mean prediction for its own
top ten.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit, ndtr

from trainer import hyperparameters as hp
from trainer.evaluation.progress import Estimate
from trainer.triplets import Answer, Triplets

DRAWS = 400
Placings = NDArray[np.float64]
"""(..., 2): a hit's rank in a search, from 1, and its cosine."""


@dataclass(frozen=True)
class Space:
    """One model's vectors of any length, and the rows that its searches can find."""

    vectors: NDArray
    searched: NDArray[np.int64]

    def cosines(self, anchors: NDArray) -> NDArray[np.float32]:
        """(anchors, searched). No anchor finds itself."""
        found = self._unit(anchors) @ self._unit(self.searched).T
        return np.where(anchors[:, None] == self.searched, np.float32(-2), found)

    def nearest(self, anchors: NDArray, count: int = hp.NEIGHBOURS) -> NDArray[np.int64]:
        """(anchors, count) rows, the nearest first."""
        cosines = self.cosines(anchors)
        best = np.argpartition(-cosines, min(count, len(self.searched)) - 1)[:, :count]
        return self.searched[np.take_along_axis(best, np.take_along_axis(-cosines, best, 1).argsort(), 1)]

    def placings(self, anchors: NDArray, others: NDArray) -> Placings:
        """(anchors, k, 2) of the (anchors, k) rows `others` in each anchor's search."""
        own = np.einsum("aw,akw->ak", self._unit(anchors), self._unit(others)) + 1e-5
        ordered = np.sort(self.cosines(anchors))
        below = [row.searchsorted(cosines) for row, cosines in zip(ordered, own, strict=True)]
        return np.stack([1 + len(self.searched) - np.reshape(below, others.shape), own], -1)

    def _unit(self, rows: NDArray) -> NDArray[np.float32]:
        vectors = self.vectors[rows].astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def top_placings(spaces: Sequence[Space], anchors: NDArray) -> Placings:
    """(models, hits, models, 2): each model's ten nearest to all the anchors, as every model places them."""
    hits = np.concatenate([space.nearest(anchors) for space in spaces], 1)
    placings = np.stack([space.placings(anchors, hits) for space in spaces], 2)
    return np.stack([own.reshape(-1, len(spaces), 2) for own in np.split(placings, len(spaces), 1)])


def is_near(placings: Placings) -> NDArray[np.bool_]:
    """(n, 2) from the sides' (n, 2, models, 2): whether any model has it among the near neighbours."""
    return placings[..., 0].min(-1) <= hp.NEAR_RANK


def precision_draws(
    triplets: Triplets, is_check: NDArray[np.bool_], placings: Placings, tops: Placings, graded: float
) -> NDArray[np.float64]:
    """(models, DRAWS) plausible precisions, given the sides' (n, 2, models, 2) and the `top_placings`.

    `graded` is the chance that the aspect has degrees, where the side that wins need not be alike.
    """
    rng, answers, models = np.random.default_rng(0), triplets.answers[:, None], len(tops)
    alike = (
        (answers == [Answer.LEFT, Answer.RIGHT])
        + 1.0 * (answers == Answer.BOTH)
        + (answers == Answer.TIE) / 2
    )
    weight = min(hp.TARGETED_WEIGHT, hp.MOST_TARGETED / max(1, triplets.targeted.sum()))
    weights = np.where(triplets.targeted, weight, 1)[:, None]
    middle = np.mean([_closeness(tops[model, :, model]) for model in range(models)], 1)
    features = _features(placings, middle, ~is_check[:, None])
    coefficients = rng.multivariate_normal(*_regress(features, alike, weights, models), DRAWS)
    near = np.flatnonzero(is_near(placings).all(1))
    relative = max(graded, _picks_unlike_sides(triplets[near], expit(features[near] @ coefficients.mean(0))))
    shifts = _level_shifts(triplets.answers[near], relative, rng)
    draws = expit(_features(tops, middle, False) @ coefficients.T + shifts).mean(1)
    # Questions are picked for being hard, and that can flatten or steepen the trend, but not turn it round.
    stretch = rng.lognormal(0, hp.TREND_ERROR, DRAWS)
    return (draws[0] + stretch * (draws - draws[0])).clip(0, 1)


def estimate(draws: NDArray) -> Estimate:
    return Estimate(*np.quantile(draws, [0.5, 0.025, 0.975]).round(4).tolist())


def _closeness(placings: Placings) -> NDArray[np.float64]:
    """It spreads out the cosines near 1, where a coarse aspect's model is sure of both documents."""
    return -np.log(hp.CLOSEST - placings[..., 1])


def _features(placings: Placings, middle: NDArray, is_chosen: NDArray | bool) -> NDArray[np.float64]:
    """A constant, one more for chosen questions, and each model's log rank and closeness.

    The last two are 0 in the middle of its top ten, where the closeness is `middle`.
    """
    ones = np.ones(placings.shape[:-2])
    levels = np.stack([ones, ones * is_chosen], -1)
    return np.concatenate([levels, np.log(placings[..., 0] + 2) - 2, _closeness(placings) - middle], -1)


def _regress(features: NDArray, alike: NDArray, weights: NDArray, models: int) -> tuple[NDArray, NDArray]:
    """The coefficients' mean and covariance. The prior favours no model.

    The covariance is the sandwich by question, as the two sides of one anchor are not independent.
    """
    counts = [1, 1, models, models]
    prior_mean = np.repeat([0, 0, hp.RANK_SLOPE / models, 0], counts)
    deviations = [hp.LEVEL_DEVIATION, hp.CHOSEN_DEVIATION, hp.RANK_SLOPE_DEVIATION, hp.CLOSENESS_DEVIATION]
    prior = np.diag(np.repeat(deviations, counts) ** -2.0)

    def terms(coefficients: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The chance of being called alike, its derivative, and each question's gradient."""
        ideal = expit(features @ coefficients)
        chances = hp.USUAL_LAPSES / 2 + (1 - hp.USUAL_LAPSES) * ideal
        slopes = (1 - hp.USUAL_LAPSES) * ideal * (1 - ideal)
        residuals = weights * (alike - chances) * slopes / (chances * (1 - chances))
        return chances, slopes, np.einsum("ns,nsf->nf", residuals, features)

    def loss(coefficients: NDArray) -> tuple[float, NDArray]:
        (chances, _, gradients), away = terms(coefficients), coefficients - prior_mean
        fit = (weights * (alike * np.log(chances) + (1 - alike) * np.log1p(-chances))).sum()
        return away @ prior @ away / 2 - fit, prior @ away - gradients.sum(0)

    best = minimize(loss, prior_mean, jac=True, method="L-BFGS-B").x
    chances, slopes, gradients = terms(best)
    information = weights * slopes**2 / (chances * (1 - chances))
    bread = np.linalg.inv(np.einsum("nsf,nsg->fg", information[..., None] * features, features) + prior)
    return best, bread @ (gradients.T @ gradients + prior) @ bread


def _picks_unlike_sides(triplets: Triplets, chances: NDArray) -> float:
    """The chance that sides are picked more often than their (n, 2) `chances` of being alike allow."""
    left, right = (hp.USUAL_LAPSES / 2 + (1 - hp.USUAL_LAPSES) * chances).T
    one_alike = left * (1 - right) + right * (1 - left)
    excess = (triplets.picked_a_side - one_alike).sum() / (1 + (one_alike * (1 - one_alike)).sum()) ** 0.5
    return float(ndtr(excess - hp.CHANCE_EXCESS))


def _level_shifts(answers: NDArray, relative: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """(DRAWS,) on the log odds of all models together, for what the answers leave open about the level.

    A plain tie may be both or neither. And where a side is picked for being less unlike, as on a graded
    aspect or by someone who never ties, only the answers both and neither tell the level.
    """
    both, neither, ties = (int((answers == kind).sum()) for kind in (Answer.BOTH, Answer.NEITHER, Answer.TIE))
    total = len(answers) + 2
    said = (total + both - neither) / (2 * total)
    is_relative = rng.random(DRAWS) < relative
    at_face_value = said + rng.uniform(-0.5, 0.5, DRAWS) * ties / total
    slips = rng.poisson(len(answers) * hp.USUAL_LAPSES / 4, (2, DRAWS))  # They matter where "both" is rare.
    meant = (np.array([[both], [neither]]) - slips).clip(0)
    levels = np.where(is_relative, rng.beta(*meant + 1), at_face_value)
    return logit(levels) - logit(said) + rng.normal(0, hp.LEVEL_ERROR, DRAWS)
