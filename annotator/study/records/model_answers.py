"""A language model's answers in the ledger, and how they compare with people's.

Only those to an aspect's present wording count, so rewording it lets the model answer again.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from annotator.store.enums import Purpose, Source
from annotator.store.language_models import ModelReply
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.studies import Aspect, Exclusion
from annotator.study.records.gold import MIRRORED
from annotator.study.records.judgments import ANSWER_CODES, CONTROL_PURPOSES, IS_FORCED, IS_PAIR, current
from annotator.study.records.screens import TIES
from trainer.supervision.model_trust import Comparisons, Trust, trust_in, with_model_answers
from trainer.triplets import Answer, Triplets

MOST_COMPARED = 1000
"""People's latest answers."""
Triple = tuple[int, int, int]
"""The ids of an anchor and its sides, the lower first."""


class Said(NamedTuple):
    question_id: int
    anchor_id: int
    left_id: int
    right_id: int
    answer: str
    annotator_id: int
    purpose: Purpose
    is_forced: bool = False

    @property
    def triple(self) -> Triple:
        return triple_of(self.anchor_id, self.left_id, self.right_id)

    def as_shown_in(self, other: "Said") -> str:
        """The answer, had the sides been the other's way round."""
        return self.answer if self.left_id == other.left_id else MIRRORED.get(self.answer, self.answer)


@dataclass(frozen=True)
class Compared:
    """One aspect's questions that a person and a language model have both answered."""

    people: list[Said]
    """All their latest answers, latest first."""
    pairs: list[tuple[Said, Said]]
    """A person's answer and a model's."""

    @cached_property
    def among_people(self) -> Comparisons:
        latest: dict[Triple, dict[int, Said]] = defaultdict(dict)
        for said in self.people:
            latest[said.triple].setdefault(said.annotator_id, said)
        return codes([pair for by in latest.values() for pair in combinations(by.values(), 2)])

    def with_model(self, annotator_id: int, reviews: bool = False) -> list[tuple[Said, Said]]:
        """Reviews were picked for being doubtful, so they are kept apart."""
        return [
            (person, model)
            for person, model in self.pairs
            if model.annotator_id == annotator_id and (person.purpose == Purpose.REVIEW) == reviews
        ]

    def trust(self, annotator_id: int) -> Trust:
        return trust_in(codes(self.with_model(annotator_id)), self.among_people)

    @property
    def mistakes(self) -> list[tuple[Said, Said]]:
        return [
            pair
            for pair, (one, other) in zip(self.pairs, codes(self.pairs), strict=True)
            if not one.agrees_with(other)
        ]


class CountedAnswers(NamedTuple):
    """Those that are learned from, oldest first."""

    triplets: Triplets
    is_unsure: NDArray[np.bool_]


def triple_of(anchor: int, left: int, right: int) -> Triple:
    return (anchor, left, right) if left < right else (anchor, right, left)


def codes(pairs: list[tuple[Said, Said]]) -> Comparisons:
    return [(Answer[one.answer.upper()], Answer[other.as_shown_in(one).upper()]) for one, other in pairs]


def model_query(aspect: Aspect, *columns: object) -> Select:
    """Select from the models' judgments, questions and replies. A model never edits an answer."""
    query = select(*columns).select_from(ModelReply).join(Question)  # type: ignore[call-overload]
    return query.join(Judgment, Judgment.question_id == Question.id).where(
        ModelReply.aspect_id == aspect.id,
        Question.wording_id == aspect.wording.id,
        Judgment.source == Source.MODEL,
    )


_SIDES = (Question.anchor_id, Question.left_id, Question.right_id)
_SAID = (Question.id, *_SIDES, Judgment.answer, Judgment.annotator_id, Question.purpose)


def compared_answers(session: Session, aspect: Aspect) -> Compared:
    """Without checks, which must not decide a weight, and without pairs, skips and excluded people."""
    query = (
        current(*_SAID, IS_FORCED)
        .join(Screen, Screen.id == Question.screen_id)
        .where(Judgment.aspect_id == aspect.id, Judgment.answer != "skip", ~IS_PAIR)
        .where(Judgment.source != Source.DERIVED, Judgment.annotator_id.not_in(_excluded(aspect)))
        .where(Question.purpose.not_in([Purpose.CHECK, *CONTROL_PURPOSES]))
    )
    rows = session.connection().execute(query.order_by(Judgment.id.desc()).limit(MOST_COMPARED)).all()
    people = [Said(*row) for row in rows]
    by_triple = {said.triple: said for said in reversed(people)}
    query = model_query(aspect, *_SAID).where(
        Judgment.answer != "skip", Question.anchor_id.in_({said.anchor_id for said in people})
    )
    pairs = []
    for model in (Said(*row) for row in session.connection().execute(query.order_by(Judgment.id.desc()))):
        # Someone who had to pick a side may have thought it a tie too.
        if (person := by_triple.get(model.triple)) and not (person.is_forced and model.answer in TIES):
            pairs.append((person, model))
    return Compared(people, pairs)


def model_weights(session: Session, aspect: Aspect) -> dict[int, float]:
    """By annotator id, for the models whose answers count."""
    if not session.scalar(select(ModelReply.question_id).filter_by(aspect_id=aspect.id).limit(1)):
        return {}
    compared = compared_answers(session, aspect)
    models = {model.annotator_id for _, model in compared.pairs} - set(session.scalars(_excluded(aspect)))
    return {model: weight for model in models if (weight := compared.trust(model).weight)}


def first_taught(session: Session, aspect: Aspect, rows: Mapping[int, int]) -> dict[int, int]:
    """By the index in `rows`, the id of the first of a model's counted answers about each document."""
    query = model_query(aspect, Judgment.id, *_SIDES).where(
        Judgment.annotator_id.in_(model_weights(session, aspect)), Question.purpose != Purpose.TRIAL
    )
    found = session.connection().execute(query.order_by(Judgment.id.desc()))
    return {rows[key]: judgment for judgment, *keys in found for key in keys if key in rows}


def counted_answers(session: Session, aspect: Aspect, rows: Mapping[int, int]) -> CountedAnswers:
    """`rows` gives each usable document id its index. Each answer has the weight of its model's trust."""
    found: list[tuple] = []
    if weights := model_weights(session, aspect):
        query = model_query(aspect, *_SIDES, Judgment.answer, Judgment.annotator_id)
        query = query.add_columns(Question.purpose == Purpose.BULK_TARGETED, ModelReply.is_sure).where(
            Judgment.annotator_id.in_(weights), Judgment.answer != "skip", Question.purpose != Purpose.TRIAL
        )
        found = [
            (rows[anchor], rows[left], rows[right], ANSWER_CODES[answer], by, weights[by], *rest)
            for anchor, left, right, answer, by, *rest in session.connection()
            .execute(query.order_by(ModelReply.question_id))
            .all()
            if anchor in rows and left in rows and right in rows
        ]
    table = np.array(found, float).reshape(-1, 8)
    answers, annotators, weight, is_targeted, is_sure = table[:, 3:].T
    triplets = Triplets.of(table[:, :3], answers, annotators, targeted=is_targeted, weights=weight)
    return CountedAnswers(triplets, is_sure == 0)


def learned_triplets(session: Session, aspect: Aspect, rows: Mapping[int, int], people: Triplets) -> Triplets:
    """What a head learns from: people's answers, and then a language model's as far as they count."""
    return with_model_answers(people, counted_answers(session, aspect, rows).triplets)


def _excluded(aspect: Aspect) -> Select:
    return select(Exclusion.annotator_id).filter_by(study_id=aspect.study_id)
