"""Questions with a known answer, each offered to one annotator. They are never learned from."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from random import Random

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from annotator.store.columns import now
from annotator.store.enums import Channel, DocumentRole, OfferState, Purpose, ScreenKind, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Offer
from annotator.store.studies import Document, Study
from annotator.study.questions.highlights import highlighted
from annotator.study.records.gold import gold_questions
from annotator.study.records.screens import Draft, Stream, streams, write_screens
from annotator.workspace import Workspace
from trainer.evaluation.annotators import Assessment

ATTENTION_READY = 2
"""The next screen is fetched before the last answer reaches us, so one more has to be waiting."""
RECENT = timedelta(minutes=5)
CANDIDATES = 500


def offer_controls(
    workspace: Workspace, study: Study, judgment_id: int, assessment: Assessment, can_address: bool
) -> None:
    """To the author of that judgment, where they gave it. Those that they no longer need are withdrawn."""
    with workspace.read() as session:
        judgment = session.get_one(Judgment, judgment_id)
        person, rng = judgment.annotator_id, Random(f"{study.seed} {judgment_id}")
        last = session.get(Offer, session.get_one(Question, judgment.question_id).screen_id)
        stream = last and _stream(study, last.channel, judgment.aspect_id)
        if not last or not stream:
            return
        place = {"channel": last.channel, "aspect_id": stream.aspect_id, "project_id": last.project_id}
        theirs = select(Offer).filter_by(study_id=study.id, state=OfferState.OPEN, holder_id=person, **place)
        waiting = {offer.screen_id: offer.screen.questions[0].purpose for offer in session.scalars(theirs)}
        attention = [screen for screen, purpose in waiting.items() if purpose == Purpose.ATTENTION]
        drafts: list[Draft] = []
        if assessment.needs_attention:
            takers = 1 if can_address or last.channel == Channel.API else _active(session, judgment.aspect_id)
            count = max(0, ATTENTION_READY * takers - len(attention))
            drafts += _attention(session, study, count, rng) if count else []
        if assessment.needs_gold and Purpose.GOLD not in waiting.values():
            drafts += islice(_unseen_gold(session, study, stream, person, rng), 1)
    unneeded = [] if assessment.needs_attention else attention
    if drafts and last.channel == Channel.LABEL_STUDIO:
        drafts = highlighted(workspace, study, stream.aspects, drafts)
    if drafts or unneeded:
        with workspace.write(study) as session:
            unserved = update(Offer).filter_by(state=OfferState.OPEN, held_at=None)
            session.execute(unserved.where(Offer.screen_id.in_(unneeded)).values(state=OfferState.STALE))
            for screen in write_screens(session, study, stream, drafts):
                session.add(
                    Offer(screen=screen, study_id=study.id, batch=screen.id, holder_id=person, **place)
                )


def _stream(study: Study, channel: Channel, aspect_id: int) -> Stream | None:
    for stream in streams(study):
        if aspects := tuple(aspect for aspect in stream.aspects if aspect.id == aspect_id):
            by_channel = {Channel.LABEL_STUDIO: stream, Channel.API: Stream(ScreenKind.TRIPLET, aspects)}
            return by_channel.get(channel)
    return None


def _active(session: Session, aspect_id: int) -> int:
    latest = select(Judgment.annotator_id, Judgment.created_at).filter_by(aspect_id=aspect_id)
    rows = (
        latest.where(Judgment.source != Source.MODEL)
        .order_by(Judgment.id.desc())
        .limit(CANDIDATES)
        .subquery()
    )
    people = select(func.count(rows.c.annotator_id.distinct())).where(rows.c.created_at > now() - RECENT)
    return session.scalar(people) or 1


def _attention(session: Session, study: Study, count: int, rng: Random) -> list[Draft]:
    """The anchor itself against a random document, so that the answer is known in any aspect."""
    pool = select(Document.id).filter_by(study_id=study.id, role=DocumentRole.POOL)
    documents = list(session.scalars(pool.order_by(Document.text_hash).limit(CANDIDATES)))
    pairs = (rng.sample(documents, 2) for _ in range(count))
    return [Draft((pair[0], *rng.sample(pair, 2)), Purpose.ATTENTION) for pair in pairs]


def _unseen_gold(session: Session, study: Study, stream: Stream, person: int, rng: Random) -> Iterator[Draft]:
    """Each is mixed in once for each person. Those whose answers they saw in practice come last."""
    asked = select(Question.aspect_id, Question.anchor_id, Question.left_id, Question.right_id).join(Judgment)
    asked = asked.where(Judgment.annotator_id == person, Question.purpose == Purpose.GOLD)
    aspects = {aspect.id for aspect in stream.aspects}
    gold = [question for question in gold_questions(session, study) if question.aspect.id in aspects]
    seen = {(*row[:2], *sorted(row[2:])) for row in session.execute(asked)} if gold else set()
    for question in sorted(gold, key=lambda question: (question.is_practice, rng.random())):
        anchor, *sides = question.document_ids
        if (question.aspect.id, anchor, *sorted(sides)) not in seen:
            yield Draft((anchor, *rng.sample(sides, 2)), Purpose.GOLD)
