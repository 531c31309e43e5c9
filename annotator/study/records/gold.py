"""Gold questions: judged ones whose answer an admin vouches for, with a reason."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from annotator.store.enums import DocumentRole
from annotator.store.ledger import Question
from annotator.store.studies import Aspect, Document, Study
from annotator.store.trust import Gold
from annotator.study.records.documents import CORPUS_ROLES, documents_by_id
from annotator.workspace import Workspace
from trainer.errors import InputError, NotFoundError

GOLD_ANSWERS = ("left", "both", "neither", "right")
PRACTICE_QUESTIONS = 3
"""Each aspect's first ones are shown to newcomers, with their answers."""
LONGEST_REASON = 1000
MIRRORED = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class GoldQuestion:
    id: int
    key: str
    aspect: Aspect
    documents: list[Document]
    """The anchor, the left and the right one."""
    answer: str
    reason: str
    is_practice: bool

    @property
    def document_ids(self) -> tuple[int, ...]:
        return tuple(document.id for document in self.documents)


def mark_gold(workspace: Workspace, study: Study, key: str, answer: str, reason: str) -> None:
    """Marking a question again replaces its answer and its reason."""
    if answer not in GOLD_ANSWERS:
        raise InputError(f"A gold question's answer is one of {', '.join(GOLD_ANSWERS)}.")
    if not 0 < len(reason.strip()) <= LONGEST_REASON or "\0" in reason:
        raise InputError(f"Give a reason of up to {LONGEST_REASON:,} characters. Newcomers learn from it.")
    with workspace.write(study) as session:
        question = _question(session, study, key)
        sides = {question.anchor_id, question.left_id, question.right_id}
        if sum(document.role in CORPUS_ROLES for document in documents_by_id(session, sides).values()) < 3:
            raise InputError("A gold question needs three different documents that are still in the study.")
        gold = session.scalar(select(Gold).filter_by(question_id=question.id))
        gold = gold or Gold(aspect_id=question.aspect_id, question_id=question.id)
        gold.answer, gold.reason = answer, reason.strip()
        session.add(gold)


def unmark_gold(workspace: Workspace, study: Study, key: str) -> None:
    with workspace.write(study) as session:
        session.execute(delete(Gold).filter_by(question_id=_question(session, study, key).id))


def gold_questions(session: Session, study: Study) -> list[GoldQuestion]:
    """Oldest first, without those that have lost a document."""
    aspects = {aspect.id: aspect for aspect in study.aspects}
    query = select(Gold, Question.key, Question.anchor_id, Question.left_id, Question.right_id).join(Question)
    rows = session.execute(query.where(Gold.aspect_id.in_(aspects)).order_by(Gold.id)).all()
    documents = documents_by_id(session, (side for row in rows for side in row[2:]))
    found, counts = [], Counter[int]()
    for gold, key, *sides in rows:
        shown = [documents[side] for side in sides]
        if all(document.role != DocumentRole.REMOVED for document in shown):
            counts[gold.aspect_id] += 1
            is_practice = counts[gold.aspect_id] <= PRACTICE_QUESTIONS
            aspect = aspects[gold.aspect_id]
            found.append(GoldQuestion(gold.id, key, aspect, shown, gold.answer, gold.reason, is_practice))
    return found


def gold_answers(session: Session, study: Study) -> dict[tuple[int, ...], str]:
    """By the ids of the aspect, the anchor, the left and the right document, with the sides either way."""
    answers: dict[tuple[int, ...], str] = {}
    for gold in gold_questions(session, study):
        anchor, left, right = gold.document_ids
        answers[gold.aspect.id, anchor, left, right] = gold.answer
        answers[gold.aspect.id, anchor, right, left] = MIRRORED.get(gold.answer, gold.answer)
    return answers


def _question(session: Session, study: Study, key: str) -> Question:
    query = select(Question).filter_by(key=key.replace("\0", "")).join(Aspect).filter_by(study_id=study.id)
    if not (question := session.scalar(query)):
        raise NotFoundError(f"The study {study.name!r} has no question {key[:40]!r}.")
    return question
