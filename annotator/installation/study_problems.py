"""What keeps a study from asking, learning or serving, whether or not the services are running."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from sqlalchemy import func, select

from annotator.installation.health import learning_problem
from annotator.installation.jobs import recent_jobs
from annotator.store.enums import DocumentRole, JobKind, JobState
from annotator.store.studies import Document, Study
from annotator.study.exchange.release_files import lost_releases
from annotator.study.progress.status import StudyStatus, study_status
from annotator.study.questions.asking import ROUND
from annotator.study.records.screens import streams
from annotator.study.records.versions import has_files, live_version
from annotator.workspace import Workspace
from trainer.selection.batches import Batch, random_ranking

SAMPLE_TEXTS, SAMPLE_CHARACTERS = 500, 3000
NEEDED_JOBS = {JobKind.PREPARE: "Reading the documents", JobKind.INDEX: "Indexing for search"}


@dataclass(frozen=True)
class CheckedStatus(StudyStatus):
    problems: list[str]
    """The study's, and any loss of a release."""


def checked_status(workspace: Workspace, study: Study) -> CheckedStatus:
    problems = [*study_problems(workspace, study), *filter(None, [lost_releases(workspace, study)])]
    return CheckedStatus(**vars(study_status(workspace, study)), problems=problems)


def study_problems(workspace: Workspace, study: Study) -> list[str]:
    """In plain words; empty if nothing is wrong."""
    with workspace.read() as session:
        version = live_version(session, study)
    found = [learning_problem(workspace, study.id)]
    if version and not has_files(workspace.files(study), version):
        found.append(
            f"The model files of version {version.number} are gone or damaged. A worker, or `aspectwise "
            "train`, learns the model again from the judgments."
        )
    for kind, work in NEEDED_JOBS.items():
        for job in recent_jobs(workspace, study, 1, kind):
            # A command may have done the job's work since.
            is_outdated = version and job.finished_at and version.created_at > job.finished_at
            if job.state == JobState.FAILED and not is_outdated:
                found.append(f"{work} failed. {job.message}")
    if streams(study) and not _can_ask(workspace, study.id, study.corpus_revision):
        found.append("No question can be made, as the documents are nearly identical. Add some that differ.")
    return list(filter(None, found))


@lru_cache(maxsize=64)
def _can_ask(workspace: Workspace, study_id: int, revision: int) -> bool:
    query = select(func.substr(Document.text, 1, SAMPLE_CHARACTERS))
    query = query.where(Document.study_id == study_id, Document.role == DocumentRole.POOL)
    with workspace.read() as session:
        texts = session.scalars(query.order_by(Document.text_hash).limit(SAMPLE_TEXTS)).all()
    ranking = random_ranking(range(len(texts)), ROUND, np.random.default_rng(0))
    return bool(texts and Batch(texts.__getitem__).fill(ranking, 1))
