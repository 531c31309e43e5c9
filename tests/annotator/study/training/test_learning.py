import random
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select, update

from annotator.corpus import read_corpus
from annotator.store.ledger import Question, Screen
from annotator.store.studies import Document
from annotator.study.exchange.deriving import derive_from_summaries
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of
from annotator.study.models.vectors import encode
from annotator.study.progress.status import study_status
from annotator.study.questions.asking import ask
from annotator.study.records import versions
from annotator.study.records.annotators import set_excluded
from annotator.study.records.documents import add_documents, note_corpus_change, remove_document
from annotator.study.records.screens import streams
from annotator.study.records.studies import NewAspect, add_aspect, create_study, find_study, reword_aspect
from annotator.study.records.versions import head_records, make_release, require_live_version
from annotator.study.training import retraining, schedule
from annotator.study.training.preparing import catch_up
from annotator.study.training.refitting import publish_refit, refit
from annotator.study.training.retraining import retrain
from annotator.study.training.training_data import training_data_of
from benchmarks.rig import planted
from trainer.errors import ConflictError
from trainer.inference.transformer import TransformerTrunk

TEXTS = [row["text"] for row in planted.rows(40, seed=3)]


def live_auc(workspace, study, aspect="colour"):
    version = require_live_version(workspace, study)
    return planted.unseen_auc(lambda texts: encode(workspace, study, version, texts)[aspect], aspect)


def learned_from(workspace, study):
    return [record.judgments for record in head_records(catch_up(workspace, study)).values()]


def test_each_aspect_learns_its_own_likeness(workspace, trained):
    version = require_live_version(workspace, trained)
    assert min(live_auc(workspace, trained, aspect) for aspect in planted.ASPECTS) > 0.97
    assert (
        planted.unseen_auc(lambda texts: encode(workspace, trained, version, texts)["colour"], "animal")
        < 0.75
    )


def test_a_refit_happens_only_when_there_is_news(workspace, trained):
    assert refit(workspace, trained) is None
    planted.answer_questions(workspace, trained, 5)
    assert refit(workspace, trained).number == trained.live_version + 1


def test_checks_have_their_own_anchors_and_nothing_learns_from_them(workspace, trained):
    with workspace.read() as session:
        roles = dict(session.execute(select(Document.id, Document.role)).all())
        questions = session.scalars(select(Question)).all()
        held_out = set(session.scalars(select(Document.text).filter_by(role="check")))
    for question in questions:
        if question.purpose == "check":
            assert roles[question.anchor_id] == "check"
        else:
            assert {roles[key] for key in (question.anchor_id, question.left_id, question.right_id)} == {
                "pool"
            }
    checks = sum(question.purpose == "check" for question in questions)
    assert 0 < checks == 240 - sum(learned_from(workspace, trained))
    assert held_out.isdisjoint(
        training_data_of(workspace, trained, require_live_version(workspace, trained)).texts
    )


def test_chosen_questions_name_their_version_and_checks_are_highlighted_like_them(workspace, trained):
    with workspace.write(trained) as session:
        session.merge(trained).highlight = True
    screens = [offer.screen for offer in ask(workspace, trained, streams(trained)[0], 80, "label-studio")]
    seen = {(s.questions[0].purpose, s.proposed_by, bool(s.shown["highlights"])) for s in screens}
    assert seen == {("chosen", trained.live_version, True), ("check", None, True)}


def test_no_text_is_encoded_twice(workspace, trained, tmp_path, monkeypatch):
    encoded, features = [], TransformerTrunk.features
    monkeypatch.setattr(
        TransformerTrunk, "features", lambda self, texts: encoded.extend(texts) or features(self, texts)
    )
    add_documents(
        workspace,
        trained,
        read_corpus(planted.write_corpus(tmp_path / "n.csv", count=20, seed=8, prefix="n")),
    )
    add_aspect(workspace, trained, NewAspect("filler", "the other words"))
    catch_up(workspace, trained)
    assert sorted(encoded) == sorted(["the other words", *(row["text"] for row in planted.rows(20, seed=8))])


def test_a_small_study_that_grows_gets_a_new_trunk(workspace, corpus_file, tmp_path):
    small = read_corpus(planted.write_corpus(tmp_path / "small.csv", count=3, seed=8, prefix="n"))
    study, _ = create_study(workspace, "s", small, [NewAspect("colour", "the paint")])
    planted.answer_questions(workspace, study, 12)
    assert catch_up(workspace, study).trunk.documents == 3
    planted.answer_questions(workspace, study, 4)
    add_documents(workspace, study, read_corpus(corpus_file))
    assert catch_up(workspace, study).trunk.documents == 153


def test_cached_and_exact_vectors_agree(workspace, trained):
    version = require_live_version(workspace, trained)
    cached = head_of(workspace, trained, version, trained.aspects[0])(
        cached_features(workspace, trained, version.trunk, TEXTS)
    )
    assert (cached.numpy() * encode(workspace, trained, version, TEXTS)["colour"]).sum(1).min() > 0.99


def test_a_removed_document_is_erased_and_its_judgments_are_set_aside(workspace, trained):
    before = sum(learned_from(workspace, trained))
    with workspace.read() as session:
        document = session.get(
            Document, session.scalar(select(Question.anchor_id).filter_by(purpose="chosen"))
        )
    remove_document(workspace, trained, document.key)
    assert sum(learned_from(workspace, trained)) < before
    assert study_status(workspace, trained).judgments == 240
    with workspace.read() as session:
        assert session.get(Document, document.id).text == ""


def test_careless_annotators_do_no_harm_and_can_be_excluded_and_restored(workspace, trained):
    before, rng = learned_from(workspace, trained), random.Random(0)
    planted.answer_questions(workspace, trained, 60, "lefty", lambda *_: "left")
    planted.answer_questions(workspace, trained, 60, "dice", lambda *_: rng.choice(["left", "tie", "right"]))
    with_them = learned_from(workspace, trained)
    status = study_status(workspace, trained)
    assert sum(aspect.annotators_agree.count for aspect in status.aspects) > 0
    assert live_auc(workspace, trained) > 0.95
    for excluded, expected in [(True, before), (False, with_them)]:
        for name in ("lefty", "dice"):
            set_excluded(workspace, trained, name, excluded)
        assert learned_from(workspace, trained) == expected


@pytest.mark.parametrize(("answer", "advice"), [("tie", "hardly differ"), ("skip", "too little")])
def test_an_aspect_of_ties_or_skips_is_flagged(workspace, study, answer, advice):
    planted.answer_questions(workspace, study, 35, answer=lambda *_: answer)
    catch_up(workspace, study)
    assert advice in study_status(workspace, study).aspects[0].warning


def test_judgments_that_come_all_at_once_still_get_advice(workspace, study):
    planted.answer_questions(workspace, study, 100)
    catch_up(workspace, study)
    assert all(aspect.advice.stability for aspect in study_status(workspace, study).aspects)


def test_a_deep_retrain_resumes_goes_live_and_later_refits_build_on_it(workspace, trained):
    def interrupt(share, step):
        if "epoch 3" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retrain(workspace, trained, deep=True, report=interrupt)
    assert require_live_version(workspace, trained).number == trained.live_version
    steps = set()
    assert retrain(
        workspace, trained, deep=True, publish=True, report=lambda share, step: steps.add(step)
    ).live
    assert {step for step in steps if "epoch" in step} == {"Training, epoch 3 of 3"}
    trained = find_study(workspace, "planted")
    planted.answer_questions(workspace, trained, 10)
    head = head_of(workspace, trained, refit(workspace, trained), trained.aspects[0])
    assert sum(component.share for component in head.components if component.view == "learned") > 0.3
    assert live_auc(workspace, trained) > 0.95


def test_long_texts_wait_longer_for_their_first_deep_retrain(workspace, trained, monkeypatch):
    monkeypatch.setattr(schedule, "FIRST_DEEP_JUDGMENTS", 100)
    monkeypatch.setattr("annotator.study.records.documents.LONG_TEXT_WORDS", 5)
    assert not schedule.deep_is_due(workspace, trained)
    monkeypatch.setattr(schedule, "FIRST_DEEP_ON_LONG_TEXTS", 100)
    assert schedule.deep_is_due(workspace, trained)


def test_a_slow_deep_retrain_does_not_start_by_itself(workspace, trained, monkeypatch):
    monkeypatch.setattr(schedule, "FIRST_DEEP_JUDGMENTS", 100)
    workspace.settings.auto_deep_minutes = schedule.deep_minutes(workspace, trained) / 2
    assert not schedule.deep_is_due(workspace, trained)


def test_a_release_outlives_pruning_and_never_changes(workspace, trained, monkeypatch):
    monkeypatch.setattr(versions, "KEPT_VERSIONS", 2)
    monkeypatch.setattr(versions, "KEPT_AGE", timedelta(0))
    release = make_release(workspace, trained)
    assert make_release(workspace, trained).number == release.number == 1
    before = encode(workspace, trained, release.version, TEXTS)["colour"]
    for _ in range(5):
        planted.answer_questions(workspace, trained, 2)
        refit(workspace, trained)
    with workspace.read() as session:
        kept = versions.list_versions(session, trained)
    assert [version.number - trained.live_version for version in kept] == [5, 4, 0]
    files = {path.name for path in workspace.files(trained).head("").glob("*.safetensors")}
    assert files == {record.file for version in kept for record in head_records(version).values()}
    np.testing.assert_array_equal(encode(workspace, trained, release.version, TEXTS)["colour"], before)


def test_a_rollback_sticks_until_it_is_lifted(workspace, trained):
    versions.roll_back(workspace, trained, 1)
    planted.answer_questions(workspace, trained, 5)
    assert catch_up(workspace, trained).number == 1
    with pytest.raises(ConflictError, match="rolled back"):
        retrain(workspace, trained)
    versions.lift_rollback(workspace, trained)
    assert catch_up(workspace, trained).number == trained.live_version + 1


def test_left_and_right_are_shuffled(workspace, trained):
    with workspace.read() as session:
        shown = [screen.shown["documents"] for screen in session.scalars(select(Screen))]
        texts = dict(session.execute(select(Document.id, Document.text)).all())
    answers = [planted.true_answer("colour", *map(texts.get, ids)) for ids in shown]
    assert 0.7 < answers.count("left") / answers.count("right") < 1.4


def test_summaries_do_not_shape_the_projection(workspace, trained):
    def centre():
        study = find_study(workspace, "planted")
        return head_of(workspace, study, catch_up(workspace, study), study.aspects[0]).projection.centres[
            "whole"
        ]

    before = centre()
    derive_from_summaries(workspace, trained, {"colour": "colour", "animal": "animal"}, 50)
    reword_aspect(workspace, trained, trained.aspects[0], "the colour of the paint", "")
    np.testing.assert_allclose(centre(), before, atol=1e-6)


def test_refits_go_on_while_a_new_trunk_gets_its_heads_and_it_learns_their_judgments(
    workspace, trained, monkeypatch
):
    fit_heads, meanwhile = retraining.fit_heads, []

    def interrupted(*arguments):
        heads = fit_heads(*arguments)
        planted.answer_questions(workspace, trained, 10)
        meanwhile.append(publish_refit(workspace, trained, wait=False))
        return heads

    monkeypatch.setattr(retraining, "fit_heads", interrupted)
    outcome = retrain(workspace, trained, deep=True, publish=True)
    live, (fast,) = require_live_version(workspace, trained), meanwhile
    assert (live.number, live.kind) == (outcome.version, "deep")
    inputs = [[head.inputs for head in versions.head_records(version).values()] for version in (fast, live)]
    assert inputs[0] == inputs[1]


def test_status_counts_checks_whose_documents_were_read_after_the_first_version(workspace, study):
    planted.answer_questions(workspace, study, 200)

    def set_aside(role, new):
        with workspace.write(study) as session:
            session.execute(update(Document).filter_by(role=role).values(role=new))
            note_corpus_change(session, study)
        catch_up(workspace, study)
        return study_status(workspace, study).aspects[0].checks.count

    assert set_aside("check", "rest") == 0
    assert set_aside("rest", "check") > 0
