import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from trainer.evaluation.gates import gated_words, high_gate_spans, most_gated
from trainer.evaluation.retrieval import cross_auc, decorrelated_cross_auc, retrieval_auc
from trainer.inference.joining import join

CLASSES = {"look": list("hhhlll"), "taste": list("hhllll")}
PERFECT = {name: np.eye(2)[[int(c == "h") for c in classes]] for name, classes in CLASSES.items()}


def test_auc_of_some_queries_equals_scikit_learns():
    vectors, classes = np.random.default_rng(0).normal(size=(12, 3)), np.array(list("aaaaabbbbccc"))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    first, second, third = (
        roc_auc_score(np.delete(classes == classes[q], q), np.delete(unit @ unit[q], q)) for q in (0, 1, 11)
    )
    found = retrieval_auc(vectors, list(classes), np.isin(np.arange(12), [0, 1, 11]))
    assert found == pytest.approx(((first + second) / 2 + third) / 2)


def test_cross_auc_has_a_row_for_the_vectors_and_a_column_for_the_classes():
    matrix = cross_auc(PERFECT, CLASSES)
    # By taste, the two high queries score 7/8; of the low ones, three score 5/6 and one scores 0.
    assert matrix["look"] == pytest.approx({"look": 1, "taste": (7 / 8 + 2.5 / 4) / 2})


def test_decorrelation_asks_only_where_the_aspects_disagree():
    matrix = decorrelated_cross_auc(PERFECT, CLASSES)
    assert matrix == {"look": {"taste": (0, 1)}, "taste": {"look": (0, 1)}}
    unrelated = CLASSES | {"taste": list("xxyyyy")}
    assert decorrelated_cross_auc(PERFECT, unrelated) == {"look": {}, "taste": {}}


def test_the_cosine_of_joined_vectors_is_the_mean_of_the_aspects():
    joined = join(list(PERFECT.values()))
    assert (joined @ joined[0]).tolist() == pytest.approx([1, 1, 0.5, 0, 0, 0])


def test_top_words_go_by_mean_gate_and_leave_out_rare_ones_and_stop_words():
    texts, gates = ["Low high low, the cut"] * 5, [torch.tensor([0.5, 0.6, 0.5, 1, 1])] * 5
    assert most_gated([*texts, "rare"], [*gates, torch.ones(1)], 10) == ["high", "low"]


def test_neighbouring_words_with_high_gates_are_one_span():
    words = gated_words("a red car or van", torch.tensor([0.1, 0.9, 0.8, 0.2, 0.7]))
    assert high_gate_spans(words) == [(2, 9), (13, 16)]
