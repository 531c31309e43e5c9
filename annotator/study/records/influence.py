"""Which excluded annotators a version has learned from."""

from sqlalchemy import ColumnElement, Select, exists, or_, select
from sqlalchemy.orm import Session

from annotator.store.enums import Purpose
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Annotator, Aspect, Exclusion
from annotator.store.versions import TrunkRecord
from annotator.study.records.judgments import CONTROL_PURPOSES


def excluded_names(study_id: int) -> Select:
    return select(Annotator.name).join(Exclusion).filter_by(study_id=study_id).order_by(Annotator.name)


def excluded_in_trunk(session: Session, trunk: TrunkRecord) -> list[str]:
    """Those who answered before it was tuned, and were excluded only afterwards."""
    if not trunk.judgments:
        return []
    names = excluded_who_taught(session, trunk.study_id, Judgment.created_at < trunk.created_at)
    return [name for name in names if name not in trunk.left_out.get("annotators", [])]


def excluded_who_taught(session: Session, study_id: int, *either: ColumnElement[bool]) -> list[str]:
    """Those with a judgment that can be learned from, and that meets one of the conditions."""
    taught = exists().where(
        Judgment.annotator_id == Annotator.id,
        Judgment.aspect_id.in_(select(Aspect.id).filter_by(study_id=study_id)),
        Judgment.answer != "skip",
        Question.id == Judgment.question_id,
        Question.purpose.not_in([Purpose.CHECK, Purpose.TRIAL, *CONTROL_PURPOSES]),
        or_(*either),
    )
    return list(session.scalars(excluded_names(study_id).where(taught)))
