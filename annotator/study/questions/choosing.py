"""The part of asking that needs the live version."""

from dataclasses import replace

import numpy as np

from annotator.store.enums import DocumentRole, Purpose
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_of, learner_of, pool_documents
from annotator.study.records.screens import HIGHLIGHTED_CHARACTERS, Draft, Stream
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.heads.highlights import relevant_spans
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


def highlighted(
    workspace: Workspace, study: Study, stream: Stream, version: Version, drafts: list[Draft]
) -> list[Draft]:
    """Checks get no highlights, so that the model has no hand in the answers that it is scored on."""
    documents = pool_documents(workspace, study, version.trunk)
    known = [aspect for aspect in stream.aspects if aspect.id in head_records(version)]
    projections = [head_of(workspace, study, version, aspect).projection for aspect in known]

    def mark(draft: Draft) -> Draft:
        if (
            draft.purpose == Purpose.CHECK
            or not projections
            or not documents.rows.keys() >= set(draft.documents)
        ):
            return draft
        features = documents.features([documents.rows[document] for document in draft.documents])
        return replace(
            draft, highlights=relevant_spans(projections, features, HIGHLIGHTED_CHARACTERS * len(projections))
        )

    return [mark(draft) for draft in drafts]
