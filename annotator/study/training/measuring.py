"""Keeping each aspect's learning curve, from which status and advice are read."""

from dataclasses import asdict

import numpy as np
from sqlalchemy import select

from annotator.store.enums import VersionKind
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Measurement, Version
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import FEWEST_JUDGMENTS, LOOK_BACK, Agreement, Progress
from trainer.heads.fitting import fit_head

MEASURE_GROWTH = 1.05
PROBES = 256


def measure(workspace: Workspace, study: Study, version: Version, aspects: list[Aspect]) -> None:
    """Add a point to each learning curve that has moved on since its last."""
    for aspect in aspects:
        record = head_records(version)[aspect.id]
        query = select(Measurement.progress).filter_by(aspect_id=aspect.id).order_by(Measurement.id.desc())
        with workspace.read() as session:
            stored = session.scalar(query.limit(1))
        last = stored["judgments"] if stored else 0
        grown = not last <= record.judgments < last * MEASURE_GROWTH
        if record.judgments and (version.kind != VersionKind.FAST or grown):
            points = _points(workspace, study, version, aspect, last)
            with workspace.write(study) as session:
                for point in points:
                    session.add(
                        Measurement(aspect_id=aspect.id, version=version.number, progress=asdict(point))
                    )


def _points(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, last: int
) -> list[Progress]:
    """The version's point. Where judgments came in bulk, an earlier one too, for advice to compare with."""
    record = head_records(version)[aspect.id]
    head, pool = head_and_pool(workspace, study, version, aspect)
    with workspace.read() as session:
        usable = usable_judgments(session, aspect, pool_documents(workspace, study, version.trunk).rows)
    heads = {record.judgments: head}
    if record.judgments >= max(FEWEST_JUDGMENTS, 2 * last) and not version.trunk.judgments:
        earlier = int(record.judgments * LOOK_BACK)
        heads = {earlier: fit_head(pool, usable.training[:earlier], seed=study.seed)} | heads
    first, second = np.random.default_rng(0).integers(min(len(pool), 1000), size=(2, PROBES))
    points = []
    for judgments, fitted in heads.items():
        vectors = fitted.embed(pool.views).numpy()
        likenesses = [round(cosine, 3) for cosine in (vectors[first] * vectors[second]).sum(1).tolist()]
        checks = model_agreement(vectors, usable.checks)
        points.append(Progress(judgments, checks, Agreement(*record.forecasts), likenesses))
    return points
