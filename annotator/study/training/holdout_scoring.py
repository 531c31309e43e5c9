"""Scoring every kept version, and the untrained backbone, on the aspects' test sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.curation import HoldoutItem, HoldoutScore
from annotator.store.enums import DocumentRole, HoldoutKind
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of
from annotator.study.models.untrained import backbone_trunk, backbone_vectors
from annotator.study.records.documents import chunks, documents_by_id
from annotator.study.records.holdout_scores import UNTRAINED, holdout_of, scores_by_head
from annotator.study.records.holdouts import FEWEST_ITEMS
from annotator.study.records.versions import has_files, head_records, list_versions
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.evaluation.holdout import label_precision, pair_auc, triplet_accuracy
from trainer.evaluation.progress import Estimate
from trainer.inference.features import Features
from trainer.reporting import Report, silent

Scorer = Callable[[NDArray], Estimate]
MOST_QUERIES = 1000


def unscored(workspace: Workspace, study: Study, aspect: Aspect) -> dict[str, Version]:
    """By its file, each kept head that the aspect's test set has not scored, with a version that has it."""
    with workspace.read() as session:
        if not holdout_of(session, aspect):
            return {}
        scored, versions = scores_by_head(session, aspect), list_versions(session, study)
    heads = {head_records(v)[aspect.id].file: v for v in versions if aspect.id in head_records(v)}
    return {
        file: v for file, v in heads.items() if file not in scored and has_files(workspace.files(study), v)
    }


def score_holdouts(workspace: Workspace, study: Study, report: Report = silent) -> None:
    """No version is pruned meanwhile."""
    with workspace.files(study).lock("prune"):
        for aspect in study.aspects:
            if heads := unscored(workspace, study, aspect):
                _score(workspace, study, aspect, heads, report)


def _score(
    workspace: Workspace, study: Study, aspect: Aspect, heads: dict[str, Version], report: Report
) -> None:
    with workspace.snapshot() as session:
        if not (holdout := holdout_of(session, aspect)):
            return
        (documents, score), scored = _scorer(session, aspect, holdout.kind), scores_by_head(session, aspect)

    def features(trunk: TrunkRecord) -> Iterator[Features]:
        for number, part in enumerate(parts := list(chunks(documents, 256))):
            report(number / len(parts), f"Scoring the test set of {aspect.name}")
            yield cached_features(workspace, study, trunk, [document.text for document in part])

    def store(head: str, found: Estimate) -> None:
        with workspace.write(study) as session:
            if (present := holdout_of(session, aspect)) and present.id == holdout.id:
                session.merge(HoldoutScore(aspect_id=aspect.id, head=head, **asdict(found)))

    if UNTRAINED not in scored and (trunk := backbone_trunk(workspace, next(iter(heads.values())))):
        raw = (vectors.astype(np.float32) for vectors in backbone_vectors(features(trunk)))
        scores = (score(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)) for vectors in raw)
        store(UNTRAINED, max(scores, key=lambda found: found.value))
    for file, version in heads.items():
        head = head_of(workspace, study, version, aspect)
        store(file, score(np.concatenate([head(part) for part in features(version.trunk)])))


def _scorer(session: Session, aspect: Aspect, kind: HoldoutKind) -> tuple[Sequence[Document], Scorer]:
    """The documents that have not been removed, and what scores their vectors."""
    items = session.scalars(select(HoldoutItem).filter_by(aspect_id=aspect.id).order_by(HoldoutItem.id)).all()
    named = {item: list(filter(None, [item.anchor_id, item.positive_id, item.negative_id])) for item in items}
    found = documents_by_id(session, (key for keys in named.values() for key in keys))
    documents = [document for document in found.values() if document.role != DocumentRole.REMOVED]
    rows = {document.id: row for row, document in enumerate(documents)}
    whole = {item: [rows[key] for key in keys] for item, keys in named.items() if rows.keys() >= set(keys)}
    table, alike = np.array(list(whole.values())), np.array([bool(item.positive_id) for item in whole])
    if len(whole) < 3 or (kind == HoldoutKind.PAIRS and len(set(alike)) < 2):
        raise ConflictError(f"Too many documents of the test set of {aspect.name} are removed. Replace it.")
    if kind == HoldoutKind.TRIPLETS:
        return documents, partial(triplet_accuracy, triplets=table)
    if kind == HoldoutKind.PAIRS:
        return documents, partial(pair_auc, pairs=table, alike=alike)
    documents = [documents[row] for row in table[:, 0]]
    # Where there are enough of them, the queries are documents that no model has learned from.
    unseen = np.flatnonzero([document.role != DocumentRole.POOL for document in documents])
    queries = unseen if len(unseen) >= FEWEST_ITEMS else np.arange(len(documents))
    labels = np.unique([item.label or "" for item in whole], return_inverse=True)[1]
    return documents, partial(
        label_precision, labels=labels, queries=queries[:: 1 + len(queries) // MOST_QUERIES]
    )
