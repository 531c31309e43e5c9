"""What a language model has yet to answer in an aspect, and the examples that it is shown."""

from dataclasses import dataclass
from random import Random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.enums import DocumentRole, ModelState, Purpose
from annotator.store.language_models import LanguageModel, ModelReply
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.language_model.connection import annotator_name
from annotator.study.language_model.prompts import Example
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.documents import count_documents, documents_by_id
from annotator.study.records.gold import GOLD_ANSWERS, gold_questions
from annotator.study.records.model_answers import Compared, Triple, compared_answers, model_query, triple_of
from trainer.hyperparameters import FEWEST_COMPARED
from trainer.supervision.model_trust import Trust

TRIAL_QUESTIONS, FOLLOWED_QUESTIONS = 100, 300
"""Of people's latest questions in an aspect: those of a trial, and those that it keeps up with afterwards."""
BULK_PER_PERSON, BULK_PER_DOCUMENT = 60, 10
"""It gets no further ahead of people's answers than the first, so that they can steer it."""


@dataclass(frozen=True)
class Agenda:
    annotator_id: int
    compared: Compared
    trust: Trust
    trials: list[Triple]
    """People's questions that it has yet to answer."""
    answered: int
    """Of the bulk."""
    room: int
    """How many more of those it may answer now."""
    waiting_for: str
    """Why there is no room, in plain words."""


def agenda_of(session: Session, study: Study, aspect: Aspect, model: LanguageModel) -> Agenda:
    own = session.scalars(select(Annotator.id).filter_by(name=annotator_name(model))).one()
    compared = compared_answers(session, aspect)
    trust, is_bulk = compared.trust(own), Question.purpose != Purpose.TRIAL
    answered = session.scalars(
        model_query(aspect, func.count()).where(Judgment.annotator_id == own, is_bulk)
    ).one()
    if study.archived or aspect.paused:
        return Agenda(own, compared, trust, [], answered, 0, "The aspect is not asking questions now.")
    if own in excluded_annotators(session, study):
        return Agenda(own, compared, trust, [], answered, 0, "It is excluded, so none of its answers count.")
    trials = _trials(session, aspect, model, own, compared)
    most_by_people = BULK_PER_PERSON * len(compared.people)
    most = min(most_by_people, BULK_PER_DOCUMENT * count_documents(session, study, [DocumentRole.POOL]))
    waiting_for = ""
    if not trust.is_measured:
        waiting_for = f"It gets new questions once it has been compared with people on {FEWEST_COMPARED}."
    elif not trust.weight:
        waiting_for = "It disagrees with people too often. It gets no new questions, and no answer counts."
    elif study.pinned or not study.live_version:
        waiting_for = "The study is not learning now."
    elif answered >= most:
        is_ahead = most == most_by_people
        waiting_for = (
            "It waits for more answers from people."
            if is_ahead
            else "It has answered enough for these documents."
        )
    return Agenda(own, compared, trust, trials, answered, 0 if waiting_for else most - answered, waiting_for)


def asked_triples(
    session: Session, aspect: Aspect, model: LanguageModel, annotator_id: int, anchors: set[int]
) -> set[Triple]:
    """One whose reply could not be used is asked again after an admin has changed or started the model."""
    query = model_query(aspect, Question.anchor_id, Question.left_id, Question.right_id).where(
        Judgment.annotator_id == annotator_id,
        Question.anchor_id.in_(anchors),
        (ModelReply.problem == "") | (Judgment.created_at >= model.changed_at),
    )
    return {triple_of(*row) for row in session.connection().execute(query)}


def examples_for(session: Session, study: Study, aspect: Aspect, compared: Compared) -> list[Example]:
    """One for each answer: a gold question, or else the oldest on which no two people differ.

    They seldom change, so that a server can cache the start of the prompt.
    """
    found: dict[str, Example] = {}
    for gold in gold_questions(session, study):
        if gold.aspect.id == aspect.id and all(d.role == DocumentRole.POOL for d in gold.documents):
            found.setdefault(gold.answer, Example(gold.documents, gold.answer, gold.reason))
    latest = {said.triple: said for said in reversed(compared.people)}
    disputed = {s.triple for s in compared.people if s.answer != latest[s.triple].as_shown_in(s)}
    for said in reversed(compared.people):
        if said.answer in GOLD_ANSWERS and said.answer not in found and said.triple not in disputed:
            documents = documents_by_id(session, said.triple)
            if all(document.role == DocumentRole.POOL for document in documents.values()):
                shown = [documents[key] for key in (said.anchor_id, said.left_id, said.right_id)]
                found[said.answer] = Example(shown, said.answer)
    return [found[answer] for answer in GOLD_ANSWERS if answer in found]


def _trials(
    session: Session, aspect: Aspect, model: LanguageModel, own: int, compared: Compared
) -> list[Triple]:
    """In an order that changes, so that a question which always times out cannot hold up the others."""
    most = FOLLOWED_QUESTIONS if model.state == ModelState.ANSWERING else TRIAL_QUESTIONS
    judged = list(dict.fromkeys(said.triple for said in compared.people if said.purpose != Purpose.REVIEW))[
        :most
    ]
    asked = asked_triples(session, aspect, model, own, {anchor for anchor, *_ in judged})
    pending = [triple for triple in judged if triple not in asked]
    shown = Document.id.in_({key for triple in pending for key in triple})
    pooled = set(session.scalars(select(Document.id).where(shown, Document.role == DocumentRole.POOL)))
    Random(model.questions).shuffle(pending)
    return [triple for triple in pending if pooled.issuperset(triple)]
