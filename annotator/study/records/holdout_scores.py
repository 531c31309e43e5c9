"""How the versions fared on an aspect's test set."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.curation import Holdout, HoldoutItem, HoldoutScore
from annotator.store.enums import HoldoutKind
from annotator.store.studies import Aspect
from annotator.store.versions import Version
from annotator.study.records.versions import head_records
from trainer.evaluation.progress import Estimate

UNTRAINED = ""
MEASURES = {
    **dict.fromkeys([HoldoutKind.COLUMN, HoldoutKind.LABELS], "Ten nearest neighbours with the same label"),
    HoldoutKind.PAIRS: "Alike pairs that score above unlike ones (AUC)",
    HoldoutKind.TRIPLETS: "Triplets in the right order",
}


@dataclass(frozen=True)
class HoldoutResult:
    name: str
    items: int
    measure: str
    untrained: Estimate | None
    versions: dict[int, Estimate]
    """By number, for the kept versions that have been scored."""

    def about(self, version: int | None) -> str:
        """In words. While that version waits for its score, it gives the latest before it."""
        if not (scored := max((number for number in self.versions if number <= (version or 0)), default=0)):
            return f"Version {version} has not been scored on it yet."
        against = f", against {self.untrained} untrained" if self.untrained else ""
        return f"{self.measure}: {self.versions[scored]} with version {scored}{against}."


def holdout_of(session: Session, aspect: Aspect) -> Holdout | None:
    return session.scalar(select(Holdout).filter_by(aspect_id=aspect.id))


def scores_by_head(session: Session, aspect: Aspect) -> dict[str, Estimate]:
    scores = session.scalars(select(HoldoutScore).filter_by(aspect_id=aspect.id))
    return {score.head: Estimate(score.value, score.low, score.high) for score in scores}


def holdout_result(session: Session, aspect: Aspect) -> HoldoutResult | None:
    if not (holdout := holdout_of(session, aspect)):
        return None
    scores, versions = scores_by_head(session, aspect), {}
    for version in session.scalars(select(Version).filter_by(study_id=aspect.study_id)):
        if (record := head_records(version).get(aspect.id)) and record.file in scores:
            versions[version.number] = scores[record.file]
    items = session.scalar(select(func.count()).where(HoldoutItem.aspect_id == aspect.id)) or 0
    return HoldoutResult(holdout.name, items, MEASURES[holdout.kind], scores.get(UNTRAINED), versions)
