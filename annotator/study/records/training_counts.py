"""What heads learned from, with people's judgments counted apart from derived triplets."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.enums import DocumentRole, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Document
from annotator.study.records.judgments import current
from annotator.study.records.versions import HeadRecord


class Learned(NamedTuple):
    judgments: int
    derived: int


def learned_from(session: Session, records: Mapping[int, HeadRecord]) -> Learned:
    """Summed over the heads, which are given by aspect id."""
    removed = select(Document.id).filter_by(role=DocumentRole.REMOVED)
    usable = [side.not_in(removed) for side in (Question.anchor_id, Question.left_id, Question.right_id)]
    derived = 0
    for aspect_id, record in records.items():
        query = current(func.count()).where(
            Judgment.aspect_id == aspect_id,
            Judgment.source == Source.DERIVED,
            Judgment.id <= record.inputs.last_judgment_id,
            Judgment.annotator_id.not_in(record.inputs.excluded),
            *usable,
        )
        derived += min(record.judgments, session.scalar(query) or 0)
    return Learned(sum(record.judgments for record in records.values()) - derived, derived)
