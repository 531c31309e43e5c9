import numpy as np

from trainer.supervision.labels import Labels
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Answer


def test_ratings_tie_where_their_distances_differ_by_less_than_one():
    labels = Labels.parse(["4", "4.5", "5", "2", "3", ""])
    assert [
        labels.answer(0, 1, 2),
        labels.answer(0, 1, 3),
        labels.answer(0, 3, 4),
        labels.answer(0, 1, 5),
    ] == [
        Answer.BOTH,
        Answer.LEFT,
        Answer.RIGHT,
        Answer.SKIP,
    ]
    assert labels.classes == ["high", "high", "high", "low", None, None]


def test_equal_sides_are_both_alike_only_in_the_class_or_within_a_point():
    assert Labels.parse(["5", "2", "2.5"]).answer(0, 1, 2) == Answer.NEITHER
    classes = Labels(["a", "a", "a", "b", "c"])
    assert (classes.answer(0, 1, 2), classes.answer(0, 3, 4)) == (Answer.BOTH, Answer.NEITHER)


def test_numbered_classes_are_not_ratings():
    assert Labels.parse(["0", "1", "7", "no majority"]).classes == ["0", "1", "7", None]


def test_one_answer_in_ten_is_at_random():
    rng, labels = np.random.default_rng(0), Labels(["a", "a", "b"])
    wrong = np.mean([SimulatedAnnotator().answer(labels, 0, 1, 2, rng) != Answer.LEFT for _ in range(5000)])
    assert abs(wrong - 0.1 * 2 / 3) < 0.01
