"""A study's status for pages that ask every few seconds. A large study's is reused for a while."""

import time
from dataclasses import dataclass

from annotator.store.studies import Study
from annotator.study.progress.status import StudyStatus, study_status
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.held_changes import waiting_changes
from annotator.workspace import Workspace

QUICK_SECONDS = 0.15
REUSE = 20
"""A status that was not quick to work out is reused for this many times as long as it took."""


@dataclass(frozen=True)
class _Kept:
    status: StudyStatus
    setting: list[object]
    until: float


_kept: dict[tuple[Workspace, int], _Kept] = {}


def recent_status(workspace: Workspace, study: Study) -> StudyStatus:
    """Counts may lag by some seconds. What an admin has just changed never does."""
    with workspace.read() as session:
        setting: list[object] = [study.archived, study.screen, excluded_annotators(session, study)]
        setting += waiting_changes(session, study)
    setting += [study.corpus_revision, *((aspect.wording.id, aspect.paused) for aspect in study.aspects)]
    kept, start = _kept.get((workspace, study.id)), time.monotonic()
    if kept and kept.setting == setting and start < kept.until:
        return kept.status
    before = time.thread_time()
    status = study_status(workspace, study)
    if (took := time.thread_time() - before) > QUICK_SECONDS:
        _kept[workspace, study.id] = _Kept(status, setting, start + REUSE * took)
    return status
