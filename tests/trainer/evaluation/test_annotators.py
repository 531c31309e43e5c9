from random import Random

import pytest

from benchmarks.annotators import FOUR, career, careful, guessing
from trainer.evaluation.annotators import Control, Observation, assess


@pytest.mark.parametrize(
    ("answer", "seconds", "least"),
    [
        (guessing(["left", "right"]), 6, 0.96),
        (guessing(FOUR), 6, 0.9),
        (lambda *_: "tie", 0.5, 1),
        (lambda *_: "both", 6, 1),
        (lambda *_: "neither", 6, 1),
        (lambda *_: "left", 6, 1),
    ],
    ids=["a coin", "any of four", "quick ties", "always both", "always neither", "always left"],
)
def test_those_who_do_not_read_are_named_within_40_answers(answer, seconds, least):
    named = [bool(career(answer, Random(seed), 40, seconds)[1]) for seed in range(200)]
    assert sum(named) >= least * len(named)


@pytest.mark.parametrize(("ties", "seconds"), [(0, 6), (0.8, 6), (0.6, 0.3)])
def test_the_careful_are_not_named_where_the_model_knows_nothing(ties, seconds):
    careers = [career(careful(0.05), Random(seed), 220, seconds, ties=ties) for seed in range(30)]
    assert [reason for _, reason in careers if reason] == []
    assert sum(bool(one.control) for seen, _ in careers for one in seen[:200]) < 30 * 12


def test_agreeing_with_good_forecasts_spares_later_attention_questions():
    seen, _ = career(careful(0.05), Random(0), 500, forecast_accuracy=0.95, ties=0.3)
    assert not any(one.control for one in seen[40:])


def test_only_the_opposite_side_of_a_gold_question_counts_against_someone():
    def after(answers):
        return assess([Observation(answer, 5, Control.GOLD, "left") for answer in answers]).named_for

    assert not after(["both", "neither"] * 10)
    assert "8 of 8" in after(["right"] * 8)
