"""The part of asking that needs the live version."""

import numpy as np

from annotator.store.enums import DocumentRole
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import learner_of, pool_documents
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace
from trainer.selection.batches import Batch, Documents
from trainer.selection.ranking import chosen_ranking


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
) -> list[Documents]:
    documents = pool_documents(workspace, study, version.trunk)
    open_rows = np.flatnonzero(
        (documents.roles == DocumentRole.POOL) & ~np.isin(documents.ids, list(batch.used))
    )
    if len(open_rows) < 3:
        return []
    with workspace.read() as session:
        learners = [learner_of(workspace, session, study, version, aspect) for aspect in stream.aspects]
    anchor_row = documents.rows.get(run[0]) if run else None
    ranking = chosen_ranking(learners, documents.ids, open_rows, selector, rng, anchor_row)
    return batch.fill(ranking, count, None if anchor_row is None else run)
