"""Whether a deep retrain helps, and whether the checks keep out one that does not."""

import csv
import random

from annotator.corpus import read_corpus
from annotator.study.exchange.deriving import derive_from_labels
from annotator.study.models.vectors import encode
from annotator.study.records.studies import NewAspect, create_study
from annotator.study.records.versions import require_live_version
from annotator.study.training import schedule
from annotator.study.training.preparing import catch_up
from annotator.study.training.retraining import retrain
from benchmarks.rig import planted
from trainer.encoders import vocabulary
from trainer.evaluation.retrieval import class_retrieval

THINGS, COLOURS = ["door", "car", "roof", "boat", "fence"], ["red", "green", "blue"]


def painted(count, seed):
    """Every text has the same words. Only their order tells the colour of the door."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        things, colours = rng.sample(THINGS, 5), rng.sample([*COLOURS, "big", "old"], 5)
        if (colour := colours[things.index("door")]) in COLOURS:
            rows[", ".join(map("{} {}".format, colours, things))] = colour
    return rows


def test_a_deep_retrain_learns_what_the_pretrained_features_blur(workspace, tmp_path):
    rows = list(painted(600, 0).items())
    with (path := tmp_path / "doors.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "door"), *rows[:450]])
    aspects, backbone = (
        [NewAspect("door", "the colour of the door")],
        "sentence-transformers/all-MiniLM-L6-v2",
    )
    study, _ = create_study(workspace, "doors", read_corpus(path), aspects, backbone, seed=0)
    derive_from_labels(workspace, study, {"door": "door"}, 600)

    def unseen_map():
        texts, classes = zip(*rows[450:], strict=True)
        return class_retrieval(
            encode(workspace, study, catch_up(workspace, study), texts)["door"], classes
        ).map

    before = unseen_map()
    assert retrain(workspace, study, deep=True).live
    assert unseen_map() > before + 0.05


def test_a_trunk_that_the_checks_do_not_support_stays_out_and_is_not_retried_at_once(
    workspace, trained, monkeypatch
):
    planted.answer_questions(workspace, trained, 150)
    catch_up(workspace, trained)
    assert schedule.deep_is_due(workspace, trained)
    # A CNN that knows only the words that are in nearly every text cannot see a colour or an animal.
    monkeypatch.setattr(vocabulary, "FEWEST_DOCUMENTS", 120)
    outcome = retrain(workspace, trained, encoder_name="gated-cnn")
    assert not outcome.live
    assert "predicts them better" in outcome.note
    assert not require_live_version(workspace, trained).trunk.judgments
    assert not schedule.deep_is_due(workspace, trained)
    assert retrain(workspace, trained, encoder_name="gated-cnn", publish=True).live
