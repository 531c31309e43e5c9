"""Long work, tracked in the store. The broker only says that there is some; a sweep restarts what is lost."""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy import Update, delete, or_, select, update
from sqlalchemy.exc import OperationalError

from annotator.store.columns import now
from annotator.store.enums import JobKind, JobState
from annotator.store.operations import Job
from annotator.store.studies import Study
from annotator.workspace import Workspace
from trainer.errors import NO_MEMORY, AspectwiseError, ConflictError, NotFoundError
from trainer.reporting import Report

QUEUES = {
    JobKind.PREPARE: "heavy",
    JobKind.INDEX: "heavy",
    JobKind.DEEP: "heavy",
    JobKind.EXPORT: "heavy",
    JobKind.SCORE: "heavy",
    JobKind.ANNOTATE: "heavy",
    JobKind.REFIT: "fast",
}
HEARTBEAT = timedelta(seconds=1)
SILENCE = timedelta(seconds=45)
"""A running job that says nothing for this long has lost its worker; a waiting one is announced again."""
MOST_ATTEMPTS = 5
UNFINISHED = (JobState.QUEUED, JobState.RUNNING)

log = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


def request_job(workspace: Workspace, study: Study, kind: JobKind, **options: Any) -> Job:
    """An equal request that is still waiting serves this one too."""
    key = json.dumps([kind, options], sort_keys=True)
    with workspace.write(study) as session:
        job = session.scalar(select(Job).filter_by(study_id=study.id, waiting_as=key))
        if not job:
            session.add(job := Job(study_id=study.id, kind=kind, options=options, waiting_as=key))
        return job


def recent_jobs(
    workspace: Workspace, study: Study, count: int = 20, kind: JobKind | None = None
) -> list[Job]:
    query = select(Job).filter_by(study_id=study.id, **({"kind": kind} if kind else {}))
    with workspace.read() as session:
        return list(session.scalars(query.order_by(Job.id.desc()).limit(count)))


def unfinished_jobs(workspace: Workspace, study: Study, kind: JobKind) -> list[Job]:
    """Without those that are being cancelled."""
    query = select(Job).filter_by(study_id=study.id, kind=kind, cancel_requested=False)
    with workspace.read() as session:
        return list(session.scalars(query.where(Job.state.in_(UNFINISHED))))


def forget_done_jobs(workspace: Workspace, study: Study, kind: JobKind) -> None:
    """For a kind that recurs so often that it would crowd the list."""
    with workspace.write(study) as session:
        session.execute(delete(Job).filter_by(study_id=study.id, kind=kind, state=JobState.DONE))


def find_job(workspace: Workspace, study: Study, job_id: int) -> Job:
    with workspace.read() as session:
        if job_id < 1 << 31 and (job := session.scalar(select(Job).filter_by(study_id=study.id, id=job_id))):
            return job
    raise NotFoundError(f"The study {study.name!r} has no job {job_id}.")


def cancel_job(workspace: Workspace, job: Job) -> None:
    with workspace.write() as session:
        if (state := session.scalar(select(Job.state).filter_by(id=job.id))) not in UNFINISHED:
            raise ConflictError(f"The job has already ended ({state}), so there is nothing to cancel.")
        session.execute(
            _finish(update(Job).filter_by(id=job.id, state=JobState.QUEUED), JobState.CANCELLED, "Cancelled.")
        )
        session.execute(
            update(Job).filter_by(id=job.id, state=JobState.RUNNING).values(cancel_requested=True)
        )


def jobs_to_send(workspace: Workspace) -> list[Job]:
    """The sweep: put lost jobs back, and list the waiting ones that a worker should be told of."""
    silent = now() - SILENCE
    lost = (Job.state == JobState.RUNNING) & (Job.heartbeat_at < silent)
    unsent = (Job.state == JobState.QUEUED) & or_(Job.sent_at.is_(None), Job.sent_at < silent)
    with workspace.read() as session:
        if not session.scalar(select(Job.id).where(lost | unsent).limit(1)):
            return []
    with workspace.write() as session:
        gave_up = "Its worker stopped each time that it ran. It may need more memory."
        session.execute(
            _finish(update(Job).where(lost, Job.cancel_requested), JobState.CANCELLED, "Cancelled.")
        )
        session.execute(
            _finish(update(Job).where(lost, Job.attempt >= MOST_ATTEMPTS), JobState.FAILED, gave_up)
        )
        session.execute(
            update(Job).where(lost).values(state=JobState.QUEUED, sent_at=None, message="Restarting.")
        )
        return list(session.scalars(update(Job).where(unsent).values(sent_at=now()).returning(Job)))


def run_job(workspace: Workspace, job_id: int, work: Callable[[Study, Job, Report], str]) -> None:
    """Claim the job and run it. A second delivery of its message finds it claimed, and does nothing."""
    claim = update(Job).filter_by(id=job_id, state=JobState.QUEUED)
    claim = claim.values(state=JobState.RUNNING, attempt=Job.attempt + 1, waiting_as=None, heartbeat_at=now())
    with workspace.write() as session:
        if not (job := session.scalar(claim.returning(Job))):
            return
        study = session.get_one(Study, job.study_id)
    this_run = update(Job).filter_by(id=job.id, attempt=job.attempt, state=JobState.RUNNING)
    try:
        with workspace.working_on(study), _heartbeat(workspace, this_run) as report:
            state, message = JobState.DONE, work(study, job, report)
    except Cancelled:
        state, message = JobState.CANCELLED, "Cancelled."
    except OperationalError:
        raise  # The database went away. The job falls silent, and the sweep restarts it.
    except Exception as error:
        state, message = JobState.FAILED, message_for_users(error)
    with workspace.write() as session:
        session.execute(_finish(this_run, state, message))


def message_for_users(error: Exception) -> str:
    if isinstance(error, AspectwiseError):
        return str(error)
    if isinstance(error, MemoryError):
        return NO_MEMORY
    log.error("Unexpected error", exc_info=error)
    # safetensors and SQLite have errors of their own for it.
    if "No space left" in str(error) or "disk is full" in str(error):
        return "The disk is full. The live version stays as it is until you make room."
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}."
    return f"Something unexpected went wrong ({type(error).__name__}). The worker's log has the details."


@contextmanager
def _heartbeat(workspace: Workspace, this_run: Update) -> Iterator[Report]:
    """A thread passes progress to the store and cancellation back, so that a long step is not a silence."""
    latest: dict[str, Any] = {}
    finished, cancelled = threading.Event(), threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT.total_seconds()):
            try:
                with workspace.write() as session:
                    wanted = session.scalar(
                        this_run.values(heartbeat_at=now(), **latest).returning(Job.cancel_requested)
                    )
            except OperationalError:
                continue  # The database is away; the work can go on meanwhile.
            if wanted is not False:  # None: the job was deleted, or given to another worker.
                cancelled.set()

    def report(share: float, step: str) -> None:
        if cancelled.is_set():
            raise Cancelled
        latest.update(progress=share, message=step)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        finished.set()
        thread.join()


def _finish(jobs: Update, state: JobState, message: str) -> Update:
    done = {"progress": 1.0} if state == JobState.DONE else {}
    return jobs.values(state=state, message=message, waiting_as=None, finished_at=now(), **done)
