"""Reading the ledger: every annotator's current answers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from annotator.store.enums import Layout, Purpose, Source
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.studies import Aspect, Exclusion
from trainer.triplets import Answer, Triplets

ANSWER_CODES = {answer.name.lower(): answer.value for answer in Answer}
CONTROL_PURPOSES = (Purpose.GOLD, Purpose.ATTENTION)
"""Their answers say something of the annotator, and nothing new of the documents."""
LEARNING_PURPOSES = (Purpose.CHOSEN, Purpose.TARGETED, Purpose.RANDOM)
"""Those of the questions that a study asks in order to learn."""
TARGETED_PURPOSES = (Purpose.TARGETED, Purpose.CORRECTION, Purpose.MERGE, Purpose.REVIEW)
"""They were picked for being what the model could not predict."""
MODEL_PURPOSES = (Purpose.TRIAL, Purpose.BULK, Purpose.BULK_TARGETED)
"""Those of the questions that only a language model is asked."""
IS_FORCED = (Screen.layout == Layout.BEST_WORST) | (Question.purpose == Purpose.FORCED)
IS_PAIR = Question.left_id == Question.right_id
"""See `pairs.py`."""
_later = aliased(Judgment)


def current(*columns: object, model_labelled: bool = False) -> Select:
    """Select from the judgments that stand, neither edited since nor deleted, joined to their questions.

    A language model's are left out unless they are asked for, so that nothing takes them for people's.
    """
    superseded = exists().where(
        _later.question_id == Judgment.question_id,
        _later.annotator_id == Judgment.annotator_id,
        _later.revision > Judgment.revision,
    )
    query = select(*columns).select_from(Judgment).join(Question, Question.id == Judgment.question_id)  # type: ignore[call-overload]
    query = query.where(Judgment.answer.is_not(None), ~superseded)
    return query if model_labelled else query.where(Judgment.source != Source.MODEL)


def last_judgment_id(session: Session, aspect: Aspect) -> int:
    return session.scalar(select(func.max(Judgment.id)).filter_by(aspect_id=aspect.id)) or 0


def only_a_model_answered(session: Session, aspect: Aspect, after: int) -> bool:
    """Since the judgment with that id."""
    later = select(Judgment.id).filter_by(aspect_id=aspect.id).where(Judgment.id > after)
    return not session.scalar(later.where(Judgment.source != Source.MODEL).limit(1))


@dataclass(frozen=True)
class UsableJudgments:
    """An aspect's judgments, oldest first, without skips, control questions and excluded annotators."""

    triplets: Triplets
    ids: NDArray[np.int64]
    is_check: NDArray[np.bool_]
    is_derived: NDArray[np.bool_]

    @property
    def training(self) -> Triplets:
        """Checks are never learned from."""
        return self.triplets[~self.is_check]

    @property
    def checks(self) -> Triplets:
        return self.triplets[self.is_check]


def usable_judgments(session: Session, aspect: Aspect, rows: Mapping[int, int]) -> UsableJudgments:
    """`rows` gives each usable document id its index. Judgments about other documents are left out."""
    excluded = select(Exclusion.annotator_id).filter_by(study_id=aspect.study_id)
    query = (
        current(
            Question.anchor_id, Question.left_id, Question.right_id, Judgment.answer, Judgment.annotator_id
        )
        .add_columns(IS_FORCED)
        .add_columns(Judgment.id, Question.purpose == Purpose.CHECK)
        .add_columns(Judgment.source == Source.DERIVED, Question.purpose.in_(TARGETED_PURPOSES))
        .join(Screen, Screen.id == Question.screen_id)
        .where(
            Judgment.aspect_id == aspect.id, Judgment.answer != "skip", Judgment.annotator_id.not_in(excluded)
        )
        .where(Question.purpose.not_in(CONTROL_PURPOSES))
        .order_by(Judgment.id)
    )
    table = np.array(
        [
            (rows[anchor], rows[left], rows[right], ANSWER_CODES[answer], *rest)
            for anchor, left, right, answer, *rest in session.connection().execute(query).all()
            if anchor in rows and left in rows and right in rows
        ],
        np.int64,
    ).reshape(-1, 10)
    answers, annotators, is_forced, ids, is_check, is_derived, is_targeted = table[:, 3:].T
    triplets = Triplets.of(table[:, :3], answers, annotators, is_forced | is_derived, is_targeted)
    return UsableJudgments(triplets, ids, is_check.astype(bool), is_derived.astype(bool))
