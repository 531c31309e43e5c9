"""A language model's answers in the loop: what they teach, and what stays people's alone."""

import csv
import json
import zipfile
from functools import partial

import numpy as np
from sqlalchemy import select

from annotator.installation.job_handlers import perform, request_due_jobs
from annotator.installation.jobs import cancel_job, jobs_to_send, run_job
from annotator.store.columns import now
from annotator.store.enums import Channel, DocumentRole, JobKind, ModelState, Purpose
from annotator.store.studies import Document
from annotator.store.versions import TrunkRecord
from annotator.study.language_model import annotating
from annotator.study.language_model.connection import Caps, connect, switch
from annotator.study.language_model.standing import standing_of
from annotator.study.models.loading import head_and_pool, learner_of
from annotator.study.progress.status import study_status
from annotator.study.questions.asking import ask
from annotator.study.records.annotators import set_excluded
from annotator.study.records.documents import documents_by_id
from annotator.study.records.screens import streams
from annotator.study.records.studies import find_study, reword_aspect
from annotator.study.records.versions import head_records, require_live_version
from annotator.study.training.preparing import needs_new_trunk
from annotator.study.training.refitting import publish_refit, refit
from benchmarks.rig.planted import answer_questions, true_answer
from tests.chat_server import KEY, truthfully, verdict
from tests.running import run
from trainer.heads.fitting import fit_head


def record_of(workspace, study):
    return head_records(require_live_version(workspace, study))[study.aspects[0].id]


def cosines(workspace, study):
    head, pool = head_and_pool(workspace, study, require_live_version(workspace, study), study.aspects[0])
    return (vectors := head.embed(pool.views).numpy()) @ vectors.T


def test_its_answers_are_learned_from_marked_and_kept_apart_from_peoples(
    workspace, learning, endpoint, tmp_path
):
    before = study_status(workspace, learning)
    colour = endpoint.work(workspace, learning, most_questions=160).aspects[0]
    after, record = study_status(workspace, learning), record_of(workspace, learning)
    assert (
        colour.verdict == "agrees"
        and record.model_answers == after.aspects[0].model_labelled == colour.answered > 40
    )
    assert (after.judgments, after.person_hours) == (before.judgments, before.person_hours)
    assert (
        after.annotators == before.annotators
        and after.aspects[0].checks.count == before.aspects[0].checks.count
    )
    with workspace.read() as session:
        aside = session.scalars(select(Document.text).filter_by(role=DocumentRole.CHECK)).all()
    sent = json.dumps(endpoint.requests)
    assert aside and not any(text in sent for text in aside)

    file = tmp_path / "judgments.csv"

    def sources(*options):
        run("judgments", "export", "planted", file, *options)
        return [row["source"] for row in csv.DictReader(file.open(encoding="utf-8-sig"))]

    assert set(sources()) == {"api"}
    assert 0 < sources("--model-labelled", "--triplets", "colour").count("model-labelled") <= colour.answered
    assert sources("--model-labelled").count("model-labelled") == 160
    assert "160 model-labelled" in run("judgments", "import", "planted", file)
    assert study_status(workspace, learning).judgments == before.judgments

    run("export", "planted", tmp_path / "encoders")
    card = tmp_path / "encoders/colour/README.md"
    assert f"{colour.answered} model-labelled answers" in card.read_text()

    run("backup", "planted", backup := tmp_path / "backup.zip")
    with zipfile.ZipFile(backup) as archive:
        assert not any(
            secret.encode() in archive.read(name)
            for name in archive.namelist()
            for secret in (KEY, endpoint.url)
        )
    run("restore", backup, "--name", "copy")
    copy = find_study(workspace, "copy")
    assert standing_of(workspace, copy).connected is None
    reword_aspect(workspace, copy, copy.aspects[1], "the beast", "")
    answer_questions(workspace, find_study(workspace, "copy"), 1)
    refit(workspace, copy)
    assert record_of(workspace, copy).model_answers == colour.answered


def test_excluding_it_or_rewording_the_aspect_removes_its_effect(workspace, learning, endpoint):

    with workspace.read() as session:
        alone = learner_of(
            workspace, session, learning, require_live_version(workspace, learning), learning.aspects[0]
        )
    endpoint.work(workspace, learning, most_questions=150)
    set_excluded(workspace, learning, "model: mock", True)
    refit(workspace, learning)
    vectors = fit_head(alone.pool, alone.triplets).embed(alone.pool.views).numpy()
    assert np.allclose(cosines(workspace, learning), vectors @ vectors.T, atol=1e-3)
    assert "excluded" in endpoint.work(workspace, learning).aspects[0].note and len(endpoint.requests) == 150

    set_excluded(workspace, learning, "model: mock", False)
    refit(workspace, learning)
    tuned = TrunkRecord(
        judgments=200, study_id=learning.id, created_at=now(), left_out={"model_answers": {"colour": 40}}
    )
    assert not needs_new_trunk(workspace, learning, tuned, 150)
    reword_aspect(workspace, learning, learning.aspects[0], "the colour of the paint", "")
    colour = endpoint.work(workspace, learning, most_questions=160).aspects[0]
    assert (colour.agreement.count, colour.answered, record_of(workspace, learning).model_answers) == (
        10,
        0,
        0,
    )
    assert needs_new_trunk(workspace, learning, tuned, 150)


def test_one_that_answers_by_another_aspect_changes_nothing(workspace, learning, endpoint):
    endpoint.respond = lambda _, texts: truthfully("animal", texts)
    before, colour = record_of(workspace, learning), endpoint.work(workspace, learning).aspects[0]
    assert record_of(workspace, learning).file == before.file
    assert (colour.verdict, colour.answered, record_of(workspace, learning).model_answers) == (
        "disagrees",
        0,
        0,
    )


def test_people_are_asked_where_it_is_unsure_and_their_turn_never_waits_for_it(
    workspace, learning, endpoint, monkeypatch
):
    def unsure_of_blue(aspect, texts):
        return verdict(true_answer(aspect, *texts.values()), sure="blue" not in texts["reference"])

    endpoint.respond = unsure_of_blue
    monkeypatch.setattr(annotating, "_learn", lambda *_: None)  # As if it was killed before that.
    endpoint.work(workspace, learning, most_questions=220, parallel=1)
    monkeypatch.undo()
    assert publish_refit(workspace, learning, wait=False) is None and annotating.has_work(workspace, learning)
    annotating.annotate(workspace, learning)

    questions = [
        o.screen.questions[0] for o in ask(workspace, learning, streams(learning)[0], 30, Channel.API)
    ]
    with workspace.read() as session:
        anchors = documents_by_id(session, (q.anchor_id for q in questions if q.purpose == Purpose.REVIEW))
    assert 3 <= len(anchors) <= 18
    assert np.mean(["blue" in anchor.text for anchor in anchors.values()]) > 0.6  # A third of all are.


def test_a_job_does_the_asking_and_cancelling_it_stops_the_model(workspace, learning, endpoint):
    def due():
        request_due_jobs(workspace, learning)
        return [job for job in jobs_to_send(workspace) if job.kind == JobKind.ANNOTATE]

    connect(workspace, learning, endpoint.url, "mock", KEY, Caps(most_questions=5))
    assert due() == []
    switch(workspace, learning, ModelState.ANSWERING)
    cancel_job(workspace, *due())
    assert due() == [] and standing_of(workspace, learning).connected.message == "Its job was cancelled."
    switch(workspace, learning, ModelState.ANSWERING)
    run_job(workspace, due()[0].id, partial(perform, workspace))
    assert len(endpoint.requests) == 5 and due() == []
