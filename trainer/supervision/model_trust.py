"""How far a language model's answers count. People's answers alone decide that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor

import numpy as np

from trainer import hyperparameters as hp
from trainer.evaluation.progress import Agreement
from trainer.triplets import Answer, Triplets

Comparisons = Sequence[tuple[Answer, Answer]]
"""Two annotators' answers to the same questions, with the sides the same way round. None is a skip."""
AGREES = np.array([[one.agrees_with(other) for other in Answer] for one in Answer])


@dataclass(frozen=True)
class Trust:
    agreement: Agreement
    chance: float
    """The agreement that the same answers would have if they were given to other questions."""
    weight: float
    """Of one of its answers, where a person's is 1."""

    @property
    def is_measured(self) -> bool:
        return self.agreement.count >= hp.FEWEST_COMPARED


def agreement_of(compared: Comparisons) -> Agreement:
    return Agreement(sum(bool(AGREES[pair]) for pair in compared), len(compared))


def trust_in(with_people: Comparisons, among_people: Comparisons) -> Trust:
    """From Cohen's kappa with people, corrected for people's own slips (Spearman's attenuation).

    The kappa is taken one standard error low, so that luck on a few questions earns no weight.
    """
    agreement, chance = agreement_of(with_people), _chance(with_people)
    if agreement.count < hp.FEWEST_COMPARED:
        return Trust(agreement, chance, 0.0)
    share = agreement.agreed / agreement.count
    kappa = _kappa(share - (share * (1 - share) / agreement.count) ** 0.5, chance)
    reliability = kappa / _kappa_of_people(among_people) ** 0.5
    degree = (reliability - hp.TRUSTED_FROM) / (hp.TRUSTED_BY - hp.TRUSTED_FROM)
    steps = floor(hp.TRUST_STEPS * min(1.0, max(0.0, degree)))
    return Trust(agreement, chance, hp.MODEL_WEIGHT * steps / hp.TRUST_STEPS)


def with_model_answers(people: Triplets, model: Triplets) -> Triplets:
    """People's answers, and then the model's, which come with the weights of their `Trust`."""
    model = model[model.weights > 0]
    if not len(people) or not len(model):
        return people
    is_settled = np.isin(_pair_keys(model), _pair_keys(people)).any(1)
    return people + replace(model, weights=np.where(is_settled, hp.OVERRULED, 1) * model.weights)


def _pair_keys(triplets: Triplets) -> np.ndarray:
    """(n, 2) a number for the anchor with each side, whichever of the two is the anchor."""
    anchors, sides = triplets.documents[:, :1], triplets.documents[:, 1:]
    return np.minimum(anchors, sides) << 32 | np.maximum(anchors, sides)


def _chance(compared: Comparisons) -> float:
    if not compared:
        return 0.0
    first, second = (np.bincount(own, minlength=len(Answer)) for own in zip(*compared, strict=True))
    return float(first @ AGREES @ second) / len(compared) ** 2


def _kappa(share: float, chance: float) -> float:
    return (share - chance) / max(1e-6, 1 - chance)


def _kappa_of_people(compared: Comparisons) -> float:
    """That of usual annotators, moved towards these people's own as far as they have been compared."""
    usual = (1 - hp.USUAL_LAPSES) ** 2
    own = _kappa(agreement_of(compared).share or 0, _chance(compared))
    moved = len(compared) / (len(compared) + hp.FEWEST_COMPARED)
    return max(hp.LEAST_PEOPLE_KAPPA, usual + moved * (own - usual))
