import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from annotator.settings import Settings
from annotator.store.operations import Offer
from annotator.store.studies import Document
from annotator.study.exchange.backups import restore
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.studies import find_study
from annotator.workspace import Workspace

FIRST_RELEASE = Path(__file__).parents[1] / "study/exchange/stored/revision-0001-format-1.zip"


@pytest.fixture
def best_worst_home(tmp_path):
    """As the first release left it, with one open best-worst screen and one open triplet."""
    with zipfile.ZipFile(FIRST_RELEASE) as archive:
        archive.extractall(home := tmp_path / "old")
    with closing(sqlite3.connect(home / "aspectwise.db")) as database:
        database.executescript("""
            UPDATE studies SET screen = 'best-worst';
            UPDATE screens SET layout = 'best-worst' WHERE id != 2;
            INSERT INTO offers (screen_id, study_id, channel, state, batch, answered_in)
                SELECT id, study_id, 'label-studio', 'open', 1, '{}' FROM screens WHERE id <= 2;
        """)
    return home


def forced_choices(workspace, study):
    with workspace.read() as session:
        rows = {key: row for row, key in enumerate(session.scalars(select(Document.id)))}
        return sum(usable_judgments(session, aspect, rows).triplets.forced.sum() for aspect in study.aspects)


def test_a_best_worst_study_moves_to_triplets_and_its_judgments_stay_forced(best_worst_home):
    workspace = Workspace(Settings(home=best_worst_home))
    study = find_study(workspace, "planted")
    with workspace.read() as session:
        assert session.scalars(select(Offer.state).order_by(Offer.screen_id)).all() == ["stale", "stale"]
    assert study.screen == "triplet"
    assert forced_choices(workspace, study) > 20


def test_the_backup_of_a_best_worst_study_restores(best_worst_home, workspace, tmp_path):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.write(best_worst_home / "aspectwise.db", "aspectwise.db")
    study = restore(workspace, tmp_path / "backup.zip")
    assert study.screen == "triplet"
    assert forced_choices(workspace, study) > 20
