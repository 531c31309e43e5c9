import math
from types import SimpleNamespace

import pytest
import torch

from trainer.selection.criteria import d_optimal, information, margin
from trainer.selection.groups import link_worth

QUESTION = torch.tensor([[0, 1, 2]])
SURE_LEFT, SURE_RIGHT, UNSURE = [1.0, 0, 0, 0], [0, 1.0, 0, 0], [0.25] * 4


def drawn(*answers):
    """Posterior draws that give the one question these answers."""
    return SimpleNamespace(answers=lambda _: torch.tensor([answers]))


def test_draws_that_split_evenly_are_worth_one_bit():
    assert information(drawn(SURE_LEFT, SURE_RIGHT), QUESTION).item() == pytest.approx(math.log(2))


def test_d_optimal_worth_is_the_log_determinant():
    # 2√p departs from its mean by ±(1, -1, 0, 0), so the covariance has one eigenvalue, 2.
    assert d_optimal(drawn(SURE_LEFT, SURE_RIGHT), QUESTION).item() == pytest.approx(math.log(3))


@pytest.mark.parametrize("criterion", [information, d_optimal])
@pytest.mark.parametrize("answer", [SURE_LEFT, UNSURE])
def test_a_question_on_which_all_draws_agree_is_worthless_even_if_its_answer_is_unknown(criterion, answer):
    assert criterion(drawn(answer, answer), QUESTION).item() == pytest.approx(0, abs=1e-6)


def test_the_margin_falls_with_the_lead():
    vectors = torch.tensor([[1.0, 0], [0.6, 0.8], [0.8, 0.6]])
    assert margin(SimpleNamespace(vectors=vectors), QUESTION).item() == pytest.approx(math.exp(-2))


def test_a_link_is_worth_its_variance_more_for_large_groups_and_less_once_asked():
    together = torch.tensor([[1, 0.5, 0.5, 0], [0.5, 1, 0, 0], [0.5, 0, 1, 0], [0, 0, 0, 1]])
    likeness, sizes, asked = together**0.25, torch.tensor([1, 1, 16, 1]), torch.zeros(4, 4)
    assert link_worth(together, likeness, sizes, asked)[0].tolist() == pytest.approx([0, 0.25, 0.5, 0])
    assert link_worth(together, likeness, sizes, asked + 1)[0, 1].item() == pytest.approx(0.25 / 3)
