import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from annotator.corpus import read_corpus
from annotator.installation.job_handlers import request_due_jobs
from annotator.installation.jobs import recent_jobs
from annotator.settings import Settings
from annotator.study.models.loading import head_of
from annotator.study.models.vectors import encode
from annotator.study.records.documents import add_documents
from annotator.study.records.studies import NewAspect, change_study, create_study, find_study
from annotator.study.records.versions import head_records, make_release
from annotator.study.training.preparing import catch_up
from annotator.study.training.refitting import refit
from annotator.workspace import Workspace
from benchmarks.rig import planted
from trainer.encoders import DEFAULT_BACKBONE, MULTILINGUAL_BACKBONE

FORMAT_1 = Path(__file__).parents[1] / "exchange/stored/revision-0001-format-1.zip"
TEXTS = [row["text"] for row in planted.rows(5, seed=3)]


def test_a_study_of_format_1_gets_the_second_backbone_and_new_heads_with_no_new_answer(tmp_path):
    zipfile.ZipFile(FORMAT_1).extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "aspectwise.db")) as database:
        database.executescript("UPDATE studies SET backbone = 'intfloat/e5-small-v2'")
    workspace = Workspace(Settings(home=tmp_path))
    study = find_study(workspace, "planted")
    assert (study.backbone, study.width) == (DEFAULT_BACKBONE, 384)
    request_due_jobs(workspace, study)
    assert recent_jobs(workspace, study)[-1].kind == "prepare"
    version = catch_up(workspace, study)
    assert version.trunk.backbone == DEFAULT_BACKBONE
    assert all(record.judgments for record in head_records(version).values())
    assert "second" in head_of(workspace, study, version, study.aspects[0]).projection.centres
    assert refit(workspace, study) is None


def test_a_second_backbone_replaces_the_trunk_and_leaves_releases_as_they_are(
    workspace, trained, backbone, tmp_path
):
    release = make_release(workspace, trained)
    before = encode(workspace, trained, release.version, TEXTS)["colour"]
    change_study(
        workspace, trained, {"backbone": f"{backbone} + {shutil.copytree(backbone, tmp_path / 'b')}"}
    )
    version = catch_up(workspace, trained)
    assert version.trunk_id != release.version.trunk_id
    assert encode(workspace, trained, version, TEXTS)["colour"].shape == before.shape == (5, 384)
    np.testing.assert_array_equal(encode(workspace, trained, release.version, TEXTS)["colour"], before)


def test_a_study_goes_on_without_a_second_backbone_that_cannot_be_had(workspace, trained, backbone, tmp_path):
    change_study(workspace, trained, {"backbone": f"{backbone} + {tmp_path / 'gone'}"})
    assert catch_up(workspace, trained).number == trained.live_version
    assert find_study(workspace, "planted").backbone == backbone


@pytest.mark.parametrize("added_later", [False, True])
def test_texts_that_the_default_cannot_read_get_the_multilingual_backbone(workspace, tmp_path, added_later):
    def corpus(text):
        path = tmp_path / "texts.csv"
        path.write_text("text\n" + "\n".join(f"{text} {n}" for n in range(9)), encoding="utf-8")
        return read_corpus(path)

    workspace.settings.backbone = DEFAULT_BACKBONE
    first = corpus("I have lost my card" if added_later else "บัตรของฉันหาย")
    study, _ = create_study(workspace, "cards", first, [NewAspect("problem", "what went wrong")])
    if added_later:
        assert study.backbone == DEFAULT_BACKBONE
        add_documents(workspace, study, corpus("บัตรของฉันหาย"))
    assert find_study(workspace, "cards").backbone == MULTILINGUAL_BACKBONE
