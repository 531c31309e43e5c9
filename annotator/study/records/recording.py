"""Writing answers to the ledger, exactly once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from annotator.store.enums import Channel, OfferState, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Offer
from annotator.study.records.annotators import annotator_named
from annotator.study.records.documents import chunks
from annotator.study.records.screens import ANSWERS
from trainer.errors import InputError

HISTORIES = select(Judgment).where(Judgment.question_id.in_(bindparam("ids"))).order_by(Judgment.id)
_close = update(Offer).where(Offer.screen_id.in_(bindparam("ids"))).values(state=OfferState.ANSWERED)
# Only Label Studio closes its own tasks; one that was answered elsewhere is still to be retired.
CLOSE_ANY, CLOSE_OURS = (
    _close.where(Offer.state != OfferState.ANSWERED),
    _close.where(Offer.channel != Channel.LABEL_STUDIO),
)


@dataclass(frozen=True)
class Reply:
    """What an annotator now says about a question. No answer means that theirs was deleted."""

    question: Question
    annotator: str
    answer: str | None
    seconds: float | None = None
    changed_by: str | None = None


def check_answer(answer: str) -> str:
    if (word := answer.strip().casefold()) in ANSWERS:
        return word
    raise InputError(f"The answer {answer[:40]!r} is not one of {', '.join(ANSWERS)}.")


def record(session: Session, replies: Sequence[Reply], source: Source) -> int:
    """Add a ledger row for each reply that is news, and return their number."""
    annotators = {name: annotator_named(session, name).id for name in {reply.annotator for reply in replies}}
    histories = histories_of(session, {reply.question.id for reply in replies})
    news = []
    for reply in replies:
        history = histories[reply.question.id, annotators[reply.annotator]]
        if not is_news(reply, history, source):
            continue
        judgment = Judgment(
            question_id=reply.question.id,
            aspect_id=reply.question.aspect_id,
            annotator_id=annotators[reply.annotator],
            revision=len(history),
            answer=reply.answer,
            source=source,
            seconds=reply.seconds,
            changed_by=reply.changed_by,
        )
        history.append(judgment)
        news.append(judgment)
    session.add_all(news)
    for screens in chunks(list({reply.question.screen_id for reply in replies if reply.answer})):
        session.connection().execute(
            CLOSE_ANY if source == Source.LABEL_STUDIO else CLOSE_OURS, {"ids": screens}
        )
    return len(news)


def is_news(reply: Reply, history: Sequence[Judgment], source: Source) -> bool:
    """Whether it differs both from the annotator's current answer and from what this source last said.

    So a source that repeats itself adds nothing, and cannot undo a correction made elsewhere.
    """
    current = history[-1].answer if history else None
    if source == Source.ADMIN:  # It never repeats itself unasked.
        return reply.answer != current
    last_here = next((row.answer for row in reversed(history) if row.source == source), None)
    return reply.answer not in (current, last_here)


def histories_of(
    session: Session, question_ids: Iterable[int]
) -> defaultdict[tuple[int, int], list[Judgment]]:
    """Ledger rows, oldest first, by question id and annotator id."""
    histories = defaultdict(list)
    for chunk in chunks(list(question_ids)):
        for row in session.scalars(HISTORIES, {"ids": chunk}):
            histories[row.question_id, row.annotator_id].append(row)
    return histories
