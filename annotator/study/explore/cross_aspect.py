"""Whether each aspect's encoder follows its own aspect, and leaves the others alone."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.explore.samples import EmbeddedSample, Sample, embedded_sample
from annotator.study.models.loading import pool_documents
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.evaluation.retrieval import retrieval_auc
from trainer.exploration.overlap import overlap

SCORED_DOCUMENTS = 400
MOST_CLASSES, MOST_COLUMNS = 20, 8
FEWEST_IN_A_CLASS = 5


@dataclass(frozen=True)
class CrossAspect:
    """Each matrix has a row for each aspect's encoder."""

    aspects: list[str]
    checks: list[list[Agreement]]
    """Against each aspect's checks, which no encoder learned from."""
    overlaps: list[list[float]]
    columns: list[str]
    """The documents' own columns that hold a few classes."""
    aucs: list[list[float]]
    """Retrieval AUC by each of those columns: the cross-AUC of Jain et al. 2018."""


def cross_aspect(workspace: Workspace, study: Study, version: Version) -> CrossAspect:
    aspects, documents = aspects_of(study, version), pool_documents(workspace, study, version.trunk)
    embedded = [embedded_sample(workspace, study, version, aspect) for aspect in aspects]
    with workspace.read() as session:
        found = [usable_judgments(session, aspect, documents.rows).checks for aspect in aspects]
    rows = np.unique(np.concatenate([[0], *(triplets.documents.ravel() for triplets in found)]))
    checks = [replace(triplets, documents=rows.searchsorted(triplets.documents)) for triplets in found]
    features = documents.features(rows)
    vectors = [row.head(features).numpy() for row in embedded]
    return CrossAspect(
        [aspect.name for aspect in aspects],
        [[model_agreement(row, triplets) for triplets in checks] for row in vectors],
        [[overlap(row.vectors, column.vectors) for column in embedded] for row in embedded],
        list(_class_columns(embedded[0].sample)),
        [_aucs(row) for row in embedded],
    )


@lru_cache(maxsize=12)
def _aucs(embedded: EmbeddedSample) -> list[float]:
    return [retrieval_auc(embedded.vectors, classes) for classes in _class_columns(embedded.sample).values()]


@lru_cache(maxsize=2)
def _class_columns(sample: Sample) -> dict[str, list[str | None]]:
    found = {}
    for column in sample.columns:
        cells = sample.cells(column)[:SCORED_DOCUMENTS]
        sizes = Counter(filter(None, cells))
        classes = {value for value, size in sizes.items() if size >= FEWEST_IN_A_CLASS}
        if len(classes) >= 2 and len(sizes) <= MOST_CLASSES:
            found[column] = [cell if cell in classes else None for cell in cells]
    return dict(list(found.items())[:MOST_COLUMNS])
