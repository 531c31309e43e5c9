"""The live version keeps serving, or is made again from the ledger, whatever happens to the models."""

import shutil
import threading
from functools import partial

import pytest
import torch
from sqlalchemy import update

from annotator.installation.health import learning_problem
from annotator.installation.job_handlers import perform
from annotator.installation.jobs import find_job, jobs_to_send, request_job, run_job
from annotator.loop import Loop
from annotator.store import files
from annotator.store.operations import Job
from annotator.study.exchange.served_models import embed
from annotator.study.explore.search import Query, search
from annotator.study.models.vectors import encode
from annotator.study.questions.asking import ask
from annotator.study.records.screens import streams
from annotator.study.records.studies import find_study
from annotator.study.records.versions import head_records, list_versions, make_release, require_live_version
from annotator.study.training import refitting, retraining
from annotator.study.training.refitting import publish_refit
from benchmarks.rig import planted
from trainer import hyperparameters
from trainer.errors import ConflictError
from trainer.heads import components
from trainer.inference.head import Head


def live_auc(workspace, study):
    version = require_live_version(workspace, study)
    return planted.unseen_auc(lambda texts: encode(workspace, study, version, texts)["colour"], "colour")


def run_deep(workspace, study):
    job = request_job(workspace, study, "deep", publish=True)
    run_job(workspace, job.id, partial(perform, workspace))
    return find_job(workspace, study, job.id)


def assert_still_serving(workspace, study):
    version = require_live_version(workspace, study)
    assert version.number == study.live_version
    assert live_auc(workspace, study) > 0.97
    assert search(workspace, study, version, Query({"colour": 1}, ["d0"]), 3)


def nearly_full_disk(monkeypatch):
    monkeypatch.setattr(files, "RESERVED_BYTES", 1 << 60)
    return "disk is nearly full"


def full_disk(monkeypatch):
    def save(head, path):
        with open("/dev/full", "w") as device:  # noqa: PTH123
            device.write("x")

    monkeypatch.setattr(Head, "save", save)
    return "disk is full"


def diverging_head(monkeypatch):
    monkeypatch.setattr(
        components, "minimise", lambda loss, start, steps: [tensor * torch.nan for tensor in start]
    )
    return "diverged"


def crash_while_publishing(monkeypatch):
    def crash(*arguments):
        add_version(*arguments)
        raise MemoryError

    add_version = refitting.add_version
    monkeypatch.setattr(refitting, "add_version", crash)
    return "not enough memory"


@pytest.mark.parametrize("fault", [nearly_full_disk, full_disk, diverging_head, crash_while_publishing])
def test_a_failing_refit_says_why_and_learning_resumes_when_it_is_over(
    workspace, trained, monkeypatch, fault
):
    planted.answer_questions(workspace, trained, 5)
    with monkeypatch.context() as patches:
        cause = fault(patches)
        Loop(workspace).turn()
        assert cause in learning_problem(workspace, trained.id)
        assert cause in run_deep(workspace, trained).message
        assert_still_serving(workspace, trained)
    Loop(workspace).turn()
    assert learning_problem(workspace, trained.id) == ""
    assert require_live_version(workspace, trained).number == trained.live_version + 1


def test_a_deep_retrain_that_diverges_says_so(workspace, trained, monkeypatch):
    monkeypatch.setattr(hyperparameters, "OUTPUT_RATE", 1e30)
    job = run_deep(workspace, trained)
    assert (job.state, "diverged" in job.message) == ("failed", True)
    assert_still_serving(workspace, trained)


def test_a_job_that_is_restarted_after_publishing_does_not_train_again(workspace, trained):
    job = run_deep(workspace, trained)
    with workspace.write() as session:
        session.execute(update(Job).values(state="queued"))
    run_job(workspace, job.id, partial(perform, workspace))
    assert find_job(workspace, trained, job.id).message == job.message
    with workspace.read() as session:
        assert [version.kind for version in list_versions(session, trained)].count("deep") == 1


def test_a_deep_version_never_replaces_one_that_knew_more(workspace, trained, monkeypatch):
    def answer_meanwhile(*_):
        planted.answer_questions(workspace, trained, 3)
        other = threading.Thread(target=publish_refit, args=(workspace, trained, False))
        other.start()
        other.join()
        return True, ""

    monkeypatch.setattr(retraining, "_judge", answer_meanwhile)
    run_deep(workspace, trained)
    with workspace.read() as session:
        versions = list_versions(session, trained)
    known = [max(record.inputs.last_judgment_id for record in head_records(v).values()) for v in versions]
    assert known == sorted(known, reverse=True)
    assert known[0] == 246
    assert require_live_version(workspace, trained).number == versions[0].number


@pytest.mark.parametrize("lost", ["caches", "heads", "trunks", ""])
def test_lost_files_are_made_again_from_the_ledger_while_questions_flow(workspace, trained, lost):
    run_deep(workspace, trained)
    make_release(workspace, trained)
    before, loop = live_auc(workspace, trained), Loop(workspace)
    loop.turn()
    shutil.rmtree(workspace.files(trained).root / lost)
    loop = Loop(workspace)
    loop.turn()
    assert len(ask(workspace, trained, streams(trained)[0], 5, "api")) == 5
    for job in jobs_to_send(workspace):
        run_job(workspace, job.id, partial(perform, workspace))
    loop.turn()
    assert learning_problem(workspace, trained.id) == ""
    assert live_auc(workspace, find_study(workspace, "planted")) > before - 0.01
    if lost != "caches":
        with pytest.raises(ConflictError, match="are gone"):
            embed(workspace, "planted/colour@1", ["A release never gets other vectors."])
