"""Two versions on the checks that both can be scored on."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.versions import aspects_of, head_records
from annotator.workspace import Workspace
from trainer.exploration.overlap import COMPARED_DOCUMENTS
from trainer.triplets import Triplets

Pair = tuple[Version, Version]


@dataclass(frozen=True)
class SharedChecks:
    aspect: Aspect
    checks: Triplets
    vectors: list[NDArray[np.float32]]
    """Each version's: for some documents that both have read, and then for those of the checks."""


def shared_checks(workspace: Workspace, study: Study, versions: Pair) -> list[SharedChecks]:
    """For each aspect that both have."""
    pools = [pool_documents(workspace, study, version.trunk) for version in versions]
    ids, *rows = np.intersect1d(pools[0].ids, pools[1].ids, return_indices=True)
    places, found = {key: place for place, key in enumerate(ids.tolist())}, []
    for aspect in (a for a in aspects_of(study, versions[0]) if a.id in head_records(versions[1])):
        with workspace.read() as session:
            checks = usable_judgments(session, aspect, places).checks
        used = np.union1d(np.arange(min(len(ids), COMPARED_DOCUMENTS)), checks.documents)
        heads = (head_and_pool(workspace, study, version, aspect) for version in versions)
        vectors = [
            head.embed(pool.take(own[used])).numpy() for (head, pool), own in zip(heads, rows, strict=True)
        ]
        found.append(
            SharedChecks(aspect, replace(checks, documents=used.searchsorted(checks.documents)), vectors)
        )
    return found
