"""What status says, through rollbacks, exclusions and changes to the corpus."""

import pytest
from click.testing import CliRunner

from annotator.cli import main
from annotator.corpus import read_corpus
from annotator.store.enums import Channel
from annotator.study.explore.comparison import compare_versions
from annotator.study.progress.status import study_status
from annotator.study.questions import asking
from annotator.study.questions.asking import ask
from annotator.study.records.annotators import set_excluded
from annotator.study.records.documents import add_documents, remove_document
from annotator.study.records.history import kept_versions
from annotator.study.records.measurements import progress_of
from annotator.study.records.screens import streams
from annotator.study.records.studies import archive_study, find_study
from annotator.study.records.versions import lift_rollback, make_release, require_live_version, roll_back
from annotator.study.training.preparing import catch_up
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from benchmarks.rig import planted
from tests.running import run
from trainer.errors import ConflictError


def colour(workspace):
    return study_status(workspace, find_study(workspace, "planted")).aspects[0]


def curve(workspace, study):
    with workspace.read() as session:
        return progress_of(session, study.aspects[0], require_live_version(workspace, study)).curve


def test_status_and_the_model_card_give_the_same_gain(workspace, trained, tmp_path):
    gain = colour(workspace).gain
    assert gain.now.value > 0.85
    run("export", "planted", tmp_path / "out")
    assert f"colour: {gain}" in run("status", "planted")
    assert str(gain) in (tmp_path / "out/colour/README.md").read_text()


def test_advice_starts_at_the_number_of_judgments_that_is_shown(workspace, study):
    catch_up(workspace, study)
    planted.answer_questions(workspace, study, 62)
    refit(workspace, study)
    assert (colour(workspace).judgments, colour(workspace).advice.verdict) == (62, "keep going")
    assert len(curve(workspace, study)) >= 2
    archive_study(workspace, study, True)
    assert colour(workspace).advice.verdict == "not asking"


def test_a_rolled_back_study_shows_the_live_versions_own_figures(workspace, trained):
    versions, latest = kept_versions(workspace, trained), colour(workspace)
    (compared, _) = compare_versions(
        workspace, trained, (versions[1].version, versions[trained.live_version].version)
    )
    roll_back(workspace, trained, 1)
    assert colour(workspace).gain != latest.gain
    refit(workspace, trained)
    rolled_back = colour(workspace)
    assert [rolled_back.checks, latest.checks] == compared.checks
    assert rolled_back.advice.verdict == "not learning"
    lift_rollback(workspace, trained)
    assert (colour(workspace).checks, colour(workspace).gain) == (rolled_back.checks, rolled_back.gain)


def test_a_rolled_back_study_goes_on_asking_as_its_pool_grows(workspace, trained, tmp_path):
    roll_back(workspace, trained, trained.live_version - 1)
    more = planted.write_corpus(tmp_path / "more.csv", count=1000, seed=3, prefix="n")
    add_documents(workspace, trained, read_corpus(more))
    catch_up(workspace, study := find_study(workspace, "planted"))
    assert len(ask(workspace, study, streams(study)[0], 20, Channel.FILE)) == 20


def test_an_excluded_annotator_leaves_every_figure_and_the_curve(workspace, trained):
    before = colour(workspace)
    planted.answer_questions(workspace, trained, 20, "bob", lambda *_: "skip")
    planted.answer_questions(workspace, trained, 40, "bob", lambda *_: "tie")
    refit(workspace, trained)
    set_excluded(workspace, trained, "bob", True)
    refit(workspace, trained)
    after, counts = colour(workspace), [point.judgments for point in curve(workspace, trained)]
    assert (after.ties, after.skips, after.checks.count) == (before.ties, 0, before.checks.count)
    assert counts == sorted(set(counts))
    assert counts[-1] <= 120


def test_removing_a_document_leaves_stability_as_it_was(workspace, trained):
    before = colour(workspace).advice
    for key in ("d0", "d1", "d2", "d3", "d4"):
        remove_document(workspace, trained, key)
    refit(workspace, trained)
    assert colour(workspace).advice.stability == pytest.approx(before.stability, abs=0.1)


def test_no_new_release_has_learned_from_someone_who_is_excluded(workspace, trained):
    planted.answer_questions(workspace, trained, 5, "bob")
    tuned = retrain(workspace, trained, deep=True, publish=True).version
    assert "learned from bob" not in run("release", "planted")
    planted.answer_questions(workspace, trained, 1)
    roll_back(workspace, trained, refit(workspace, trained).number)
    set_excluded(workspace, trained, "bob", True)
    with pytest.raises(ConflictError, match=r"learned from bob.*Lift the rollback"):
        make_release(workspace, trained)
    assert kept_versions(workspace, trained)[tuned].excluded == ["bob"]

    lift_rollback(workspace, trained)
    refit(workspace, trained)
    with pytest.raises(
        ConflictError, match="learned from bob"
    ):  # The heads have forgotten, but not the trunk.
        make_release(workspace, trained)
    assert catch_up(workspace, trained).trunk.judgments == 0
    retrain(workspace, trained, deep=True, publish=True)
    assert make_release(workspace, trained).version.trunk.judgments


def test_an_export_warns_when_the_answers_have_made_search_worse(workspace, trained, tmp_path, monkeypatch):
    """The model has learned colours, and now someone answers checks by the animal."""
    monkeypatch.setattr(asking, "_check_share", lambda *_: 1)
    roll_back(workspace, trained, trained.live_version)
    planted.answer_questions(
        workspace, trained, 400, "bob", lambda _, *texts: planted.true_answer("animal", *texts)
    )
    result = CliRunner().invoke(main, ["export", "planted", str(tmp_path / "out")])
    assert "colour: Worse than the untrained model" in result.stderr
    assert "Worse than the untrained model" in (tmp_path / "out/colour/README.md").read_text()
