import time
from datetime import timedelta
from functools import partial

from annotator.installation import jobs
from annotator.installation.job_handlers import perform, request_due_jobs
from annotator.installation.jobs import cancel_job, find_job, jobs_to_send, recent_jobs, request_job, run_job
from annotator.study.records.versions import require_live_version
from trainer.errors import InputError


def test_equal_requests_share_a_job_that_runs_once(workspace, study):
    job, runs = request_job(workspace, study, "deep"), []
    assert request_job(workspace, study, "deep").id == job.id
    assert [[sent.id for sent in jobs_to_send(workspace)] for _ in range(2)] == [[job.id], []]
    for _ in range(2):
        run_job(workspace, job.id, lambda *_: runs.append(1) or "Done.")
    assert (runs, find_job(workspace, study, job.id).state) == ([1], "done")


def test_a_running_job_shows_progress_and_can_be_cancelled(workspace, study, monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT", timedelta(seconds=0.02))

    def work(study, job, report):
        for _ in range(1000):
            report(0.5, "Halfway")
            if find_job(workspace, study, job.id).message == "Halfway":
                cancel_job(workspace, job)
            time.sleep(0.01)

    run_job(workspace, (job := request_job(workspace, study, "deep")).id, work)
    job = find_job(workspace, study, job.id)
    assert (job.state, job.progress) == ("cancelled", 0.5)


def test_a_job_whose_worker_fell_silent_is_restarted_and_the_old_run_cannot_finish_it(
    workspace, study, monkeypatch
):
    def presumed_dead(study, job, report):
        monkeypatch.setattr(jobs, "SILENCE", timedelta(0))
        (again,) = jobs_to_send(workspace)
        run_job(workspace, again.id, lambda *_: "Second run.")
        return "First run."

    run_job(workspace, request_job(workspace, study, "deep").id, presumed_dead)
    assert [(job.attempt, job.message) for job in recent_jobs(workspace, study)] == [(2, "Second run.")]


def test_a_failure_is_kept_as_a_message_for_users(workspace, study):
    def fail(*_):
        raise InputError("No good.")

    run_job(workspace, request_job(workspace, study, "deep").id, fail)
    assert [(job.state, job.message) for job in recent_jobs(workspace, study)] == [("failed", "No good.")]


def test_a_new_study_is_prepared_once_without_being_asked(workspace, study):
    for _ in range(2):
        request_due_jobs(workspace, study)
        for job in jobs_to_send(workspace):
            run_job(workspace, job.id, partial(perform, workspace))
    assert [(job.kind, job.state) for job in recent_jobs(workspace, study)] == [("prepare", "done")]
    assert require_live_version(workspace, study).number == 1
