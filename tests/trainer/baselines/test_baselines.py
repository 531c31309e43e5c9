import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.rig import planted
from tests.planted_training_data import planted_training_data
from trainer.baselines import fit_baseline, relevant_sentences
from trainer.baselines.dssm import Dssm
from trainer.encoders import hinge
from trainer.evaluation.retrieval import retrieval_auc


def topical_texts(count, seed):
    """Even texts take their words from one half of the vocabulary, and odd texts from the other."""
    rng, halves = random.Random(seed), (planted.FILLER[:20], planted.FILLER[20:])
    return [" ".join(rng.choices(halves[row % 2], k=25)) + "." for row in range(count)]


@pytest.mark.parametrize("name", ["tf-idf", "rr-tf", "doc2vec", "lda", "nvdm", "abae"])
def test_an_unsupervised_baseline_finds_planted_topics(name):
    embed = fit_baseline(name, replace(planted_training_data(["colour"]), texts=topical_texts(200, 0)))
    vectors = embed([*topical_texts(40, 1), ""])["colour"]
    # LDA spreads the two planted topics over its twenty.
    assert retrieval_auc(vectors, [0, 1] * 20 + [None]) > (0.7 if name == "lda" else 0.9)
    assert np.isfinite(vectors).all()


@pytest.mark.parametrize("name", ["bow-triplet", "nvdm-triplet", "dssm"])
def test_a_triplet_baseline_learns_each_planted_aspect(name, monkeypatch):
    monkeypatch.setattr(hinge, "FEWEST_STEPS", 30)
    embed = fit_baseline(name, planted_training_data())
    assert planted.unseen_auc(lambda texts: embed(texts)["colour"], "colour") > 0.9
    assert planted.unseen_auc(lambda texts: embed(texts)["animal"], "animal") > 0.9


def test_rr_tf_reads_only_the_sentences_that_fit_the_description(monkeypatch):
    monkeypatch.setattr(relevant_sentences, "KEPT_SENTENCES", 1)
    found = fit_baseline("rr-tf", planted_training_data())(
        ["The paint is red. We saw an cat.", "The paint is red."]
    )
    assert found["colour"][0] @ found["colour"][1] > 0.95
    assert found["animal"][0] @ found["animal"][1] < 0.3


def test_a_dssm_vector_does_not_depend_on_the_batch():
    network, rows = (
        Dssm(["", "red", "reed", "a"]),
        [torch.tensor([1, 2]), torch.tensor([3]), torch.tensor([0, 1])],
    )
    torch.testing.assert_close(network(rows)[0], torch.cat([network([row])[0] for row in rows]))
