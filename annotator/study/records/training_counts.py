"""What heads learned from, with people's judgments counted apart from derived and model-labelled ones."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.enums import DocumentRole, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Document, Study
from annotator.study.records.judgments import current
from annotator.study.records.versions import HeadRecord


class TrainingCount(NamedTuple):
    """Without skips and checks."""

    judgments: int
    derived: int
    model_labelled: int


class TrainingCounter:
    """It reads the ledger once, however many versions it is asked about."""

    def __init__(self, session: Session, study: Study) -> None:
        removed = select(Document.id).filter_by(study_id=study.id, role=DocumentRole.REMOVED)
        query = current(Judgment.aspect_id, Judgment.annotator_id, Judgment.id).where(
            Judgment.aspect_id.in_([aspect.id for aspect in study.aspects]),
            Judgment.source == Source.DERIVED,
            *(side.not_in(removed) for side in (Question.anchor_id, Question.left_id, Question.right_id)),
        )
        self._derived: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for aspect_id, annotator_id, judgment_id in session.execute(query.order_by(Judgment.id)):
            self._derived[aspect_id][annotator_id].append(judgment_id)

    def count(self, records: Mapping[int, HeadRecord]) -> TrainingCount:
        """Summed over the heads, which are given by aspect id."""
        derived = 0
        for aspect_id, record in records.items():
            seen = sum(
                bisect_right(ids, record.inputs.last_judgment_id)
                for annotator_id, ids in self._derived[aspect_id].items()
                if annotator_id not in record.inputs.excluded
            )
            derived += min(record.judgments, seen)
        return TrainingCount(
            sum(record.judgments for record in records.values()) - derived,
            derived,
            sum(record.model_answers for record in records.values()),
        )
