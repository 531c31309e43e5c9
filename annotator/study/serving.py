"""Questions for clients other than Label Studio, one annotator at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select, update

from annotator.store.columns import now
from annotator.store.ledger import Question
from annotator.store.operations import Offer
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.asking import ask
from annotator.study.documents import documents_by_id
from annotator.study.judgments import last_judgment_id
from annotator.study.recording import Reply, check_answer, record
from annotator.study.screens import Stream
from annotator.workspace import Workspace
from trainer.errors import ConflictError, NotFoundError
from trainer.reporting import Report, silent

RECENT = timedelta(minutes=5)
LEAST_STOCK = 6


@dataclass(frozen=True)
class Posed:
    id: str
    aspect: Aspect
    anchor: Document
    left: Document
    right: Document


def questions_for_file(
    workspace: Workspace, study: Study, aspect: Aspect, count: int, report: Report = silent
) -> list[Posed]:
    """With no worker to rely on, it first learns from any judgments that there are."""
    with workspace.read() as session:
        has_judgments = last_judgment_id(session, aspect) > 0
    if has_judgments:
        from annotator.study.preparing import catch_up

        catch_up(workspace, study, report)
    return _posed(workspace, aspect, ask(workspace, study, Stream("triplet", (aspect,)), count, "file"))


def next_question(workspace: Workspace, study: Study, aspect: Aspect, annotator: Annotator) -> Posed:
    """The same one until it is answered, and never another annotator's. Nobody waits for the worker."""
    if aspect.paused or study.archived:
        raise ConflictError(f"The aspect {aspect.name!r} is not asking questions now.")
    stocked = select(Offer).filter_by(study_id=study.id, channel="api", state="open", aspect_id=aspect.id)
    while True:
        with workspace.write(study) as session:
            offer = session.scalar(stocked.filter_by(holder_id=annotator.id).limit(1)) or session.scalar(
                stocked.filter_by(holder_id=None).order_by(Offer.batch.desc(), Offer.screen_id).limit(1)
            )
            if offer:
                offer.holder_id, offer.held_at = annotator.id, now()
                break
        ask(workspace, study, Stream("triplet", (aspect,)), 1, "api", "random")
    return _posed(workspace, aspect, [offer])[0]


def submit_answer(
    workspace: Workspace,
    study: Study,
    question_id: str,
    annotator: Annotator,
    answer: str,
    seconds: float | None,
) -> bool:
    """Returns whether it was news. Sending it again changes nothing; sending another answer is an edit."""
    query = (
        select(Question)
        .filter_by(key=question_id.replace("\0", ""))
        .join(Aspect)
        .filter_by(study_id=study.id)
    )
    with workspace.write(study) as session:
        if not (question := session.scalar(query)):
            raise NotFoundError(f"The study {study.name!r} has no question {question_id[:40]!r}.")
        return bool(record(session, [Reply(question, annotator.name, check_answer(answer), seconds)], "api"))


def restock(workspace: Workspace, study: Study, aspect: Aspect, learned: bool) -> None:
    """Keep chosen questions ready while clients are taking them; new ones if the head has just `learned`."""
    mine = (Offer.study_id == study.id, Offer.channel == "api", Offer.aspect_id == aspect.id)
    waiting = (*mine, Offer.state == "open", Offer.holder_id.is_(None))
    with workspace.read() as session:
        people = select(func.count(Offer.holder_id.distinct())).where(*mine, Offer.held_at > now() - RECENT)
        active, stock = session.scalar(people) or 0, session.scalar(select(func.count()).where(*waiting)) or 0
    wanted = LEAST_STOCK + 2 * active
    if active and (learned or stock < wanted / 2):
        fresh = ask(workspace, study, Stream("triplet", (aspect,)), wanted, "api")
        with workspace.write(study) as session:
            session.execute(
                update(Offer).where(*waiting, Offer.batch < fresh[0].batch).values(state="retired")
            )


def _posed(workspace: Workspace, aspect: Aspect, offers: Sequence[Offer]) -> list[Posed]:
    shown = {offer.screen.questions[0].key: offer.screen.shown["documents"] for offer in offers}
    with workspace.read() as session:
        documents = documents_by_id(session, (document for ids in shown.values() for document in ids))
    return [Posed(key, aspect, *(documents[document] for document in ids)) for key, ids in shown.items()]
