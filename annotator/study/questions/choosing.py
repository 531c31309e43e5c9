"""The part of asking that needs the live version."""

import numpy as np

from annotator.store.enums import DocumentRole, Purpose
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import learner_of, pool_documents
from annotator.study.records.screens import Draft, Stream
from annotator.workspace import Workspace
from trainer.heads.learner import Learner
from trainer.selection.batches import Batch, Ranking
from trainer.selection.ranking import check_ranking, chosen_ranking


def choose(
    workspace: Workspace,
    study: Study,
    stream: Stream,
    version: Version,
    batch: Batch,
    count: int,
    run: tuple[int, int] | None,
    selector: str,
    rng: np.random.Generator,
) -> list[Draft]:
    documents = pool_documents(workspace, study, version.trunk)
    open_rows = np.flatnonzero(
        (documents.roles == DocumentRole.POOL) & ~np.isin(documents.ids, list(batch.used))
    )
    if len(open_rows) < 3:
        return []
    anchor_row = documents.rows.get(run[0]) if run else None
    learners = _learners(workspace, study, stream, version)
    ranking = chosen_ranking(learners, documents.ids, open_rows, selector, rng, anchor_row)
    return [
        Draft(screen, Purpose.TARGETED if screen in ranking.targeted else Purpose.CHOSEN, version.number)
        for screen in batch.fill(ranking, count, None if anchor_row is None else run)
    ]


def near_checks(
    workspace: Workspace, study: Study, stream: Stream, version: Version, rng: np.random.Generator
) -> Ranking | None:
    """Documents that are set aside, against their near neighbours. None until some have been read."""
    documents = pool_documents(workspace, study, version.trunk)
    if not documents.is_check.any():
        return None
    anchors, sides = np.flatnonzero(documents.is_check), np.flatnonzero(~documents.is_summary)
    return check_ranking(_learners(workspace, study, stream, version), documents.ids, anchors, sides, rng)


def _learners(workspace: Workspace, study: Study, stream: Stream, version: Version) -> list[Learner]:
    with workspace.read() as session:
        return [learner_of(workspace, session, study, version, aspect) for aspect in stream.aspects]
