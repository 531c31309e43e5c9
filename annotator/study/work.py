"""What each kind of job does, and which jobs a study needs without being asked."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from annotator.store.columns import now
from annotator.store.operations import Job
from annotator.store.studies import Study
from annotator.study.caching import cache_documents
from annotator.study.documents import POOL_ROLES, count_documents
from annotator.study.exporting import pack_release
from annotator.study.jobs import UNFINISHED, recent_jobs, request_job
from annotator.study.learning import refit
from annotator.study.models import pool_documents
from annotator.study.preparing import prepare
from annotator.study.retraining import retrain
from annotator.study.schedule import deep_is_due
from annotator.study.versions import find_release, head_records, live_version, require_live_version
from annotator.workspace import Workspace
from trainer.reporting import Report

RETRY_AFTER = timedelta(minutes=5)
INDEX_SECONDS = 60
"""Indexing a large corpus stops after this long and queues itself again, so that other jobs get a turn."""


def perform(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    """Returns the outcome in plain words."""
    return WORK[job.kind](workspace, study, job, report)


def request_due_jobs(workspace: Workspace, study: Study) -> None:
    """Each request names the state that calls for it, so a finished or cancelled one is not made again."""
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        pooled, rest = count_documents(session, study, POOL_ROLES), count_documents(session, study, ["rest"])
    if not version or len(pool_documents(workspace, study, version.trunk).ids) < pooled:
        trunk = version.trunk_id if version else 0
        _request_once(workspace, study, "prepare", revision=study.corpus_revision, trunk=trunk)
    if version and rest:
        _request_once(workspace, study, "index", documents=rest, trunk=version.trunk_id)
    if version and deep_is_due(workspace, study):
        judgments = sum(record.judgments for record in head_records(version).values())
        _request_once(workspace, study, "deep", doublings=judgments.bit_length())


def _request_once(workspace: Workspace, study: Study, kind: str, **options: int) -> None:
    for last in recent_jobs(workspace, study, 1, kind):
        rested = last.state == "failed" and now() - (last.finished_at or now()) > RETRY_AFTER
        if last.state in UNFINISHED or (last.options == options and not (rested and kind != "deep")):
            return
    request_job(workspace, study, kind, **options)


def _prepare(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    prepare(workspace, study, report)
    return "The documents are ready to learn from."


def _index(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    deadline, trunk = time.monotonic() + INDEX_SECONDS, require_live_version(workspace, study).trunk

    def until_deadline(share: float, step: str) -> None:
        report(share, step)
        if time.monotonic() > deadline:
            raise TimeoutError

    with suppress(TimeoutError):
        cache_documents(workspace, study, trunk, ["rest"], report=until_deadline)
        return "All documents can be searched."
    request_job(workspace, study, job.kind, **job.options)
    return "More documents can be searched; the rest are queued."


def _refit(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    refit(workspace, study)
    version = require_live_version(workspace, study)
    return (
        "The study is rolled back, so nothing was learned."
        if study.pinned
        else f"Version {version.number} is live."
    )


def _deep(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    return str(
        retrain(workspace, study, True, job.options.get("encoder"), job.options.get("publish", False), report)
    )


def _export(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    release = find_release(workspace, study, job.options["release"])
    pack_release(workspace, study, release, report)
    return f"Release {release.number} is ready to download."


WORK: dict[str, Callable[[Workspace, Study, Job, Report], str]] = {
    "prepare": _prepare,
    "index": _index,
    "refit": _refit,
    "deep": _deep,
    "export": _export,
}
