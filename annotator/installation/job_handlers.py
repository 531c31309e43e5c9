"""What each kind of job does, and which jobs a study needs without being asked."""

import time
from collections.abc import Callable
from datetime import timedelta

from annotator.installation.jobs import UNFINISHED, forget_done_jobs, recent_jobs, request_job
from annotator.store.columns import now
from annotator.store.enums import DocumentRole, JobKind, JobState, ModelState
from annotator.store.language_models import LanguageModel
from annotator.store.operations import Job
from annotator.store.studies import Study
from annotator.study.exchange.packing import pack_release
from annotator.study.language_model.annotating import annotate, has_work
from annotator.study.language_model.connection import halt
from annotator.study.models.caching import cache_pool, cache_rest
from annotator.study.models.index import block_views, index_of
from annotator.study.models.loading import pool_documents
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.documents import POOL_ROLES, count_documents
from annotator.study.records.versions import (
    aspects_of,
    find_release,
    head_records,
    kept_version,
    live_version,
    require_live_version,
)
from annotator.study.training.holdout_scoring import score_holdouts, unscored
from annotator.study.training.preparing import needs_new_trunk, prepare
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from annotator.study.training.schedule import deep_is_due
from annotator.workspace import Workspace
from trainer.reporting import Report

RETRY_AFTER = timedelta(minutes=5)
SCORE_EVERY = ANSWER_EVERY = timedelta(seconds=15)
INDEX_SECONDS, ANNOTATE_SECONDS = 60, 30
"""These jobs stop after this long and queue themselves again, so that others get a turn."""


def perform(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    """Returns the outcome in plain words, and in the past tense: it is read long afterwards."""
    return WORK[job.kind](workspace, study, job, report)


def request_due_jobs(workspace: Workspace, study: Study) -> None:
    """Each request names the state that calls for it, so a finished or cancelled one is not made again."""
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        excluded = len(excluded_annotators(session, study))
        pooled, rest = (
            count_documents(session, study, POOL_ROLES),
            count_documents(session, study, [DocumentRole.REST]),
        )
    if (
        not version
        or needs_new_trunk(workspace, study, version.trunk, pooled)
        or len(pool_documents(workspace, study, version.trunk).ids) < pooled
    ):
        trunk = version.trunk_id if version else 0
        _request_once(
            workspace,
            study,
            JobKind.PREPARE,
            revision=study.corpus_revision,
            trunk=trunk,
            backbone=study.backbone,
            excluded=excluded,
        )
    if version and rest:
        projections = " ".join(record.projection for record in head_records(version).values())
        _request_once(workspace, study, JobKind.INDEX, revision=study.corpus_revision, lenses=projections)
    if version and deep_is_due(workspace, study):
        judgments = sum(record.learned for record in head_records(version).values())
        _request_once(
            workspace, study, JobKind.DEEP, doublings=judgments.bit_length(), trunk=version.trunk_id
        )
    _request_scores(workspace, study)
    _request_answers(workspace, study)


def _request_scores(workspace: Workspace, study: Study) -> None:
    """A busy study makes a version every second, so they are scored in batches."""
    for last in recent_jobs(workspace, study, 1, JobKind.SCORE):
        rest = SCORE_EVERY if last.state == JobState.DONE else RETRY_AFTER
        if not last.finished_at or now() - last.finished_at < rest:
            return
    if any(unscored(workspace, study, aspect) for aspect in study.aspects):
        forget_done_jobs(workspace, study, JobKind.SCORE)
        request_job(workspace, study, JobKind.SCORE)


def _request_answers(workspace: Workspace, study: Study) -> None:
    """The language model keeps up with people in batches, and starts at once when an admin says so."""
    with workspace.read() as session:
        if not (model := session.get(LanguageModel, study.id)):
            return
    for last in recent_jobs(workspace, study, 1, JobKind.ANNOTATE):
        if not last.finished_at:
            return
        if last.created_at < model.changed_at:
            break
        if last.state != JobState.DONE and model.state != ModelState.OFF:
            was_cancelled = last.state == JobState.CANCELLED
            halt(workspace, model, "Its job was cancelled." if was_cancelled else last.message)
        if now() - last.finished_at < (ANSWER_EVERY if last.state == JobState.DONE else RETRY_AFTER):
            return
    if has_work(workspace, study):
        _request_annotating(workspace, study)


def _request_annotating(workspace: Workspace, study: Study) -> None:
    forget_done_jobs(workspace, study, JobKind.ANNOTATE)
    request_job(workspace, study, JobKind.ANNOTATE)


def _request_once(workspace: Workspace, study: Study, kind: JobKind, **options: int | str) -> None:
    for last in recent_jobs(workspace, study, 1, kind):
        rested = last.state == JobState.FAILED and now() - (last.finished_at or now()) > RETRY_AFTER
        if last.state in UNFINISHED or (
            last.options.items() >= options.items() and not (rested and kind != JobKind.DEEP)
        ):
            return
    request_job(workspace, study, kind, **options)


def _prepare(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    prepare(workspace, study, report)
    with workspace.read() as session:
        named = kept_version(session, study, job.options.get("version", 0))
    if named:
        cache_pool(workspace, study, named.trunk, report=report)
    return "The documents are ready to learn from."


def _index(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    """One that finds work queues another, for an idle worker or to carry on after it."""
    deadline, version = time.monotonic() + INDEX_SECONDS, require_live_version(workspace, study)
    for count, shard in enumerate(
        cache_rest(workspace, study, version.trunk, job.options.get("first", 0), report)
    ):
        if not count:
            request_job(workspace, study, job.kind, **job.options | {"first": shard})
        if time.monotonic() > deadline:
            return "More documents can be searched; the rest are queued."
    index = index_of(workspace, study, version.trunk)
    for aspect in aspects_of(study, version):
        for done, _ in enumerate(block_views(workspace, study, version, aspect, index)):
            report(done / len(index.blocks), f"Indexing {aspect.name}")
    return "All documents can be searched."


def _refit(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    refit(workspace, study)
    version = require_live_version(workspace, study)
    return (
        "The study is rolled back, so nothing was learned."
        if study.pinned
        else f"Version {version.number} went live."
    )


def _deep(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    encoder, publish = job.options.get("encoder"), job.options.get("publish", False)
    return retrain(workspace, study, True, encoder, publish, report, job.id).told("went live")


def _export(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    release = find_release(workspace, study, job.options["release"])
    pack_release(workspace, study, release, job.options["file"], report)
    return f"Release {release.number} is ready to download."


def _score(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    score_holdouts(workspace, study, report)
    return "The test sets' scores are ready."


def _annotate(workspace: Workspace, study: Study, job: Job, report: Report) -> str:
    outcome = annotate(workspace, study, report, ANNOTATE_SECONDS)
    if outcome.replies and has_work(workspace, study):
        _request_annotating(workspace, study)
    return str(outcome)


WORK: dict[JobKind, Callable[[Workspace, Study, Job, Report], str]] = {
    JobKind.PREPARE: _prepare,
    JobKind.INDEX: _index,
    JobKind.REFIT: _refit,
    JobKind.DEEP: _deep,
    JobKind.EXPORT: _export,
    JobKind.SCORE: _score,
    JobKind.ANNOTATE: _annotate,
}
