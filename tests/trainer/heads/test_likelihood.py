import itertools
import math

import pytest
import torch

from trainer.heads.likelihood import NOISE_PARAMETERS, AnnotatorNoise, ideal_answers
from trainer.heads.problem import Problem
from trainer.inference.components import Component
from trainer.triplets import Answer, Triplets


def component(family, band=0.0):
    return Component(family, "whole", torch.zeros(2, 1), torch.full((5,), band))


@pytest.mark.parametrize(
    ("family", "distance"), [("classes", lambda a, b: 2 * (a != b)), ("scale", lambda a, b: abs(a - b))]
)
def test_answer_probabilities_equal_a_sum_over_every_assignment(family, distance):
    activations = torch.rand(3, 5, generator=torch.Generator().manual_seed(0)).softmax(-1)
    expected = [0.0] * 4
    for anchor, left, right in itertools.product(range(5), repeat=3):
        lead = distance(anchor, right) - distance(anchor, left)
        expected[0 if lead > 0 else 1 if lead < 0 else 2 if distance(anchor, left) <= 1 else 3] += (
            activations[0, anchor] * activations[1, left] * activations[2, right]
        )
    torch.testing.assert_close(ideal_answers(component(family), activations), torch.tensor(expected))


def test_in_a_space_a_side_must_clear_the_tie_band():
    activations = torch.tensor([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])
    left, right = (1 / (1 + math.exp(-(lead - math.log(2)))) for lead in (1.8, -1.8))
    both = (1 - left - right) / (1 + math.exp(3 - 1.8))
    torch.testing.assert_close(
        ideal_answers(component("space"), activations),
        torch.tensor([left, right, both, 1 - left - right - both]),
    )


def test_where_no_tie_is_on_offer_a_tie_becomes_a_coin_toss():
    noise = AnnotatorNoise(torch.zeros(1, NOISE_PARAMETERS))
    free, forced = noise.confusions(torch.tensor([0, 0]), torch.tensor([False, True]))
    torch.testing.assert_close(free.sum(1), torch.ones(4))
    assert free[2, 2] == free[3, 3] > 0.8
    assert forced[2, 0] == forced[2, 1] == forced[3, 0] > 0.46


def test_a_tie_is_as_likely_as_both_and_neither_together():
    both, neither, tie = Problem(
        Triplets.of([[0, 1, 2]] * 3, [Answer.BOTH, Answer.NEITHER, Answer.TIE]), {}
    ).given
    torch.testing.assert_close(tie, both + neither)
