"""Measuring what the answers have bought. Status, advice and model cards are read from the result."""

from dataclasses import asdict, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Measurement, Version
from annotator.study.models.loading import PoolDocuments, head_and_pool, pool_documents
from annotator.study.models.untrained import backbone_spaces, searched_rows
from annotator.study.records.documents import documents_by_id
from annotator.study.records.judgments import (
    LEARNING_PURPOSES,
    UsableJudgments,
    last_judgment_id,
    usable_judgments,
)
from annotator.study.records.measurements import basis_of, measurement_of
from annotator.study.records.model_answers import first_taught
from annotator.study.records.versions import aspects_of, head_records, live_version
from annotator.study.training.stages import stages_of
from annotator.workspace import Workspace
from trainer import hyperparameters as hp
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.gain import Comparison, Stage, stability
from trainer.evaluation.precision import Space
from trainer.evaluation.progress import LOOK_BACK, Example, Progress
from trainer.heads.pool import Pool
from trainer.inference.head import Head

GROWTH, STEP = 1.1, 5
"""The live head is measured again when its judgments or its pool have grown by this factor, and this many."""
FEWEST_DOCUMENTS = 30
SEARCHES, EXAMPLES, EXAMPLE_HITS = 150, 3, 3


def measure_live(workspace: Workspace, study: Study) -> None:
    """Measure the live heads whose measurements are missing or out of date."""
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        if not version or len(pooled := pool_documents(workspace, study, version.trunk).ids) < 3:
            return
        due = [a for a in aspects_of(study, version) if _is_due(session, study, version, a, len(pooled))]
    for aspect in due:
        measure(workspace, study, version, aspect)


def measure(workspace: Workspace, study: Study, version: Version, aspect: Aspect) -> Progress:
    """On today's answers, whenever the version was made."""
    documents = pool_documents(workspace, study, version.trunk)
    with workspace.files(study).lock("measure"):
        with workspace.snapshot() as session:
            usable, basis = (
                usable_judgments(session, aspect, documents.rows),
                basis_of(session, aspect, version),
            )
            seen = {"last_judgment": last_judgment_id(session, aspect), "documents": len(documents.ids)}
            seen["model_answers"] = head_records(version)[aspect.id].model_answers
        progress = _progress(workspace, study, version, aspect, usable)
        with workspace.write(study, durable=False) as session:
            own = {"aspect_id": aspect.id, "version": version.number, "basis": basis}
            session.execute(delete(Measurement).filter_by(**own))
            session.add(Measurement(**own, progress=asdict(progress) | seen))
    return progress


def _is_due(session: Session, study: Study, version: Version, aspect: Aspect, documents: int) -> bool:
    if not (last := measurement_of(session, aspect, version)):
        return True
    if study.pinned:  # Nothing is learned meanwhile, so every answer is evidence.
        return (last.version, last.progress["last_judgment"]) != (
            version.number,
            last_judgment_id(session, aspect),
        )
    record = head_records(version)[aspect.id]
    counts = {"judgments": record.judgments, "model_answers": record.model_answers, "documents": documents}
    return any(
        abs(count - last.progress.get(name, 0)) >= max((GROWTH - 1) * last.progress.get(name, 0), STEP)
        for name, count in counts.items()
    )


def _progress(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, usable: UsableJudgments
) -> Progress:
    documents = pool_documents(workspace, study, version.trunk)
    stages = stages_of(workspace, study, version, aspect, usable)
    latest, regimes = stages[-1], _regimes(*head_and_pool(workspace, study, version, aspect))
    progress = Progress(
        head_records(version)[aspect.id].judgments,
        model_agreement(latest.space.vectors, usable.checks),
        regime=max(regimes, key=regimes.__getitem__),
    )
    if len(searched_rows(documents)) < FEWEST_DOCUMENTS:
        return progress
    anchors = _anchors(documents)
    if earlier := _looking_back(stages):
        progress = replace(
            progress, stability=stability(earlier.space, latest.space, anchors, progress.regime == "coarse")
        )
    if not (backbones := backbone_spaces(workspace, study, version)):
        return progress
    chosen = _evidence(workspace, aspect, usable, stages[0], documents.rows)
    ids = np.where(usable.is_check, np.inf, usable.ids)[chosen]
    comparison = Comparison(stages, backbones, anchors, usable.triplets[chosen], ids, regimes["graded"])
    gain = comparison.gain
    examples = _examples(workspace, documents, anchors[:EXAMPLES], backbones[gain.backbone], latest.space)
    return replace(progress, gain=gain, curve=comparison.curve() if gain.is_known else [], examples=examples)


def _regimes(head: Head, pool: Pool) -> dict[str, float]:
    """On a clustered corpus the graded regime uses groups too, and so gains and answers as they do."""
    if not head.state:  # A head of format 1 has only components.
        return {"graded": 0, "grouped": 0, "coarse": 1}
    found = {str(regime): chance for regime, chance in head.state.regimes.items()}
    moved = found["graded"] * pool.clustered
    return found | {"graded": found["graded"] - moved, "grouped": found["grouped"] + moved}


def _anchors(documents: PoolDocuments) -> NDArray[np.int64]:
    """Those that are set aside, or in a study too small for that, any. They go by hash, not by row."""
    rows = np.argsort(documents.hashes)
    aside = rows[documents.is_check[rows]]
    return (aside if len(aside) else searched_rows(documents))[:SEARCHES]


def _looking_back(stages: list[Stage]) -> Stage | None:
    wanted = LOOK_BACK * stages[-1].judgments
    return min((s for s in stages[:-1] if s.judgments), key=lambda s: abs(s.judgments - wanted), default=None)


def _evidence(
    workspace: Workspace, aspect: Aspect, usable: UsableJudgments, first: Stage, rows: dict[int, int]
) -> NDArray[np.int64]:
    """The places of the checks, and of the answers to the study's own questions whose anchors were new.

    A model does better on an anchor that it has learned about than on a user's next query, even if it
    learned from a language model. Imported and taught judgments are no evidence, as they were chosen by
    someone who knew the answer.
    """
    query = select(Judgment.id).filter_by(aspect_id=aspect.id, revision=0).join(Question)
    with workspace.read() as session:
        asked = np.isin(
            usable.ids, session.scalars(query.where(Question.purpose.in_(LEARNING_PURPOSES))).all()
        )
        taught = first_taught(session, aspect, rows)
    seen: set[int] = set()
    learned: set[frozenset[int]] = set()
    is_new = np.zeros(len(usable.ids), bool)
    for place in np.argsort(usable.is_check, kind="stable"):
        anchor, *sides = usable.triplets.documents[place].tolist()
        pairs = [frozenset([anchor, side]) for side in sides]
        if usable.is_check[place]:  # An import or a correction may have taught this very pair.
            is_new[place] = learned.isdisjoint(pairs)
        else:
            is_new[place] = anchor not in seen and usable.ids[place] < taught.get(anchor, np.inf)
            seen.update([anchor, *sides])
            learned.update(pairs)
    kinds = (asked & (usable.ids > first.last_id), usable.is_check)
    return np.concatenate([np.flatnonzero(kind & is_new)[-hp.MOST_EVIDENCE :] for kind in kinds])


def _examples(
    workspace: Workspace, documents: PoolDocuments, anchors: NDArray, before: Space, after: Space
) -> list[Example]:
    """Always the same searches, and not ones that are picked for looking good."""
    hits = (space.nearest(anchors, EXAMPLE_HITS) for space in (before, after))
    ids = documents.ids[np.column_stack([anchors, *hits])]
    with workspace.read() as session:
        found = documents_by_id(session, ids.ravel().tolist())
    keys = ([found[key].key for key in row] for row in ids.tolist())
    return [Example(query, hits[:EXAMPLE_HITS], hits[EXAMPLE_HITS:]) for query, *hits in keys]
