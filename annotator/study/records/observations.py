"""Annotators' answers, each beside what is known of its question."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Select
from sqlalchemy.orm import Session

from annotator.store.enums import Purpose, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Study
from annotator.store.trust import Forecast
from annotator.study.records.gold import MIRRORED
from annotator.study.records.judgments import current
from annotator.study.records.screens import MOST_ASPECTS_ON_A_SCREEN, TIES
from trainer.evaluation.annotators import REMEMBERED, Control, Observation
from trainer.evaluation.progress import Agreement

LIVE_SOURCES = (Source.LABEL_STUDIO, Source.API, Source.SIMULATION)
"""A file may well have the nearer text on the left in every row, and its author cannot be asked more."""
GoldAnswers = Mapping[tuple[int, ...], str]


class Answered(NamedTuple):
    """A judgment and its question. The fields of a database row take far longer to read."""

    aspect_id: int
    anchor_id: int
    left_id: int
    right_id: int
    screen_id: int
    purpose: Purpose
    annotator_id: int
    answer: str
    seconds: float | None
    source: Source
    forecast: str | None


def answered_query() -> Select:
    """Of the judgments that stand, with the fields of `Answered`."""
    query = current(Judgment.aspect_id, Question.anchor_id, Question.left_id, Question.right_id)
    query = query.add_columns(Question.screen_id, Question.purpose, Judgment.annotator_id, Judgment.answer)
    query = query.add_columns(Judgment.seconds, Judgment.source, Forecast.side)
    return query.outerjoin(Forecast, Forecast.question_id == Question.id)


def latest_screens(session: Session, study: Study, annotator_id: int, gold: GoldAnswers) -> list[Observation]:
    """Oldest first, with one answer for each screen: that of its gold question, or else its first."""
    query = answered_query().where(
        Judgment.annotator_id == annotator_id,
        Question.aspect_id.in_([aspect.id for aspect in study.aspects]),
        Judgment.source.in_(LIVE_SOURCES),
        Judgment.answer != "skip",
    )
    query = query.order_by(Judgment.id.desc()).limit(
        REMEMBERED * min(len(study.aspects), MOST_ASPECTS_ON_A_SCREEN)
    )
    screens: dict[int, Observation] = {}
    for row in map(Answered._make, reversed(session.connection().execute(query).all())):
        seen = observation(row, gold)
        if row.screen_id not in screens or seen.control == Control.GOLD:
            screens[row.screen_id] = seen
    return list(screens.values())


def observation(row: Answered, gold: GoldAnswers) -> Observation:
    if row.purpose == Purpose.ATTENTION:
        twin = "left" if row.left_id == row.anchor_id else "right"
        return Observation(row.answer, row.seconds, Control.ATTENTION, twin)
    if row.purpose == Purpose.GOLD and (known := gold.get(row[:4])):
        return Observation(row.answer, row.seconds, Control.GOLD, known)
    return Observation(row.answer, row.seconds, forecast=row.forecast)


def with_other_people(rows: Sequence[Answered]) -> dict[int, Agreement]:
    """By annotator id, over each colleague who answered about the same three documents."""
    answers: dict[tuple[int, ...], dict[int, str]] = defaultdict(dict)
    for row in rows:
        if row.answer != "skip" and row.purpose != Purpose.ATTENTION:
            answer = MIRRORED.get(row.answer, row.answer) if row.left_id > row.right_id else row.answer
            triplet = row.aspect_id, row.anchor_id, *sorted([row.left_id, row.right_id])
            answers[triplet][row.annotator_id] = "tie" if answer in TIES else answer
    found: dict[int, Agreement] = defaultdict(Agreement)
    for by_annotator in (given for given in answers.values() if len(given) > 1):
        for annotator, answer in by_annotator.items():
            found[annotator] += Agreement([*by_annotator.values()].count(answer) - 1, len(by_annotator) - 1)
    return found
