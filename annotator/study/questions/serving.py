"""Questions for clients other than Label Studio, one annotator at a time."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from annotator.store.columns import now
from annotator.store.enums import Channel, OfferState, ScreenKind, Source
from annotator.store.ledger import Question
from annotator.store.operations import Offer
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.questions.asking import ROUND, ask
from annotator.study.records.documents import chunks, documents_by_id
from annotator.study.records.recording import Reply, check_answer, record
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace
from trainer.errors import ConflictError, NotFoundError

RECENT = timedelta(minutes=5)
SLOW_TURN = timedelta(seconds=15)
"""As many questions are kept in reserve as clients took in this time."""
LEAST_QUEUED, RANDOM_DRAW = 6, 20
_drawing = threading.Lock()

# Building a statement costs more than running it, so those of every task request are built once.
_queued = (
    select(Offer.screen_id)
    .filter_by(
        study_id=bindparam("study"), channel=Channel.API, state=OfferState.OPEN, aspect_id=bindparam("aspect")
    )
    .correlate(None)
)
_held = _queued.filter_by(holder_id=bindparam("holder")).order_by(Offer.screen_id).limit(1).scalar_subquery()
_free = (
    _queued.filter_by(holder_id=None).order_by(Offer.batch.desc(), Offer.screen_id).limit(1).scalar_subquery()
)
HOLD_NEXT = (
    update(Offer)
    .filter_by(screen_id=func.coalesce(_held, _free))
    .values(holder_id=bindparam("holder"), held_at=bindparam("now"))
    .returning(Offer.screen_id)
)
SHOWN = (
    select(Question.key, Question.anchor_id, Question.left_id, Question.right_id)
    .where(Question.screen_id.in_(bindparam("ids")))
    .order_by(Question.id)
)
QUESTION = (
    select(Question).filter_by(key=bindparam("key")).join(Aspect).filter_by(study_id=bindparam("study"))
)


@dataclass(frozen=True)
class ServedQuestion:
    id: str
    aspect: Aspect
    anchor: Document
    left: Document
    right: Document


def next_question(workspace: Workspace, study: Study, aspect: Aspect, annotator: Annotator) -> ServedQuestion:
    """The same one until it is answered, and never another annotator's. Nobody waits for the worker."""
    if aspect.paused or study.archived:
        raise ConflictError(f"The aspect {aspect.name!r} is not asking questions now.")
    who = {"study": study.id, "aspect": aspect.id, "holder": annotator.id}

    def hold() -> ServedQuestion | None:
        with workspace.write(study, durable=False) as session:
            screen = session.connection().scalar(HOLD_NEXT, who | {"now": now()})
            return served_questions(session, aspect, [screen])[0] if screen else None

    if not (served := hold()):
        with _drawing:  # One draw serves all who found the queue empty.
            while not (served := hold()):
                ask(
                    workspace,
                    study,
                    Stream(ScreenKind.TRIPLET, (aspect,)),
                    RANDOM_DRAW,
                    Channel.API,
                    "random",
                )
    return served


def submit_answer(
    workspace: Workspace,
    study: Study,
    question_id: str,
    annotator: Annotator,
    answer: str,
    seconds: float | None,
) -> bool:
    """Returns whether it was news. Sending it again changes nothing; sending another answer is an edit."""
    wanted = {"key": question_id.replace("\0", ""), "study": study.id}
    with workspace.write(study) as session:
        if not (question := session.scalar(QUESTION, wanted)):
            raise NotFoundError(f"The study {study.name!r} has no question {question_id[:40]!r}.")
        return bool(
            record(session, [Reply(question, annotator.name, check_answer(answer), seconds)], Source.API)
        )


def refill_api_queue(workspace: Workspace, study: Study, aspect: Aspect, learned: bool) -> None:
    """Keep chosen questions ready while clients are taking them; new ones if the head has just `learned`."""
    mine = (Offer.study_id == study.id, Offer.channel == Channel.API, Offer.aspect_id == aspect.id)
    waiting = (*mine, Offer.state == OfferState.OPEN, Offer.holder_id.is_(None))
    with workspace.read() as session:
        people = select(func.count(Offer.holder_id.distinct())).where(*mine, Offer.held_at > now() - RECENT)
        active, queued = (
            session.scalar(people) or 0,
            session.scalar(select(func.count()).where(*waiting)) or 0,
        )
        reserve = session.scalar(select(func.count()).where(*mine, Offer.held_at > now() - SLOW_TURN)) or 0
    fresh = LEAST_QUEUED + 2 * active
    if active and (learned or queued < fresh + reserve):
        wanted = max(fresh, fresh + reserve - queued)
        # A round at a time, as clients wait for the store while screens are written.
        for part in chunks(range(wanted), ROUND):
            ask(workspace, study, Stream(ScreenKind.TRIPLET, (aspect,)), len(part), Channel.API)
        # Earlier ones stay behind them for a while, and tide clients over a slow refit.
        newest = select(Offer.screen_id).where(*waiting).order_by(Offer.screen_id.desc())
        outdated = Offer.screen_id.in_(newest.offset(4 * fresh + reserve).correlate(None))
        with workspace.write(study, durable=False) as session:
            session.connection().execute(update(Offer).where(outdated).values(state=OfferState.RETIRED))


def served_questions(session: Session, aspect: Aspect, screens: Sequence[int]) -> list[ServedQuestion]:
    rows = [row for part in chunks(screens) for row in session.connection().execute(SHOWN, {"ids": part})]
    documents = documents_by_id(session, (document for _, *ids in rows for document in ids))
    return [ServedQuestion(key, aspect, *(documents[document] for document in ids)) for key, *ids in rows]
