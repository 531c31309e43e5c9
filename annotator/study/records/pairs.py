"""Judgments that two documents are alike, or are not.

The ledger holds one as a question whose left and right are the same document, answered both or neither.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from annotator.store.enums import Purpose, ScreenKind, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Annotator, Aspect, Exclusion, Study
from annotator.study.records.documents import join_pool
from annotator.study.records.judgments import IS_PAIR, current
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import Draft, Stream, write_screens

Pair = tuple[int, int]
"""The ids of an anchor and of another document."""
PAIR_ANSWERS = {True: "both", False: "neither"}


def record_pairs(
    session: Session,
    study: Study,
    aspect: Aspect,
    verdicts: Mapping[Pair, bool],
    annotator: str,
    purpose: Purpose,
) -> None:
    """An admin's word on whether each pair is alike."""
    known = select(Question).filter_by(aspect_id=aspect.id, purpose=purpose)
    known = known.where(Question.anchor_id.in_({anchor for anchor, _ in verdicts}))
    asked = {(question.anchor_id, question.left_id): question for question in session.scalars(known)}
    new = [pair for pair in verdicts if pair not in asked]
    drafts = [Draft((anchor, other, other), purpose) for anchor, other in new]
    screens = write_screens(session, study, Stream(ScreenKind.TRIPLET, (aspect,)), drafts)
    asked |= {pair: screen.questions[0] for pair, screen in zip(new, screens, strict=True)}
    join_pool(session, study, {document for pair in new for document in pair})
    replies = [Reply(asked[p], annotator, PAIR_ANSWERS[alike]) for p, alike in verdicts.items()]
    record(session, replies, Source.ADMIN)


def verdicts_about(session: Session, aspect: Aspect, documents: Collection[int]) -> dict[int, bool]:
    """By id, whether other documents are like any of these. The latest word counts."""
    excluded = select(Exclusion.annotator_id).filter_by(study_id=aspect.study_id)
    query = current(Question.anchor_id, Question.left_id, Judgment.answer).where(
        Question.aspect_id == aspect.id,
        IS_PAIR,
        Question.anchor_id.in_(documents) | Question.left_id.in_(documents),
        Question.purpose != Purpose.MERGE,
        Judgment.answer.in_(["both", "neither"]),
        Judgment.annotator_id.not_in(excluded),
    )
    return {
        other if anchor in documents else anchor: answer == "both"
        for anchor, other, answer in session.execute(query.order_by(Judgment.id))
    }


def withdraw_pairs(session: Session, aspect: Aspect, by: str, *conditions: ColumnElement[bool]) -> None:
    """Whoever gave the pairs that meet these conditions on their questions, they no longer count."""
    query = current(Question, Annotator.name).join(Annotator, Annotator.id == Judgment.annotator_id)
    found = session.execute(query.where(Question.aspect_id == aspect.id, IS_PAIR, *conditions))
    replies = [Reply(question, name, None, changed_by=None if name == by else by) for question, name in found]
    record(session, replies, Source.ADMIN)
