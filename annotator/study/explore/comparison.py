"""Two versions side by side, scored on the same checks."""

from dataclasses import dataclass

import numpy as np

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.versions import aspects_of, head_records
from annotator.workspace import Workspace
from trainer.evaluation.agreement import agrees, is_clearly_worse
from trainer.evaluation.progress import Agreement
from trainer.exploration.overlap import overlap

Pair = tuple[Version, Version]


@dataclass(frozen=True)
class Comparison:
    """One aspect. Its lists hold a value for each of the two versions."""

    aspect: str
    judgments: list[int]
    checks: list[Agreement]
    overlap: float
    better: int | None
    """The number of the version that the checks show to be better, if they do."""


def compare_versions(workspace: Workspace, study: Study, versions: Pair) -> list[Comparison]:
    """For each aspect that both have."""
    shared = [aspect for aspect in aspects_of(study, versions[0]) if aspect.id in head_records(versions[1])]
    return [_compare(workspace, study, versions, aspect) for aspect in shared]


def _compare(workspace: Workspace, study: Study, versions: Pair, aspect: Aspect) -> Comparison:
    pools = [pool_documents(workspace, study, version.trunk) for version in versions]
    ids, *rows = np.intersect1d(pools[0].ids, pools[1].ids, return_indices=True)
    with workspace.read() as session:
        checks = usable_judgments(session, aspect, {key: row for row, key in enumerate(ids.tolist())}).checks
    vectors = []
    for version, own_rows in zip(versions, rows, strict=True):
        head, pool = head_and_pool(workspace, study, version, aspect)
        vectors.append(head.embed(pool.views).numpy()[own_rows])
    first, second = (agrees(found, checks) for found in vectors)
    beats = {versions[0].number: is_clearly_worse(second, first)}
    beats[versions[1].number] = is_clearly_worse(first, second)
    return Comparison(
        aspect.name,
        [head_records(version)[aspect.id].judgments for version in versions],
        [Agreement(int(agreed.sum()), len(agreed)) for agreed in (first, second)],
        overlap(*vectors),
        next((number for number, won in beats.items() if won), None),
    )
