"""Which of a language model's answers people should give again: where it is doubtful, or has been wrong."""

import numpy as np
from numpy.typing import NDArray

from trainer import hyperparameters as hp
from trainer.evaluation.agreement import side_cosines
from trainer.heads.learner import Learner
from trainer.triplets import Answer

LEANINGS = np.zeros((len(Answer), 2))
"""For each answer, the direction in which it puts the sides' cosines."""
LEANINGS[[Answer.LEFT, Answer.RIGHT, Answer.BOTH, Answer.NEITHER]] = (1, -1), (-1, 1), (1, 1), (-1, -1)


def review_order(
    learner: Learner, is_unsure: NDArray[np.bool_], mistakes: NDArray, rng: np.random.Generator
) -> NDArray[np.int64]:
    """The places of the answers that are worth a person's time, best first. All are the model's.

    Three signs add up: the model said that it was unsure, the head finds the answer surprising, and the
    anchor is near one of `mistakes`, the rows of anchors on which people have overruled it.
    """
    answers = learner.triplets
    places = rng.permutation(len(answers))[: hp.REVIEW_SHORTLIST]
    if not len(places):
        return places
    rows, slots = np.unique(answers.documents[places], return_inverse=True)
    vectors: NDArray = learner.vectors(rows)
    slots = slots.reshape(-1, 3)
    cosines: NDArray = side_cosines(vectors, slots)
    surprise = -((cosines - cosines.mean()) * LEANINGS[answers.answers[places]]).sum(1)
    doubt = is_unsure[places] + _top_share(surprise)
    if len(mistakes):
        doubt += _top_share((vectors[slots[:, 0]] @ learner.vectors(mistakes).T).max(1))
    order = np.argsort(-doubt, kind="stable")
    return places[order[doubt[order] > 0]]


def _top_share(scores: NDArray) -> NDArray:
    """1 for the highest, falling to 0 where the doubtful share ends."""
    ranks = (-scores).argsort().argsort() / len(scores)
    return np.maximum(0, 1 - ranks / hp.DOUBTFUL_SHARE)
