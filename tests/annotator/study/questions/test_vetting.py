"""Annotators on the task API, with the loop's step for them run by hand."""

from random import Random

import pytest

from annotator.corpus import read_corpus
from annotator.store.enums import Purpose
from annotator.study.evaluation.simulation import Plan, prepare_simulation, simulate
from annotator.study.evaluation.splits import split_corpus
from annotator.study.exchange.backups import back_up, restore
from annotator.study.exchange.judgment_export import judgment_rows
from annotator.study.explore.review import latest_judgments
from annotator.study.progress.status import study_status
from annotator.study.questions.serving import next_question, submit_answer
from annotator.study.questions.vetting import vet_annotators
from annotator.study.records.annotators import annotator_named, set_excluded
from annotator.study.records.documents import remove_document
from annotator.study.records.gold import gold_questions, mark_gold, unmark_gold
from annotator.study.records.studies import NewAspect, find_study
from annotator.study.records.versions import head_records
from annotator.study.training.refitting import refit
from benchmarks.rig import planted
from trainer.errors import InputError, NotFoundError
from trainer.supervision.simulated import SimulatedAnnotator


def work(workspace, study, name, count, answer=planted.true_answer, seconds=5.0):
    """Returns their status."""
    aspect = study.aspects[0]
    with workspace.write() as session:
        person = annotator_named(session, name)
    for _ in range(count):
        question = next_question(workspace, study, aspect, person)
        texts = [document.text for document in (question.anchor, question.left, question.right)]
        submit_answer(workspace, study, question.id, person, answer(aspect.name, *texts), seconds)
        vet_annotators(workspace, study)
    return next(status for status in study_status(workspace, study).annotators if status.name == name)


def learned(workspace, study):
    return head_records(refit(workspace, find_study(workspace, study.name)))[study.aspects[0].id].judgments


def test_a_lone_coin_tosser_and_a_hasty_tier_are_named_before_there_is_any_model(workspace, study):
    rng = Random(0)
    coin = work(workspace, study, "coin", 40, lambda *_: rng.choice(["left", "right"]))
    hasty = work(workspace, study, "hasty", 32, lambda *_: "tie", 0.5)
    assert (coin.excluded, hasty.excluded) == (True, True)
    assert "at random" in coin.warning
    assert coin.reliability < 0.75
    assert "too quickly" in hasty.warning
    assert hasty.reliability is None


def test_someone_named_is_not_learned_from_until_the_admin_overrules_that(workspace, trained):
    work(workspace, trained, "bob", 3)
    before = learned(workspace, trained)
    lefty = work(workspace, trained, "lefty", 32, lambda *_: "left")
    assert learned(workspace, trained) == before
    set_excluded(workspace, trained, "lefty", False)
    restored = work(workspace, trained, "lefty", 5, lambda *_: "left")
    assert (restored.excluded, restored.warning) == (False, lefty.warning)
    assert learned(workspace, trained) > before + 10


def test_reliability_is_shown_only_once_it_is_measured(workspace, trained):
    assert work(workspace, trained, "bob", 5).reliability is None
    bob = work(workspace, trained, "bob", 25)
    assert (bob.excluded, bob.warning, bob.attention.share) == (False, "", 1)
    assert bob.attention.count <= 8
    assert bob.forecasts.count > 3
    assert bob.forecasts.share > 0.8


def test_gold_is_mixed_in_once_each_and_scored_but_not_learned_exported_or_lost(workspace, trained, tmp_path):
    judged = latest_judgments(workspace, trained, "ann", 0, 500)
    chosen = [one for one in judged if one.aspect == "colour" and one.answer in ("left", "right")][:2]
    for one in chosen:
        mark_gold(workspace, trained, one.question, one.answer, "The same paint.")
    work(workspace, trained, "bob", 1)
    before = learned(workspace, trained)
    bob = work(workspace, trained, "bob", 55)
    assert (bob.gold.agreed, bob.gold.count) == (2, 2)
    purposes = [one.purpose for one in latest_judgments(workspace, trained, "bob", 0, 55)]
    assert learned(workspace, trained) - before == purposes.count(Purpose.RANDOM) + purposes.count(
        Purpose.REPEAT
    )
    assert not {row["purpose"] for row in judgment_rows(workspace, trained)} & {"gold", "attention"}
    back_up(workspace, trained, tmp_path / "backup.zip")
    copy = restore(workspace, tmp_path / "backup.zip", "copy")
    assert study_status(workspace, copy).annotators[-1] == bob

    unmark_gold(workspace, trained, chosen[0].question)
    remove_document(workspace, trained, chosen[1].documents[1].key)
    with workspace.read() as session:
        assert gold_questions(session, trained) == []
    for error, cause, key, answer, reason in [
        (InputError, "still in the study", chosen[1].question, "left", "Why."),
        (InputError, "Give a reason", chosen[0].question, "left", " "),
        (InputError, "one of left", chosen[0].question, "skip", "Why."),
        (NotFoundError, "no question", "q0", "left", "Why."),
    ]:
        with pytest.raises(error, match=cause):
            mark_gold(workspace, trained, key, answer, reason)


def test_a_simulated_team_is_vetted_like_a_real_one(corpus_file, backbone, tmp_path):
    split = split_corpus(read_corpus(corpus_file), [NewAspect("colour", planted.ASPECTS["colour"])])
    prepare_simulation(split, tmp_path / "prepared", backbone)
    team = [SimulatedAnnotator("careful"), SimulatedAnnotator("at random", 1)]
    (point,) = simulate(split, tmp_path / "prepared", Plan([80], deep=False, annotators=team), 0)
    assert point.unreliable == ["at random"]
