import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from annotator.corpus import read_corpus
from annotator.installation.access import issue_token
from annotator.settings import Settings
from annotator.study.exchange import backups
from annotator.study.exchange.backups import back_up, restore
from annotator.study.exchange.judgment_export import judgment_rows
from annotator.study.exchange.served_models import embed
from annotator.study.progress.landing import landing_token
from annotator.study.progress.status import study_status
from annotator.study.records.annotators import set_excluded
from annotator.study.records.studies import NewAspect, create_study, find_study, list_studies
from annotator.study.records.versions import make_release
from annotator.study.training.preparing import catch_up
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from annotator.workspace import Workspace
from benchmarks.rig import planted
from trainer.errors import ConflictError, InputError, LimitError

TEXTS = [row["text"] for row in planted.rows(20, seed=2)]


def contents(workspace, study):
    status = asdict(study_status(workspace, study))
    for aspect in status["aspects"]:
        del aspect["queued"]
    return status, list(judgment_rows(workspace, study))


@pytest.fixture
def other(tmp_path, corpus_file, backbone):
    """An installation whose ids are taken by another study."""
    other = Workspace(Settings(home=tmp_path / "other", backbone=backbone))
    study, _ = create_study(other, "first", read_corpus(corpus_file), [NewAspect("animal", "the animal")])
    planted.answer_questions(other, study, 7, "zed")
    return other


@pytest.fixture
def backup(workspace, trained, tmp_path):
    make_release(workspace, trained)
    back_up(workspace, trained, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_another_installation_gets_the_whole_study_and_goes_on_learning(workspace, trained, other, tmp_path):
    planted.answer_questions(workspace, trained, 35, "lefty", lambda *_: "left")
    planted.answer_questions(workspace, trained, 5, "gone")
    set_excluded(workspace, trained, "gone", True)
    retrain(workspace, trained, deep=True, publish=True)
    make_release(workspace, trained)
    back_up(workspace, trained, tmp_path / "backup.zip")
    restored = restore(other, tmp_path / "backup.zip")
    assert contents(other, restored) == contents(workspace, trained)
    np.testing.assert_array_equal(*(embed(place, "planted/colour@1", TEXTS) for place in (workspace, other)))

    planted.answer_questions(other, restored, 5)
    assert catch_up(other, restored).trunk.judgments
    model = f"planted/colour@{make_release(other, restored).number}"
    assert planted.unseen_auc(lambda texts: embed(other, model, texts), "colour") > 0.95
    assert refit(other, restored) is None


def test_a_study_is_restored_beside_its_original_only_under_another_name(workspace, trained, backup):
    with pytest.raises(ConflictError, match="another name"):
        restore(workspace, backup)
    assert study_status(workspace, restore(workspace, backup, "copy")).judgments == 240
    assert len(list((workspace.settings.home / "studies").iterdir())) == 2


def test_a_backup_holds_no_secret_and_no_other_study(workspace, trained, corpus_file, tmp_path):
    create_study(workspace, "confidential", read_corpus(corpus_file), [NewAspect("a", "b")])
    issue_token(workspace, "uninvolved")
    landing_token(workspace, trained)
    back_up(workspace, trained, tmp_path / "backup.zip")
    archive = zipfile.ZipFile(tmp_path / "backup.zip")
    everything = b"".join(map(archive.read, archive.namelist()))
    secret = (workspace.files(trained).root / "secrets/landing").read_bytes()
    assert [word for word in (b"planted", b"confidential", b"uninvolved", secret) if word in everything] == [
        b"planted"
    ]


def altered(backup, sql="", files=lambda members: {}):
    with zipfile.ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        database = Path(archive.extract("aspectwise.db", backup.parent / "altering"))
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)
    with zipfile.ZipFile(backup, "w") as archive:
        for name, content in (members | {"aspectwise.db": database.read_bytes()} | files(members)).items():
            archive.writestr(name, content)
    return backup


def named(members, ending):
    return next(name for name in members if name.endswith(ending))


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE trunks SET folder = '../../../secrets'",
        "UPDATE studies SET folder = '../..'",
        "UPDATE aspects SET name = '../out' WHERE name = 'colour'",
        """UPDATE versions SET heads = replace(heads, '"file": "', '"file": "../')""",
        """UPDATE versions SET heads = replace(heads, '"lens": "', '"lens": "../')""",
        "UPDATE releases SET number = '../x'",
        "UPDATE judgments SET question_id = 99999 WHERE id = 1",
        "CREATE TRIGGER t AFTER INSERT ON studies BEGIN SELECT 1; END",
        "DROP TABLE judgments",
    ],
)
def test_a_damaged_backup_is_refused_and_leaves_nothing(other, backup, sql):
    before = set(other.settings.home.glob("studies/*/*/*"))
    with pytest.raises(InputError):
        restore(other, altered(backup, sql))
    assert [study.name for study in list_studies(other)] == ["first"]
    assert set(other.settings.home.glob("studies/*/*/*")) == before


def test_code_pickles_and_stray_paths_in_a_backup_are_left_out(other, backup, tmp_path):
    def extras(members):
        config = named(members, "backbone/config.json")
        settings = json.loads(members[config]) | {"auto_map": {"AutoModel": "stray.Model"}}
        beside = [
            config.replace("config.json", name)
            for name in ("stray.py", "stray.bin", "../../../../../stray.json")
        ]
        return {config: json.dumps(settings)} | dict.fromkeys(
            [*beside, "../stray.json", f"{tmp_path}/stray.json"], "{}"
        )

    study = restore(other, altered(backup, files=extras))
    assert list(tmp_path.rglob("stray*")) == []
    assert "auto_map" not in next(other.files(study).root.rglob("backbone/config.json")).read_text()
    assert len(embed(other, "planted/colour@1", TEXTS)) == len(TEXTS)


@pytest.mark.parametrize(
    "module", [{"type": "stray.Model", "path": ""}, {"type": "sentence_transformers.Pooling", "path": ".."}]
)
def test_a_model_that_names_outside_code_is_refused(other, backup, module):
    altered(backup, files=lambda members: {named(members, "modules.json"): json.dumps([module])})
    with pytest.raises(InputError, match="not its own"):
        restore(other, backup)


def test_other_files_and_oversized_backups_are_refused(other, backup, corpus_file, monkeypatch):
    with pytest.raises(InputError, match="not a backup"):
        restore(other, corpus_file)
    monkeypatch.setattr(backups, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacks"):
        restore(other, backup)


@pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").glob("*.zip")), ids=lambda path: path.name
)
@pytest.mark.parametrize("as_backup", [True, False])
def test_a_study_that_a_release_stored_opens_whole(stored, as_backup, tmp_path):
    """Never rewrite these files; a new format gets a new one. Their texts and answers are generated."""
    expected = json.loads(stored.with_suffix(".json").read_text())
    if not as_backup:
        zipfile.ZipFile(stored).extractall(tmp_path)
    workspace = Workspace(Settings(home=tmp_path))
    study = restore(workspace, stored) if as_backup else find_study(workspace, "planted")
    columns = ("question", "aspect", "anchor", "left", "right", "answer", "annotator")
    assert [" ".join(map(row.get, columns)) for row in judgment_rows(workspace, study)] == expected[
        "judgments"
    ]
    for model, vectors in expected["vectors"].items():
        assert (embed(workspace, model, expected["texts"]) * vectors).sum(1).min() > 0.995
    planted.answer_questions(workspace, study, 3)
    assert catch_up(workspace, study).number > study.live_version
