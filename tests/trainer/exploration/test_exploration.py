import numpy as np
import pytest

from trainer.exploration.clustering import cluster_centres, nearest_centres
from trainer.exploration.maps import flatten
from trainer.exploration.overlap import overlap
from trainer.exploration.words import WordScores


def blobs(sizes):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    return np.eye(8)[classes] + np.random.default_rng(0).normal(0, 0.05, (len(classes), 8)), classes


def test_clusters_are_counted_by_the_vectors_and_numbered_largest_first():
    vectors, classes = blobs([40, 30, 20, 10])
    assert nearest_centres(vectors, cluster_centres(vectors)).tolist() == classes.tolist()


@pytest.mark.parametrize("count", [None, 5])
def test_identical_vectors_make_one_cluster(count):
    assert len(cluster_centres(np.ones((6, 4)), count)) == 1


@pytest.mark.parametrize("vectors", [np.eye(3), np.ones((5, 4))])
def test_the_smallest_and_the_dullest_corpus_have_a_map(vectors):
    places = flatten(vectors)
    assert places.shape == (len(vectors), 2)
    assert ((places >= 0) & (places <= 1)).all()


def test_top_words_are_those_that_set_a_group_apart():
    texts = ["The soup is cold", "Cold soup again", "The soup is lovely", "Lovely soup, once"]
    scores = WordScores.of(texts, np.eye(2)[[0, 0, 1, 1]])
    assert (scores.rising_with(0, 5), scores.rising_with(1, 5)) == (["cold"], ["lovely"])


def test_texts_without_words_have_no_top_words():
    assert WordScores.of(["1", "2", "?"], np.eye(3)).most_telling(5) == []


def test_overlap_ignores_rotation_and_is_near_zero_for_unrelated_vectors():
    vectors, _ = blobs([50, 50, 50])
    assert overlap(vectors, vectors[:, ::-1]) == pytest.approx(1)
    assert abs(overlap(vectors, np.random.default_rng(1).permutation(vectors))) < 0.05
