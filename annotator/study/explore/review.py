"""Judgments for an admin to read, beside what the live model would have answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Row, select

from annotator.store.enums import Purpose, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Annotator, Aspect, Document, Exclusion, Study
from annotator.study.models.leads import leads_of
from annotator.study.records.documents import documents_by_id
from annotator.study.records.judgments import CONTROL_PURPOSES, current
from annotator.study.records.versions import live_version
from annotator.workspace import Workspace

SEARCHED_JUDGMENTS = 10_000
"""Disagreements are looked for among this many of the latest."""
DIRECTIONS = {"left": 1, "right": -1}


@dataclass(frozen=True)
class Reviewed:
    question: str
    purpose: Purpose
    aspect: str
    annotator: str
    answer: str
    seconds: float | None
    time: datetime
    documents: list[Document]
    """The anchor, the left and the right one."""
    lead: float | None
    """The model's cosine of the anchor to the left, less that to the right; None if it cannot say."""

    @property
    def model_answer(self) -> str | None:
        return None if self.lead is None else "left" if self.lead > 0 else "right"


def latest_judgments(
    workspace: Workspace, study: Study, annotator: str | None, start: int, count: int
) -> list[Reviewed]:
    rows = _rows(workspace, study.aspects, annotator, start, count)
    return _reviewed(workspace, study, rows, _leads(workspace, study, rows))


def disagreements(
    workspace: Workspace,
    study: Study,
    aspects: Sequence[Aspect],
    annotator: str | None,
    start: int,
    count: int,
) -> list[Reviewed]:
    """Judgments that picked the side which the model puts further away, by the widest margin first.

    They are one annotator's, or else those of all who are not excluded.
    """
    rows = _rows(workspace, aspects, annotator, 0, SEARCHED_JUDGMENTS)
    leads = _leads(workspace, study, rows)
    against = [row for row in rows if leads.get(row.id, 0) * DIRECTIONS.get(row.answer, 0) < 0]
    against.sort(key=lambda row: -abs(leads[row.id]))
    return _reviewed(workspace, study, against[start : start + count], leads)


def _rows(
    workspace: Workspace, aspects: Sequence[Aspect], annotator: str | None, start: int, count: int
) -> Sequence[Row]:
    query = (
        current(Judgment.id, Judgment.aspect_id, Judgment.answer, Judgment.seconds, Judgment.created_at)
        .add_columns(Annotator.name, Question.anchor_id, Question.left_id, Question.right_id)
        .add_columns(Question.key, Question.purpose)
        .join(Annotator, Annotator.id == Judgment.annotator_id)
        .where(Judgment.aspect_id.in_([aspect.id for aspect in aspects]), Judgment.source != Source.DERIVED)
    )
    if annotator is not None:
        query = query.where(Annotator.name == annotator.replace("\0", ""))
    else:
        excluded = select(Exclusion.annotator_id).filter_by(study_id=aspects[0].study_id)
        query = query.where(Annotator.id.not_in(excluded), Question.purpose.not_in(CONTROL_PURPOSES))
    with workspace.read() as session:
        return session.execute(query.order_by(Judgment.id.desc()).offset(start).limit(count)).all()


def _sides(row: Row) -> tuple[int, int, int]:
    return row.anchor_id, row.left_id, row.right_id


def _leads(workspace: Workspace, study: Study, rows: Sequence[Row]) -> dict[int, float]:
    """By judgment id, for those whose aspect and documents the live version knows."""
    with workspace.read() as session:
        version = live_version(session, study)
    return leads_of(workspace, study, version, rows) if version else {}


def _reviewed(
    workspace: Workspace, study: Study, rows: Sequence[Row], leads: dict[int, float]
) -> list[Reviewed]:
    names = {aspect.id: aspect.name for aspect in study.aspects}
    with workspace.read() as session:
        documents = documents_by_id(session, (side for row in rows for side in _sides(row)))
    return [
        Reviewed(
            row.key,
            row.purpose,
            names[row.aspect_id],
            row.name,
            row.answer,
            row.seconds,
            row.created_at,
            [documents[side] for side in _sides(row)],
            leads.get(row.id),
        )
        for row in rows
    ]
