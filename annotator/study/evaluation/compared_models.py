"""The models that an evaluation compares, each as vectors for an evaluation set's documents."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

from numpy.typing import NDArray
from sqlalchemy import select

from annotator.store.studies import Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.evaluation.evaluation_sets import EvaluationSet
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of
from annotator.workspace import Workspace
from trainer.baselines import check_baseline, fit_baseline
from trainer.encoders import DEFAULT_ENCODER
from trainer.errors import ConflictError
from trainer.heads.fitting import fit_head
from trainer.heads.pool import Pool


@dataclass(frozen=True)
class ComparedModel:
    name: str
    vectors: Callable[[int | None], dict[str, NDArray]]
    """Unit vectors by aspect name, learned without one fold of the triplets, or from all of them."""
    learning: Literal["none", "repeatable", "fixed"]
    """Whether it learns from triplets, and if so whether it can do that again without a fold."""


def live_model(
    workspace: Workspace, study: Study, version: Version, evaluation_set: EvaluationSet
) -> ComparedModel:
    features = cached_features(
        workspace, study, version.trunk, [document.text for document in evaluation_set.documents]
    )
    heads = {aspect: head_of(workspace, study, version, aspect) for aspect in evaluation_set.judgments}
    pools = {aspect: Pool.through(head.projection, [features]) for aspect, head in heads.items()}

    def vectors(fold: int | None) -> dict[str, NDArray]:
        fitted = (
            heads
            if fold is None
            else {a: fit_head(pools[a], evaluation_set.training(a, fold)) for a in heads}
        )
        return {aspect.name: head.embed(pools[aspect].views).numpy() for aspect, head in fitted.items()}

    # A deep trunk has seen every judgment, so no fold is new to it. A head of format 1 cannot be refitted.
    is_fixed = version.trunk.judgments or not all(head.state for head in heads.values())
    return ComparedModel(f"version {version.number}", vectors, "fixed" if is_fixed else "repeatable")


def untrained_backbone(workspace: Workspace, study: Study, evaluation_set: EvaluationSet) -> ComparedModel:
    @cache
    def whole_texts() -> NDArray:
        texts = [document.text for document in evaluation_set.documents]
        # A deep retrain leaves the backbone's own vectors as they are, so any trunk of this kind has them.
        query = select(TrunkRecord).join(Version).where(TrunkRecord.study_id == study.id)
        with workspace.read() as session:
            record = session.scalar(
                query.where(TrunkRecord.encoder == DEFAULT_ENCODER).order_by(Version.id.desc())
            )
        if record:
            return cached_features(workspace, study, record, texts).blocks["whole"].float().numpy()
        from trainer.encoders.pretrained import pretrained_trunk

        trunk = pretrained_trunk(study.backbone, texts)
        with trunk.accelerated():
            return trunk.features(texts).blocks["whole"].numpy()

    return ComparedModel(
        "untrained backbone",
        lambda _: {aspect.name: whole_texts() for aspect in evaluation_set.judgments},
        "none",
    )


def baseline(workspace: Workspace, study: Study, name: str, evaluation_set: EvaluationSet) -> ComparedModel:
    def vectors(fold: int | None) -> dict[str, NDArray]:
        # With too few documents or answers for it, a baseline has no vectors and so no score.
        with suppress(ConflictError):
            embed = fit_baseline(name, evaluation_set.training_data(workspace, study, fold))
            return embed([document.text for document in evaluation_set.documents])
        return {}

    return ComparedModel(name, vectors, "repeatable" if check_baseline(name).learns_from_triplets else "none")
