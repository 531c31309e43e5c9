"""How well a study's model predicts judgments that it did not learn from."""

from dataclasses import dataclass

import numpy as np

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.judgments import evidence_of
from annotator.study.models import head_and_pool, pool_documents
from annotator.study.vectors import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.heads.fitting import fit_head
from trainer.heads.pool import Pool
from trainer.reporting import Report, silent
from trainer.triplets import Triplets

FOLDS = 5


@dataclass(frozen=True)
class Score:
    aspect: str
    model: str
    checks: Agreement
    """On checks, which no model chose or learned from. This is the unbiased figure."""
    cross_validated: Agreement | None
    """On the other judgments, each predicted without it. Chosen questions are harder than checks."""


def evaluate(workspace: Workspace, study: Study, version: Version, report: Report = silent) -> list[Score]:
    documents, aspects = pool_documents(workspace, study, version.trunk), aspects_of(study, version)
    untrained = documents.features().blocks["whole"].float().numpy()
    scores = []
    for number, aspect in enumerate(aspects):
        report(number / len(aspects), f"Evaluating {aspect.name}")
        head, pool = head_and_pool(workspace, study, version, aspect)
        with workspace.read() as session:
            evidence = evidence_of(session, aspect, documents.rows)
        # A deep trunk has seen every judgment, so no fold is new to it.
        folded = None if version.trunk.judgments else _cross_validated(pool, evidence.training)
        live = model_agreement(head.embed(pool.views).numpy(), evidence.checks)
        scores.append(Score(aspect.name, f"version {version.number}", live, folded))
        before = [model_agreement(untrained, triplets) for triplets in (evidence.checks, evidence.training)]
        scores.append(Score(aspect.name, "untrained backbone", *before))
    return scores


def _cross_validated(pool: Pool, triplets: Triplets) -> Agreement:
    """Judgments on the same three documents share a fold."""
    folds = np.sort(triplets.documents, axis=1) @ np.array([7919, 104729, 1299709]) % 1009 % FOLDS
    total = Agreement()
    for fold in np.unique(folds):
        vectors = fit_head(pool, triplets[folds != fold]).embed(pool.views).numpy()
        total += model_agreement(vectors, triplets[folds == fold])
    return total
