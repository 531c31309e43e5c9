"""What models are compared on: a study's texts and triplets, and what is kept from each model to score it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.store.enums import DocumentRole
from annotator.store.studies import Aspect, Document, Study
from annotator.study.records.columns import Columns, naming_column
from annotator.study.records.documents import POOL_ROLES
from annotator.study.records.judgments import UsableJudgments, usable_judgments
from annotator.workspace import Workspace
from trainer.encoders.training_data import AspectTrainingData, TrainingData
from trainer.errors import InputError
from trainer.evaluation.retrieval import check_classes
from trainer.triplets import Triplets

FOLDS = 5
UNJUDGED_DOCUMENTS = 2000
"""Baselines are fitted on the judged documents and this many others at most."""
UNSEEN_DOCUMENTS = 600


@dataclass(frozen=True)
class EvaluationSet:
    """All indices are into `documents`."""

    documents: list[Document]
    judgments: dict[Aspect, UsableJudgments]
    unseen: NDArray[np.int64]
    """For retrieval AUC: documents outside the pool or set aside for checks, in no training triplet."""
    classes: dict[str, list[str | None]]
    """By aspect name, for the unseen documents."""

    def training(self, aspect: Aspect, fold: int | None = None) -> Triplets:
        """All that may be learned from, while a fold is held out."""
        usable = self.judgments[aspect]
        return usable.triplets[~usable.is_check & (_folds(usable.triplets) != fold)]

    def held_out(self, aspect: Aspect, fold: int | None = None) -> Triplets:
        """People's judgments other than checks: those of one fold, or all."""
        usable = self.judgments[aspect]
        found = usable.triplets[~usable.is_check & ~usable.is_derived]
        return found if fold is None else found[_folds(found) == fold]

    def training_data(self, workspace: Workspace, study: Study, fold: int | None = None) -> TrainingData:
        """For baselines. It has no labels, and no document that is kept for scoring."""
        trainable = np.array(
            [document.role in (DocumentRole.POOL, DocumentRole.SUMMARY) for document in self.documents]
        )
        for aspect in self.judgments:
            trainable[self.training(aspect).documents] = True
        positions, aspects = np.cumsum(trainable) - 1, []
        for aspect in self.judgments:
            triplets = self.training(aspect, fold)
            renumbered = replace(triplets, documents=positions[triplets.documents])
            aspects.append(AspectTrainingData(aspect.name, renumbered, description=aspect.description))
        documents = [self.documents[row] for row in np.flatnonzero(trainable)]
        texts = [document.text for document in documents]
        summaries = frozenset(
            row for row, document in enumerate(documents) if document.role == DocumentRole.SUMMARY
        )
        return TrainingData(
            texts, texts, aspects, study.backbone, study.seed, summaries, workspace.settings.word_vectors
        )


def make_evaluation_set(
    workspace: Workspace, study: Study, aspects: list[Aspect], labels: Mapping[str, str]
) -> EvaluationSet:
    """`labels` gives a column for some of the aspects' names."""
    every = select(Document).filter_by(study_id=study.id).order_by(Document.text_hash)
    with workspace.read() as session:
        pool = list(session.scalars(every.where(Document.role.in_(POOL_ROLES))))
        rows = {document.id: row for row, document in enumerate(pool)}
        usable = {aspect: usable_judgments(session, aspect, rows) for aspect in aspects}
        is_judged, is_trained_on = np.zeros((2, len(pool)), bool)
        for found in usable.values():
            is_judged[found.triplets.documents] = is_trained_on[found.training.documents] = True
        roles = np.array([document.role for document in pool])
        is_spare = ~is_judged & (roles == DocumentRole.POOL)
        kept = (
            is_judged
            | (roles == DocumentRole.CHECK)
            | (is_spare & (np.cumsum(is_spare) <= UNJUDGED_DOCUMENTS))
        )
        documents, positions = [pool[row] for row in np.flatnonzero(kept)], np.cumsum(kept) - 1

        unseen = positions[(roles == DocumentRole.CHECK) & ~is_trained_on].tolist() if labels else []
        if labels:
            rest = session.scalars(
                every.filter_by(role=DocumentRole.REST).limit(UNSEEN_DOCUMENTS - len(unseen))
            ).all()
            unseen.extend(range(len(documents), len(documents) + len(rest)))
            documents += rest
        columns = Columns(session, study, documents) if labels else None
    renumbered = {
        aspect: replace(
            found, triplets=replace(found.triplets, documents=positions[found.triplets.documents])
        )
        for aspect, found in usable.items()
    }
    classes = {name: _unseen_classes(columns, column, unseen) for name, column in labels.items() if columns}
    return EvaluationSet(documents, renumbered, np.array(unseen, np.int64), classes)


def _unseen_classes(columns: Columns, column: str, unseen: list[int]) -> list[str | None]:
    classes = columns.classes(column)
    if not unseen:
        raise InputError(
            "Retrieval AUC needs documents that no model learned from, and the study has none. It sets "
            "some aside once it has 100 documents."
        )
    found = [classes[row] for row in unseen]
    with naming_column(column):
        check_classes(found)
    return found


def _folds(triplets: Triplets) -> NDArray[np.int64]:
    """Triplets on the same three documents share a fold."""
    return np.sort(triplets.documents, axis=1) @ np.array([7919, 104729, 1299709]) % 1009 % FOLDS
