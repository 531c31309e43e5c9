import random

import numpy as np
import pytest
import torch
from sklearn.preprocessing import normalize

from benchmarks.rig import planted
from trainer.encoders import transformer
from trainer.encoders.pretrained import pretrained_trunk
from trainer.encoders.training_data import AspectTrainingData, TrainingData
from trainer.evaluation.retrieval import class_retrieval
from trainer.inference.features import attended
from trainer.inference.passages import Passage, Reading
from trainer.inference.token_gates import token_cues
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
    # A text's cues come from that text alone, even beside an empty one and one of many passages.
    among_others = trunk.features(["", " ".join(TEXTS[:20]), TEXTS[140]]).blocks[attended("colour")]
    torch.testing.assert_close(among_others[2], blocks[attended("colour")][0], atol=2e-3, rtol=0)
    assert among_others.isfinite().all()


def test_cues_reach_across_a_texts_passages_but_not_into_other_texts():
    passages = [Passage(0, 0, [1, 2, 3], [2, 1]), Passage(0, 2, [1, 3], [1, 1]), Passage(1, 4, [3], [1])]
    cues = token_cues(Reading(passages, [], [4, 1]), rarity=torch.tensor([0.0, 0.5, 2.0, 1.0]))
    _, rarity, log_count, is_in_title, also_in_title, place, off_centre = cues.T.tolist()
    assert rarity == [0.5, 2, 1, 0.5, 1, 1]
    assert np.exp(log_count) == pytest.approx([2, 1, 2, 2, 2, 1])
    assert (is_in_title, also_in_title) == ([1, 1, 0, 0, 0, 1], [1, 1, 0, 1, 0, 1])
    assert (place, off_centre) == ([0, 0, 0.25, 0.5, 0.75, 0], [1, 1, 0.5, 0, 0.5, 1])


def test_answers_that_no_gate_predicts_get_none(backbone, tmp_path):
    rng = random.Random(0)
    assert retrained(backbone, tmp_path, lambda *_: rng.choice(["left", "right"])).token_gates is None
