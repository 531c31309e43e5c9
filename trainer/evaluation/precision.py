"""How often a model's ten nearest neighbours are alike, from answers that it has not learned from.

Too few answers are about any one top ten to count them. So a logistic regression predicts whether a side is
alike from its rank under each model, and a model's precision is the mean prediction for its own top ten.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from trainer import hyperparameters as hp
from trainer.evaluation.progress import Estimate
from trainer.triplets import Answer, Triplets

DRAWS = 400
Ranks = NDArray[np.int64]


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

    def ranks(self, anchors: NDArray, others: NDArray) -> Ranks:
        """(anchors, k), from 1, of the (anchors, k) rows `others` in each anchor's search."""
        own = np.einsum("aw,akw->ak", self._unit(anchors), self._unit(others)) + 1e-5
        ordered = np.sort(self.cosines(anchors))
        below = [row.searchsorted(cosines) for row, cosines in zip(ordered, own, strict=True)]
        return 1 + len(self.searched) - np.array(below, np.int64).reshape(others.shape)

    def _unit(self, rows: NDArray) -> NDArray[np.float32]:
        vectors = self.vectors[rows].astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def top_ranks(spaces: Sequence[Space], anchors: NDArray) -> Ranks:
    """(models, hits, models): each model's ten nearest to all the anchors, as every model ranks them."""
    hits = np.concatenate([space.nearest(anchors) for space in spaces], 1)
    ranks = np.stack([space.ranks(anchors, hits) for space in spaces], -1)
    return np.stack([own.reshape(-1, len(spaces)) for own in np.split(ranks, len(spaces), 1)])


def precision_draws(triplets: Triplets, ranks: Ranks, tops: Ranks, graded: float) -> NDArray[np.float64]:
    """(models, DRAWS) plausible precisions, given the sides' (n, 2, models) `ranks` and the `top_ranks`.

    `graded` is the chance that the aspect has degrees, where the side that wins need not be alike.
    """
    rng, answers = np.random.default_rng(0), triplets.answers[:, None]
    alike = (
        (answers == [Answer.LEFT, Answer.RIGHT])
        + 1.0 * (answers == Answer.BOTH)
        + (answers == Answer.TIE) / 2
    )
    is_near = ranks.min(-1) <= hp.NEAR_RANK
    weight = min(hp.TARGETED_WEIGHT, hp.MOST_TARGETED / max(1, triplets.targeted.sum()))
    weights = is_near * np.where(triplets.targeted, weight, 1)[:, None]
    coefficients = rng.multivariate_normal(*_regress(_features(ranks), alike, weights), DRAWS)
    shifts = _level_shifts(triplets.answers[is_near.all(1)], graded, rng)
    draws = expit(_features(tops) @ coefficients.T + shifts).mean(1)
    # Questions are picked for being hard, and that can flatten or steepen the trend, but not turn it round.
    stretch = rng.lognormal(0, hp.TREND_ERROR, DRAWS)
    return (draws[0] + stretch * (draws - draws[0])).clip(0, 1)


def estimate(draws: NDArray) -> Estimate:
    return Estimate(*np.quantile(draws, [0.5, 0.025, 0.975]).round(4).tolist())


def _features(ranks: Ranks) -> NDArray[np.float64]:
    """A constant, and log ranks that are 0 in the middle of the top ten."""
    return np.concatenate([np.ones_like(ranks[..., :1]), np.log(ranks + 2) - 2], -1)


def _regress(features: NDArray, alike: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The coefficients' mean and covariance. The prior favours no model.

    The covariance is the sandwich by question, as the two sides of one anchor are not independent.
    """
    models = features.shape[-1] - 1
    prior_mean = np.array([0, *[hp.RANK_SLOPE / models] * models])
    prior = np.diag(np.array([hp.LEVEL_DEVIATION, *[hp.RANK_SLOPE_DEVIATION] * models]) ** -2.0)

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
    bread = np.linalg.inv(np.einsum("ns,nsf,nsg->fg", information, features, features) + prior)
    return best, bread @ (gradients.T @ gradients + prior) @ bread


def _level_shifts(answers: NDArray, graded: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """(DRAWS,) on the log odds of all models together, for what the answers leave open about the level.

    A plain tie may be both or neither. And where a side is picked for being less unlike, as on a graded
    aspect or by someone who never ties, only the answers both and neither tell the level.
    """
    both, neither, ties = (int((answers == kind).sum()) for kind in (Answer.BOTH, Answer.NEITHER, Answer.TIE))
    total = len(answers) + 2
    said = (total + both - neither) / (2 * total)
    is_relative = rng.random(DRAWS) < max(graded, 1 - (both + neither + ties) / total / hp.USUAL_TIES)
    at_face_value = said + rng.uniform(-0.5, 0.5, DRAWS) * ties / total
    levels = np.where(is_relative, rng.beta(both + 1, neither + 1, DRAWS), at_face_value)
    return logit(levels) - logit(said) + rng.normal(0, hp.LEVEL_ERROR, DRAWS)
