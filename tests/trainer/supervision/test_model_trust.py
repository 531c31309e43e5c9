from dataclasses import replace

import numpy as np
import pytest

from trainer import hyperparameters as hp
from trainer.supervision.labels import Labels
from trainer.supervision.model_trust import trust_in, with_model_answers
from trainer.supervision.simulated import CHOICES
from trainer.supervision.simulated_model import SimulatedModel
from trainer.triplets import Answer, Triplets


def compared(count, copies, seed=0):
    """The second annotator copies the first that often, and otherwise guesses."""
    rng = np.random.default_rng(seed)
    first = [CHOICES[index] for index in rng.integers(4, size=count)]
    return [(one, one if rng.random() < copies else CHOICES[rng.integers(4)]) for one in first]


@pytest.mark.parametrize("count", [30, 60, 300])
def test_guessing_earns_no_weight_by_luck(count):
    assert not any(trust_in(compared(count, 0, seed), []).weight for seed in range(200))


def test_weight_needs_enough_comparisons_and_rises_with_agreement():
    assert trust_in(compared(hp.FEWEST_COMPARED - 1, 1), []).weight == 0
    weights = [trust_in(compared(1000, copies), []).weight for copies in (0.3, 0.52, 0.8)]
    assert 0 == weights[0] < weights[1] < weights[2] < 1


def test_always_giving_the_commonest_answer_earns_nothing():
    people = [Answer.NEITHER] * 90 + [Answer.LEFT] * 10
    trust = trust_in([(answer, Answer.NEITHER) for answer in people], [])
    assert (trust.agreement.share, trust.weight) == (0.9, 0)


def test_the_bar_is_lower_where_people_differ_among_themselves():
    model = compared(1000, 0.45)
    assert (
        trust_in(model, compared(300, 0.45, seed=1)).weight
        > trust_in(model, compared(300, 0.95, seed=1)).weight
    )


def test_its_answers_have_a_limit_together_and_yield_to_a_person_on_the_same_pair():
    people = Triplets.of([[0, 1, 2]] * 10, [Answer.LEFT] * 10)
    model = Triplets.of([[1, 0, 3]] + [[4, 5, 6]] * 999, [Answer.RIGHT] * 1000, 1, weights=hp.MODEL_WEIGHT)
    both = with_model_answers(people, model)
    assert both.by_model.tolist() == [False] * 10 + [True] * 1000
    assert both.with_model_leverage(2).weights[:10].tolist() == [1] * 10
    assert both.with_model_leverage(2).weights[10:].sum() == pytest.approx(20)
    assert both.weights[10] < both.weights[11] / 50
    assert len(with_model_answers(people, replace(model, weights=0 * model.weights))) == 10


def test_a_simulated_models_errors_repeat_for_the_same_documents():
    labels, model = Labels([str(row // 2) for row in range(400)]), SimulatedModel(misread=0.1)
    wrong = [
        {row for row in range(2, 400, 2) if model.answer(labels, row, row + 1, far, 0) != Answer.LEFT}
        for far in (0, 1)
    ]
    assert len(wrong[0] & wrong[1]) > 0.8 * len(wrong[0]) > 10
