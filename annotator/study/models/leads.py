"""Which side of a question a version puts nearer, and by how much."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.agreement import side_cosines


def leads_of(workspace: Workspace, study: Study, version: Version, rows: Sequence[Any]) -> dict[int, float]:
    """The cosine of the anchor to the left, less that to the right, by `id`, where the version can say.

    Each row has an `id`, an `aspect_id`, an `anchor_id`, a `left_id` and a `right_id`.
    """
    places = pool_documents(workspace, study, version.trunk).rows
    leads: dict[int, float] = {}
    for aspect in aspects_of(study, version):
        sides = {r.id: (r.anchor_id, r.left_id, r.right_id) for r in rows if r.aspect_id == aspect.id}
        if known := {key: ids for key, ids in sides.items() if places.keys() >= set(ids)}:
            head, pool = head_and_pool(workspace, study, version, aspect)
            used, slots = np.unique(
                [[places[side] for side in ids] for ids in known.values()], return_inverse=True
            )
            left, right = side_cosines(head.embed(pool.take(used)).numpy(), slots).T
            leads |= zip(known, (left - right).tolist(), strict=True)
    return leads
