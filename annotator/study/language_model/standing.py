"""How a study's language model stands with its people. It reads only the database."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.enums import ModelState
from annotator.store.language_models import LanguageModel, ModelReply
from annotator.store.ledger import Judgment
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.language_model.agenda import agenda_of
from annotator.study.language_model.connection import Caps, annotator_name, connected_model, kept_key
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.documents import documents_by_id
from annotator.study.records.model_answers import codes, compared_answers, model_query
from annotator.workspace import Workspace
from trainer.evaluation.progress import Agreement
from trainer.hyperparameters import MODEL_WEIGHT
from trainer.supervision.model_trust import Trust, agreement_of

Verdict = Literal["not measured", "disagrees", "partly agrees", "agrees"]


@dataclass(frozen=True)
class AspectStanding:
    """Under the aspect's present wording."""

    name: str
    verdict: Verdict
    agreement: Agreement
    """With people, on which of left, right, both and neither it is."""
    chance: float
    people_agree: Agreement
    """With each other, counted in the same way."""
    weight: float
    """Of one of its answers, where a person's is 1."""
    left: Agreement
    """Of its answers that picked a side. Sides are shuffled, so one without a leaning has half."""
    reviews: Agreement
    """How often people upheld those of its answers that were put to them for being doubtful."""
    answered: int
    """New questions, which people had not judged."""
    untried: int
    """People's questions that it has yet to answer."""
    unusable: int
    last_problem: str
    tokens_per_question: float | None
    note: str
    """Why it gets no new questions, if it does not."""


@dataclass(frozen=True)
class Connected:
    url: str
    name: str
    annotator: str
    has_key: bool
    state: ModelState
    message: str
    caps: Caps
    questions: int
    tokens: int
    aspects: list[AspectStanding]


@dataclass(frozen=True)
class ModelAnnotator:
    name: str
    answers: int
    excluded: bool


@dataclass(frozen=True)
class Standing:
    connected: Connected | None
    annotators: list[ModelAnnotator]
    """Every model that has answered. Those that are no longer connected count until they are excluded."""


@dataclass(frozen=True)
class Disagreement:
    documents: list[Document]
    """The anchor, the left and the right one, as the model saw them: its reason speaks of its own sides."""
    person: str
    person_answer: str
    model_answer: str
    reason: str
    is_sure: bool

    def with_ids(self) -> dict[str, Any]:
        """With the documents' ids in place of the documents."""
        sides = zip(["anchor", "left", "right"], (document.key for document in self.documents), strict=True)
        return dict(sides) | {name: value for name, value in vars(self).items() if name != "documents"}


def standing_of(workspace: Workspace, study: Study) -> Standing:
    with workspace.read() as session:
        study, model = session.get_one(Study, study.id), session.get(LanguageModel, study.id)
        answers = select(Annotator.id, Annotator.name, func.count()).join(Judgment)
        answers = answers.join(ModelReply, ModelReply.question_id == Judgment.question_id)
        answers = answers.where(ModelReply.aspect_id.in_([aspect.id for aspect in study.aspects]))
        excluded = excluded_annotators(session, study)
        annotators = [
            ModelAnnotator(name, count, key in excluded)
            for key, name, count in session.execute(answers.group_by(Annotator.id).order_by(Annotator.name))
        ]
        if not model:
            return Standing(None, annotators)
        connected = Connected(
            model.url,
            model.name,
            annotator_name(model),
            bool(kept_key(workspace, study, model)),
            model.state,
            model.message
            + (" It will try again by itself." if model.message and model.state != ModelState.OFF else ""),
            Caps(model.most_questions, model.most_tokens, model.parallel),
            model.questions,
            model.tokens,
            [_aspect(session, study, aspect, model) for aspect in study.aspects],
        )
        return Standing(connected, annotators)


def disagreements(
    workspace: Workspace, study: Study, aspect: Aspect, start: int, count: int
) -> list[Disagreement]:
    """The connected model's with people, latest first."""
    with workspace.read() as session:
        own = select(Annotator.id).filter_by(name=annotator_name(connected_model(session, study)))
        own_id, found = session.scalar(own), []
        pairs = [
            pair for pair in compared_answers(session, aspect).mistakes if pair[1].annotator_id == own_id
        ]
        for person, model in pairs[start : start + count]:
            reply, documents = (
                session.get_one(ModelReply, model.question_id),
                documents_by_id(session, model.triple),
            )
            found.append(
                Disagreement(
                    [documents[key] for key in (model.anchor_id, model.left_id, model.right_id)],
                    session.get_one(Annotator, person.annotator_id).name,
                    person.as_shown_in(model),
                    model.answer,
                    reply.reason,
                    reply.is_sure,
                )
            )
        return found


def _aspect(session: Session, study: Study, aspect: Aspect, model: LanguageModel) -> AspectStanding:
    agenda = agenda_of(session, study, aspect, model)
    own, is_unusable = Judgment.annotator_id == agenda.annotator_id, ModelReply.problem != ""
    by_answer = model_query(aspect, Judgment.answer, func.count()).where(own).group_by(Judgment.answer)
    answers = Counter(dict(session.execute(by_answer).all()))
    problems = session.scalars(
        model_query(aspect, ModelReply.problem).where(own, is_unusable).order_by(Judgment.id.desc())
    ).all()
    tokens = session.scalar(
        model_query(aspect, func.avg(ModelReply.tokens)).where(own, ModelReply.tokens > 0)
    )
    return AspectStanding(
        aspect.name,
        _verdict(agenda.trust),
        agenda.trust.agreement,
        agenda.trust.chance,
        agreement_of(agenda.compared.among_people),
        0.0 if agenda.annotator_id in excluded_annotators(session, study) else agenda.trust.weight,
        Agreement(answers["left"], answers["left"] + answers["right"]),
        agreement_of(codes(agenda.compared.with_model(agenda.annotator_id, reviews=True))),
        agenda.answered,
        len(agenda.trials),
        len(problems),
        next(iter(problems), ""),
        tokens and float(tokens),
        agenda.waiting_for,
    )


def _verdict(trust: Trust) -> Verdict:
    if not trust.is_measured:
        return "not measured"
    return (
        "agrees" if trust.weight >= MODEL_WEIGHT - 1e-9 else "partly agrees" if trust.weight else "disagrees"
    )
