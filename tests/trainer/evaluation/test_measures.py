import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import normalize

from trainer.evaluation.agreement import is_clearly_worse, model_agreement
from trainer.evaluation.progress import Agreement, annotator_agreement
from trainer.evaluation.retrieval import class_retrieval, retrieval_auc
from trainer.triplets import Answer, Triplets


def test_retrieval_auc_is_averaged_within_classes_and_then_over_them():
    vectors = np.random.default_rng(0).normal(size=(21, 4))
    classes = np.array(["a"] * 14 + ["b"] * 4 + ["c"] * 2)
    unit = vectors[:20] / np.linalg.norm(vectors[:20], axis=1, keepdims=True)
    each = np.array(
        [roc_auc_score(np.delete(classes == classes[q], q), np.delete(unit @ unit[q], q)) for q in range(20)]
    )
    expected = np.mean([each[classes == name].mean() for name in "abc"])
    assert retrieval_auc(vectors, [*classes, None]) == pytest.approx(expected)


@pytest.mark.parametrize(("agreed", "count"), [(0, 5), (17, 20), (40, 40)])
def test_the_interval_is_wilsons(agreed, count):
    expected = binomtest(agreed, count).proportion_ci(method="wilson")
    assert Agreement(agreed, count).interval == pytest.approx(tuple(expected), abs=1e-4)


def test_a_model_is_scored_on_the_answers_that_picked_a_side():
    vectors = np.array([[1, 0], [0.8, 0.6], [0, 1]])
    assert model_agreement(
        vectors, Triplets.of([[0, 1, 2]] * 3, [Answer.LEFT, Answer.RIGHT, Answer.TIE])
    ) == Agreement(1, 2)


def test_annotators_are_compared_whichever_side_a_document_was_on():
    assert annotator_agreement(
        [(1, 10, 11, 12), (2, 10, 11, 12), (3, 10, 12, 11), (1, 20, 21, 22)]
    ) == Agreement(1, 3)


def test_a_few_lost_checks_do_not_show_a_model_to_be_worse():
    holder = np.ones(30, bool)
    assert not is_clearly_worse(np.arange(30) >= 3, holder)
    assert is_clearly_worse(np.arange(30) >= 8, holder)


def test_map_and_precision_at_10_agree_with_scikit_learn_and_a_count():
    rng = np.random.default_rng(0)
    vectors, classes = normalize(rng.normal(size=(40, 5))), rng.integers(3, size=40)
    others = ~np.eye(40, dtype=bool)
    hits, cosines = (
        (classes[:, None] == classes)[others].reshape(40, 39),
        (vectors @ vectors.T)[others].reshape(40, 39),
    )
    found = class_retrieval(vectors, classes.tolist())
    assert found.map == pytest.approx(average_precision_score(hits, cosines, average="samples"))
    assert found.precision_at_10 == pytest.approx(hits[cosines >= np.sort(cosines)[:, [-10]]].mean())
