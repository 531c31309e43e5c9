from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trainer.errors import InputError
from trainer.supervision.derived import label_triplets, summary_triplets

SUMMARIES = {aspect: [f"{aspect}{row}" for row in range(4)] for aspect in "PIO"}


def test_label_triplets_are_true_distinct_and_balanced():
    classes = ["high"] * 160 + ["low"] * 40 + [None] * 20
    found = list(islice(label_triplets(classes, 0), 600))
    assert len(set(found)) == 600
    assert all(classes[d] == classes[s] != classes[o] and classes[o] and d != s for d, s, o in found)
    assert 200 < Counter(classes[d] for d, _, _ in found)["low"] < 350


def test_label_triplets_end_when_there_are_no_more():
    assert sorted(label_triplets(["a", "a", "b"], 0)) == [(0, 1, 2), (1, 0, 2)]


def test_many_small_classes_all_get_triplets():
    classes = [str(row // 2) for row in range(400)]
    assert len({classes[d] for d, _, _ in islice(label_triplets(classes, 0), 2000)}) == 200


def test_grouped_summaries_follow_section_3_1():
    found = set(summary_triplets(SUMMARIES, "P", ["x", "x", "y", "y"], 0))
    assert {triplet for triplet in found if triplet[0] == 0} == {
        (0, "P1", "P2\nI1\nO1"),
        (0, "P1", "P3\nI1\nO1"),
        (0, "P1", "P2"),
        (0, "P1", "P3"),
    }
    assert len(found) == 16


def test_without_groups_a_document_is_matched_with_its_own_summary():
    summaries = {"P": ["P0", "P1", ""], "I": ["I0", "", "I2"]}
    assert set(summary_triplets(summaries, "P", [""] * 3, 0)) == {
        (0, "P0", "P1\nI0"),
        (0, "P0", "P1"),
        (1, "P1", "P0"),
    }


def test_columns_without_contrast_are_refused():
    with pytest.raises(InputError, match="two classes"):
        label_triplets(["a", "b", "c"], 0)
    with pytest.raises(InputError, match="two groups"):
        summary_triplets(SUMMARIES, "P", ["x"] * 4, 0)


def test_among_many_classes_one_triplet_a_document_ties_each_class_together():
    classes = [str(row % 40) for row in range(400)]
    anchors, nearer, farther = np.array(list(islice(label_triplets(classes, 0), 400))).T
    assert (anchors % 40 != farther % 40).all()
    count, found = connected_components(coo_array((np.ones(400), (anchors, nearer))))
    assert count == len(set(zip(found, classes, strict=True))) == 40
