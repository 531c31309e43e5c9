from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.rig import planted
from tests.planted_training_data import planted_training_data
from trainer.encoders import encoder, hinge
from trainer.errors import ConflictError
from trainer.inference.features import learned
from trainer.inference.trunks import load_trunk, save_trunk
from trainer.inference.words import UNKNOWN
from trainer.reporting import silent
from trainer.triplets import Answer, Triplets


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(hinge, "FEWEST_STEPS", 24)


def train(name, training_data, folder, parent=None, report=silent):
    folder.mkdir(exist_ok=True)
    return encoder(name)(training_data, parent, folder, report)


def auc(trunk, aspect, labels):
    return planted.unseen_auc(lambda texts: trunk.features(texts).blocks[learned(aspect)].numpy(), labels)


@pytest.mark.parametrize("name", ["gated-cnn", "ordered", "ordered-orthogonal"])
def test_an_encoder_tells_planted_aspects_apart_and_survives_save_and_load(name, tmp_path):
    trunk = train(name, planted_training_data(), tmp_path)
    assert min(auc(trunk, "colour", "colour"), auc(trunk, "animal", "animal")) > 0.95
    assert max(auc(trunk, "colour", "animal"), auc(trunk, "animal", "colour")) < 0.7

    save_trunk(trunk, tmp_path / "trunk")
    loaded, texts = load_trunk(tmp_path / "trunk"), ["The paint is red.", ""]
    assert type(loaded) is type(trunk)
    torch.testing.assert_close(loaded.features(texts).blocks, trunk.features(texts).blocks)
    assert not any(b"paint" in path.read_bytes() for path in (tmp_path / "trunk").iterdir())


def test_a_retrain_continues_from_its_parent_with_new_words_and_aspects(tmp_path):
    parent = train("gated-cnn", planted_training_data(["colour"]), tmp_path / "first")
    before = {name: weights.clone() for name, weights in parent.state_dict().items()}
    training_data = planted_training_data(["animal"], count=6)
    child = train(
        "gated-cnn",
        replace(training_data, texts=training_data.texts + ["novel"] * 5),
        tmp_path / "second",
        parent,
    )
    assert child.aspects == ["colour", "animal"]
    assert auc(child, "colour", "colour") > 0.9
    assert parent.vocabulary.ids(["novel"])[0] == UNKNOWN != child.vocabulary.ids(["novel"])[0]
    torch.testing.assert_close(parent.state_dict(), before)


def test_a_cancelled_training_resumes_to_the_same_weights(tmp_path):
    training_data, steps = planted_training_data(["animal"]), []

    def cancel(share, step):
        if "epoch 3" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("ordered", training_data, tmp_path / "cut", report=cancel)
    resumed = train("ordered", training_data, tmp_path / "cut", report=lambda share, step: steps.append(step))
    assert not any("epoch 2" in step for step in steps)
    torch.testing.assert_close(
        resumed.state_dict(), train("ordered", training_data, tmp_path / "whole").state_dict()
    )


def test_repeats_in_summaries_do_not_let_a_rare_word_in(tmp_path):
    training_data = planted_training_data(["animal"], count=3)
    summaries = frozenset(range(len(training_data.texts), len(training_data.texts) + 9))
    training_data = replace(training_data, texts=training_data.texts + ["secret"] * 9, summaries=summaries)
    assert train("ordered", training_data, tmp_path).vocabulary.ids(["secret"])[0] == UNKNOWN


def test_word_vectors_from_a_file_set_the_width_and_the_start(tmp_path):
    (tmp_path / "glove.txt").write_text("red 1 0 0\nblue 1 0 0\ncat -1 0 0\ndog -1 0 0\n")
    training_data = replace(planted_training_data(["animal"], count=3), word_vectors=tmp_path / "glove.txt")
    trunk = train("gated-cnn", training_data, tmp_path)
    vectors = trunk.embedding(trunk.vocabulary.ids(["red blue cat"])[0]).detach()
    np.testing.assert_allclose(torch.nn.functional.normalize(vectors)[:, 0], [1, 1, -1], atol=0.01)
    assert vectors.shape == (3, 3)


def test_ties_alone_cannot_train_it(tmp_path):
    training_data = planted_training_data(["animal"])
    tied = replace(training_data.aspects[0], triplets=Triplets.of([[0, 1, 2]], [Answer.TIE]))
    with pytest.raises(ConflictError, match="left or right"):
        train("gated-cnn", replace(training_data, aspects=[tied]), tmp_path)
