"""Looking at annotators as their answers arrive, before those are learned from."""

from sqlalchemy import exists, func, select
from sqlalchemy.orm import aliased

from annotator.store.enums import Purpose
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Exclusion, Study
from annotator.store.trust import Flag, Forecast
from annotator.study.questions.controls import offer_controls
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.gold import gold_answers
from annotator.study.records.judgments import CONTROL_PURPOSES
from annotator.study.records.observations import LIVE_SOURCES, latest_screens
from annotator.study.records.versions import head_records, live_version
from annotator.workspace import Workspace
from trainer.evaluation.annotators import Assessment, assess


def vet_annotators(workspace: Workspace, study: Study, after: int = 0, can_address: bool = True) -> int:
    """Exclude those who do not read, and offer control questions to those who are due some.

    It looks at those who have answered since the judgment id `after`, and returns the id to give next time.
    `can_address` is false where Label Studio may give one person's question to another.
    """
    new = Judgment.aspect_id.in_([aspect.id for aspect in study.aspects]), Judgment.id > after
    latest = select(Judgment.annotator_id, func.max(Judgment.id)).group_by(Judgment.annotator_id)
    with workspace.read() as session:
        people = dict(session.execute(latest.where(*new, Judgment.source.in_(LIVE_SOURCES))).all())
        if not people:
            return after
        gold, excluded = gold_answers(session, study), excluded_annotators(session, study)
        flagged = set(session.scalars(select(Flag.annotator_id).filter_by(study_id=study.id)))
        found = {person: assess(latest_screens(session, study, person, gold)) for person in people}
    for person, assessment in found.items():
        if person in flagged or person in excluded:  # The admin has the last word.
            assessment = Assessment("", False, assessment.needs_gold)
        elif assessment.named_for:
            with workspace.write(study) as session:
                session.merge(Exclusion(study_id=study.id, annotator_id=person))
                session.merge(Flag(study_id=study.id, annotator_id=person, reason=assessment.named_for))
        offer_controls(workspace, study, people[person], assessment, can_address)
    _note_forecasts(workspace, study)
    return max(people.values())


def _note_forecasts(workspace: Workspace, study: Study) -> None:
    """For the questions whose first answer the live version has yet to learn."""
    earlier = aliased(Judgment)
    with workspace.read() as session:
        version, questions = live_version(session, study), set()
        for aspect_id, record in (head_records(version) if version else {}).items():
            learned = record.inputs.last_judgment_id
            query = (
                select(Question).join(Judgment).where(Judgment.aspect_id == aspect_id, Judgment.id > learned)
            )
            questions |= set(
                session.scalars(
                    query.where(
                        Judgment.source.in_(LIVE_SOURCES),
                        Question.purpose.not_in([*CONTROL_PURPOSES, Purpose.REPEAT]),
                        ~exists().where(earlier.question_id == Question.id, earlier.id <= learned),
                        ~exists().where(Forecast.question_id == Question.id),
                    )
                )
            )
    if version and questions:
        from annotator.study.models.leads import leads_of  # It imports torch.

        leads = leads_of(workspace, study, version, list(questions))
        with workspace.write(study, durable=False) as session:
            for question in (question for question in questions if question.id in leads):
                side = "left" if leads[question.id] > 0 else "right"
                session.merge(Forecast(question_id=question.id, aspect_id=question.aspect_id, side=side))
