import random

import numpy as np
import pytest
from sklearn.preprocessing import normalize

from benchmarks.rig import planted
from trainer.encoders import transformer
from trainer.encoders.pretrained import pretrained_trunk
from trainer.encoders.training_data import AspectTrainingData, TrainingData
from trainer.evaluation.retrieval import class_retrieval
from trainer.inference.features import attended
from trainer.inference.trunks import load_trunk, save_trunk
from trainer.reporting import silent
from trainer.triplets import Answer, Triplets

ROWS = planted.rows(200)
TEXTS, COLOURS = [row["text"] for row in ROWS], [row["colour"] for row in ROWS]


def retrained(backbone, folder, answer):
    questions = np.random.default_rng(0).integers(140, size=(600, 3))
    answers = [Answer[answer(*(TEXTS[row] for row in question)).upper()] for question in questions]
    data = TrainingData(
        TEXTS, TEXTS, [AspectTrainingData("colour", Triplets.of(questions, answers))], backbone, 0
    )
    return transformer.train(data, pretrained_trunk(backbone, TEXTS), folder, silent)


@pytest.mark.parametrize("backbones", [1, 2])
def test_a_gate_finds_the_words_of_the_aspect_and_is_stored(backbone, tmp_path, backbones):
    trunk = retrained(
        " + ".join([backbone] * backbones), tmp_path, lambda *q: planted.true_answer("colour", *q)
    )
    save_trunk(trunk, tmp_path / "trunk")
    blocks = load_trunk(tmp_path / "trunk").features(TEXTS[140:]).blocks
    equal, gated = (
        class_retrieval(normalize(blocks[name] - blocks[name].mean(0)), COLOURS[140:]).map
        for name in ("whole", attended("colour"))
    )
    assert trunk.branch is None
    assert gated > equal + 0.1


def test_answers_that_no_gate_predicts_get_none(backbone, tmp_path):
    rng = random.Random(0)
    assert retrained(backbone, tmp_path, lambda *_: rng.choice(["left", "right"])).token_gates is None
