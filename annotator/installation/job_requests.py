"""The jobs that an admin asks for. One that is bound to fail is refused at once, with the reason."""

from annotator.installation.jobs import request_job, unfinished_jobs
from annotator.store.enums import JobKind, JobState
from annotator.store.operations import Job
from annotator.store.studies import Study
from annotator.study.exchange.release_files import RELEASE_FILES
from annotator.study.records.judgments import last_judgment_id
from annotator.study.records.versions import find_release, live_version, make_release
from annotator.workspace import Workspace
from trainer.encoders import check_encoder
from trainer.errors import ConflictError, InputError

RETRIABLE = (JobState.FAILED, JobState.CANCELLED)


def request_retrain(
    workspace: Workspace, study: Study, deep: bool, encoder: str = "", publish: bool = False
) -> Job:
    """A deep retrain keeps the live encoder unless one is named. `publish` overrules the checks.

    If the same deep retrain is already waiting or running, that job is returned.
    """
    if study.pinned:
        raise ConflictError("The study is rolled back. Lift the rollback to train it again.")
    if not deep:
        return request_job(workspace, study, JobKind.REFIT)
    if encoder:
        check_encoder(encoder)
    with workspace.read() as session:
        if (live := live_version(session, study)) and encoder == live.trunk.encoder:
            encoder = ""
        if not any(last_judgment_id(session, aspect) for aspect in study.aspects):
            raise ConflictError("A deep retrain learns from judgments. Invite annotators to get some first.")
    options = {name: value for name, value in {"encoder": encoder, "publish": publish}.items() if value}
    for job in unfinished_jobs(workspace, study, JobKind.DEEP):
        if job.options.get("encoder", "") == encoder and job.options.get("publish", False) == publish:
            return job
    return request_job(workspace, study, JobKind.DEEP, **options)


def request_export(workspace: Workspace, study: Study, number: int | None, file: str) -> Job:
    """Pack a file of that release for download, or else release the live version and pack that."""
    if file not in RELEASE_FILES:
        raise InputError(f"A release has no file {file[:40]!r}. Choose from {', '.join(RELEASE_FILES)}.")
    release = make_release(workspace, study) if number is None else find_release(workspace, study, number)
    return request_job(workspace, study, JobKind.EXPORT, release=release.number, file=file)


def retry_job(workspace: Workspace, study: Study, job: Job) -> Job:
    if job.state not in RETRIABLE:
        raise ConflictError("Only a job that failed or was cancelled can be tried again.")
    if job.kind == JobKind.DEEP:
        encoder, publish = job.options.get("encoder", ""), job.options.get("publish", False)
        return request_retrain(workspace, study, True, encoder, publish)
    return request_job(workspace, study, job.kind, **job.options)


def request_reading(workspace: Workspace, study: Study, number: int) -> Job:
    """Have a kept version's trunk read the pool, as it has not after a restore."""
    return request_job(workspace, study, JobKind.PREPARE, version=number)
