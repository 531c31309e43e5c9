import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.rig import planted
from tests.running import DOCS, code_blocks
from trainer.errors import InputError
from trainer.notebook import Study

TEXTS = [row["text"] for row in planted.rows()]


@pytest.fixture
def study(backbone):
    return Study.of(TEXTS, planted.ASPECTS, backbone)


def test_the_manuals_examples_run_on_the_default_backbone_without_a_store(tmp_path):
    script = "import sys; sys.modules.update(dict.fromkeys(['sqlalchemy', 'flask', 'celery']))\n"
    subprocess.run(
        [sys.executable, "-c", script + "\n".join(code_blocks(DOCS / "python.md"))], cwd=tmp_path, check=True
    )
    assert [path.name for path in tmp_path.iterdir()] == ["product.zip"]


def test_it_learns_retrains_and_carries_on_after_loading(study, tmp_path):
    for _ in range(4):
        questions = study.questions("colour", 30)
        study.learn(
            "colour", questions, [planted.true_answer("colour", *(TEXTS[at] for at in q)) for q in questions]
        )
    assert planted.unseen_auc(lambda texts: study.encode(texts)["colour"], "colour") > 0.97
    study.retrain()  # Layers with random weights copy the head only roughly.
    assert planted.unseen_auc(lambda texts: study.encode(texts)["colour"], "colour") > 0.95
    study.save(tmp_path / "study.zip")
    Study.load(tmp_path / "study.zip").save(tmp_path / "study.zip")
    loaded = Study.load(tmp_path / "study.zip")
    np.testing.assert_allclose(loaded.encode(TEXTS)["colour"], study.encode(TEXTS)["colour"], atol=1e-5)
    loaded.learn("colour", loaded.questions("colour", 5), ["tie"] * 5)
    assert "'colour': 125" in repr(loaded)


def test_it_learns_from_ordered_triplets(study):
    triplets = np.random.default_rng(0).integers(len(TEXTS), size=(500, 3))
    ordered = [
        t
        for t in triplets
        if len(set(t)) == 3 and planted.true_answer("animal", *(TEXTS[at] for at in t)) == "left"
    ]
    study.learn("animal", ordered)
    assert planted.unseen_auc(lambda texts: study.encode(texts)["animal"], "animal") > 0.97


@pytest.mark.parametrize(
    ("triplet", "answers"),
    [((0, 1, 1), None), ((0, 1, -1), None), ((0, 1), None), ((0, 1, 2), ["up"]), ((0, 1, 2), [])],
)
def test_a_bad_judgment_is_refused_and_none_is_kept(study, triplet, answers):
    with pytest.raises(InputError):
        study.learn("colour", [triplet], answers)
    assert "'colour': 0" in repr(study)


def test_triplets_that_come_one_at_a_time_are_not_all_recorded_as_left(study):
    for anchor in range(2, 14):
        study.learn("animal", [(anchor, 0, 1)])
    triplets = study._learners["animal"].triplets
    assert set(triplets.answers) == {0, 1}
    assert (triplets.documents[np.arange(12), 1 + triplets.answers] == 0).all()


def test_a_file_of_format_1_gives_its_vectors_and_goes_on_learning():
    """Never rewrite the stored file. Its texts and answers are generated."""
    stored = Path(__file__).with_name("stored") / "notebook-format-1.zip"
    study, expected = Study.load(stored), json.loads(stored.with_suffix(".json").read_text())
    assert (study.encode(study.texts[:3])["colour"] * expected).sum(1).min() > 0.995
    study.learn("colour", study.questions("colour", 5), ["both"] * 5)
    assert "'colour': 50" in repr(study)
    assert study.encode(["A text."])["colour"].shape == (1, 384)
