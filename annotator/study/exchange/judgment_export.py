"""Current judgments, for other programs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Select, case, select
from sqlalchemy.orm import aliased

from annotator.corpus import write_rows
from annotator.store.enums import DocumentRole, Purpose, Source
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.studies import Annotator, Aspect, Document, Exclusion, Study, Wording
from annotator.study.exchange.judgment_import import READ
from annotator.study.records.judgments import CONTROL_PURPOSES, IS_PAIR, current
from annotator.study.records.model_answers import model_weights
from annotator.workspace import Workspace

WRITTEN = (*READ, "source", "purpose", "time", "seconds", "version", "description", "query")
_anchor, _left, _right = _sides = [aliased(Document) for _ in range(3)]


def judgment_rows(
    workspace: Workspace,
    study: Study,
    derived: bool = False,
    start: int = 0,
    count: int | None = None,
    model_labelled: bool = False,
) -> Iterator[dict[str, Any]]:
    """Oldest first, in a form that an import reads into any study with these documents."""
    query = _with_documents(
        *(Question.key, Aspect.name, _anchor.key, _left.key, _right.key, Judgment.answer, Annotator.name),
        *(Judgment.source, Question.purpose, Judgment.created_at, Judgment.seconds),
        *(Screen.proposed_by, Wording.description),
        case((IS_PAIR & (_anchor.role == DocumentRole.SUMMARY), _anchor.text), else_=""),
        derived=derived,
        model_labelled=model_labelled,
    )
    query = query.join(Aspect, Aspect.id == Question.aspect_id).join(
        Wording, Wording.id == Question.wording_id
    )
    query = query.join(Annotator, Annotator.id == Judgment.annotator_id).join(
        Screen, Screen.id == Question.screen_id
    )
    with workspace.read() as session:
        for found in session.execute(query.where(Aspect.study_id == study.id).offset(start).limit(count)):
            yield dict(zip(WRITTEN, found, strict=True)) | {"time": found.created_at.isoformat()}


def export_judgments(
    workspace: Workspace, study: Study, path: Path, derived: bool = False, model_labelled: bool = False
) -> int:
    return write_rows(path, WRITTEN, judgment_rows(workspace, study, derived, model_labelled=model_labelled))


def export_triplets(
    workspace: Workspace, aspect: Aspect, path: Path, derived: bool = False, model_labelled: bool = False
) -> int:
    """Texts, for a triplet loss: no ties, skips, excluded annotators or removed documents.

    With `model_labelled`, a column gives each row's source. Only the model's answers that count are added.
    """
    with workspace.read() as session:
        counted = list(model_weights(session, aspect)) if model_labelled else []
    texts = _anchor.text, _left.text, _right.text
    query = _with_documents(
        Judgment.answer, Judgment.source, *texts, derived=derived, model_labelled=model_labelled
    ).where(
        (Judgment.source != Source.MODEL)
        | (
            Judgment.annotator_id.in_(counted)
            & (Question.wording_id == aspect.wording.id)
            & (Question.purpose != Purpose.TRIAL)
        ),
        Judgment.aspect_id == aspect.id,
        Judgment.answer.in_(["left", "right"]),
        Judgment.annotator_id.not_in(select(Exclusion.annotator_id).filter_by(study_id=aspect.study_id)),
        *(side.role != DocumentRole.REMOVED for side in _sides),
    )
    columns = ["anchor", "positive", "negative", *["source"] * model_labelled]
    with workspace.read() as session:
        rows = (
            dict(zip(columns, (anchor, *sides[:: 1 if answer == "left" else -1], source), strict=False))
            for answer, source, anchor, *sides in session.execute(query.execution_options(yield_per=500))
        )
        return write_rows(path, columns, rows)


def _with_documents(*columns: object, derived: bool, model_labelled: bool) -> Select:
    query = (
        current(*columns, model_labelled=model_labelled)
        .where(Question.purpose.not_in(CONTROL_PURPOSES))
        .order_by(Judgment.id)
    )
    for side, column in zip(_sides, (Question.anchor_id, Question.left_id, Question.right_id), strict=True):
        query = query.join(side, side.id == column)
    return query if derived else query.where(Judgment.source != Source.DERIVED)
