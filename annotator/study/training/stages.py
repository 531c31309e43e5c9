"""The pool as earlier heads saw it. Their files are soon pruned, but today's answers must score them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from annotator.store.files import keep_if_whole, remove, stored
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.models.loading import PoolDocuments, head_and_pool, pool_documents
from annotator.study.models.untrained import searched_rows
from annotator.study.records.judgments import UsableJudgments
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.errors import ServiceError
from trainer.evaluation.gain import Stage
from trainer.evaluation.precision import Space
from trainer.evaluation.progress import FEWEST_ANSWERS, LOOK_BACK
from trainer.heads.fitting import fit_head

GROWTH, STEP = 1.2, 10
"""A stage is kept when the judgments have grown by this factor, and by this many."""
OLDEST = 1 / 12
"""Of today's judgments. Earlier stages are dropped, but for the one that learned nothing."""
TOLERANCE = 0.05
"""A stage is dropped when this share of its judgments no longer counts, or of the pool is new to it."""


@dataclass
class _Shelf:
    folder: Path
    documents: PoolDocuments
    learned_ids: NDArray[np.int64]
    """Of all the judgments that may be learned from today."""

    def stage(self, last_id: int, vectors: NDArray) -> Stage:
        """It is placed by the judgments that count today, so no exclusion makes the curve double back."""
        judgments = int(self.learned_ids.searchsorted(last_id, "right"))
        return Stage(judgments, last_id, Space(vectors, searched_rows(self.documents)))

    def put(self, stage: Stage, trunk_id: int) -> Stage:
        vectors = stage.space.vectors
        tensors = {
            "ids": self.documents.ids,
            "vectors": (127 * vectors / abs(vectors).max()).round().astype("i1"),
        }
        name = f"{stage.last_id}-{stage.judgments}-{trunk_id}"
        with suppress(ServiceError), stored(self.folder / f"{name}.safetensors") as draft:
            save_file(tensors, draft)
        return stage

    def take(self, latest: Stage, trunk_id: int) -> list[Stage]:
        """Those that led up to `latest`, oldest first."""
        found: dict[int, Stage] = {}
        for path in sorted(self.folder.glob("[0-9]*.safetensors")):
            last_id, judgments, own_trunk_id = map(int, path.stem.split("-"))
            if last_id > latest.last_id or (own_trunk_id > trunk_id and judgments):
                continue
            if not keep_if_whole(path):
                continue
            tensors = load_file(path)
            places = tensors["ids"].searchsorted(self.documents.ids).clip(max=len(tensors["ids"]) - 1)
            is_known = tensors["ids"][places] == self.documents.ids
            stage = self.stage(last_id, tensors["vectors"][places] * is_known[:, None])
            is_outdated = abs(stage.judgments - judgments) > max(2, TOLERANCE * judgments)
            if is_outdated or is_known.mean() < 1 - TOLERANCE or 0 < judgments < OLDEST * latest.judgments:
                remove(path)
            else:
                found[stage.judgments] = stage
        return [found[judgments] for judgments in sorted(found)]


def stages_of(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, usable: UsableJudgments
) -> list[Stage]:
    """Oldest first, and ending with the version's own head. Those that are missing are fitted now."""
    record, (head, pool) = head_records(version)[aspect.id], head_and_pool(workspace, study, version, aspect)
    shelf = _Shelf(
        workspace.files(study).stages(record.inputs.wording_id),
        pool_documents(workspace, study, version.trunk),
        usable.ids[~usable.is_check],
    )
    latest = shelf.stage(record.inputs.last_judgment_id, head.embed(pool.views).numpy())
    stages = shelf.take(latest, version.trunk_id)
    last = max((stage.judgments for stage in stages), default=-STEP)
    if latest.judgments >= max(GROWTH * last, last + STEP) and latest.judgments == record.judgments:
        shelf.put(latest, version.trunk_id)
    stages = [stage for stage in stages if stage.judgments < latest.judgments]

    # Judgments that came in bulk, an exclusion and a restored backup all leave gaps.
    tuned_on = version.trunk.trained_on.get(str(aspect.id), 0)
    wanted = [int(latest.judgments * LOOK_BACK**power) for power in (1, 2)]
    for count in [*(count for count in wanted if count >= FEWEST_ANSWERS), 0] if latest.judgments else []:
        fair = pool if count >= tuned_on else pool.pretrained
        is_near = any(LOOK_BACK * count <= stage.judgments <= GROWTH * count for stage in stages)
        if not is_near and (count >= tuned_on or fair is not pool):
            vectors = fit_head(fair, usable.training[:count], seed=study.seed).embed(fair.views).numpy()
            last_id = int(shelf.learned_ids[count - 1]) if count else 0
            stages.append(shelf.put(shelf.stage(last_id, vectors), version.trunk_id))
    return [*sorted(stages, key=lambda stage: stage.judgments), latest]
