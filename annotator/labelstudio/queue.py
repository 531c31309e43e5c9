"""A short queue of screens in each project: never empty, newest first, and with the stale ones retired."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select, update

from annotator.labelstudio.client import Client, Gone
from annotator.labelstudio.tasks import task_data
from annotator.store.columns import now
from annotator.store.enums import Channel, OfferState, Source
from annotator.store.ledger import Judgment
from annotator.store.operations import Offer, Project
from annotator.store.studies import Study
from annotator.study.questions.asking import ask
from annotator.study.records.documents import documents_by_id
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace

LEAST_OPEN = 12
OPEN_PER_ANNOTATOR = 4
RECENT = timedelta(minutes=5)


def supply(
    workspace: Workspace, client: Client, study: Study, project: Project, stream: Stream, learned: bool
) -> None:
    """Top the queue up. If the head has just `learned`, put at least a screen for each annotator in front."""
    waiting, people = _waiting(workspace, project), _active_annotators(workspace, stream)
    floor = LEAST_OPEN + OPEN_PER_ANNOTATOR * people
    count = max(floor - len(waiting) + 2 if len(waiting) < floor else 0, people + 1 if learned else 0)
    if not count:
        return
    offers = ask(workspace, study, stream, count, Channel.LABEL_STUDIO)
    with workspace.write(study) as session:
        first = not session.scalar(
            select(Offer.screen_id).filter_by(project_id=project.id, state=OfferState.ANSWERED).limit(1)
        )
        screens = [offer.screen_id for offer in offers]
        session.execute(update(Offer).where(Offer.screen_id.in_(screens)).values(project_id=project.id))
        documents = documents_by_id(
            session, (key for offer in offers for key in offer.screen.shown["documents"])
        )
    tasks = [task_data(offer.screen, stream, documents, study.highlight) for offer in offers]
    task_ids = client.add_tasks(project.remote_id, tasks, offers[0].batch, first)
    with workspace.write(study) as session:
        session.execute(
            update(Offer), [{"screen_id": s, "task_id": t} for s, t in zip(screens, task_ids, strict=True)]
        )
        surplus = [offer.screen_id for offer in waiting[max(0, 2 * floor - count) :]]
        session.execute(
            update(Offer)
            .where(Offer.screen_id.in_(surplus), Offer.state == OfferState.OPEN)
            .values(state=OfferState.STALE)
        )


def retire_stale(workspace: Workspace, client: Client, project: Project) -> None:
    with workspace.read() as session:
        stale = session.scalars(select(Offer).filter_by(project_id=project.id, state=OfferState.STALE)).all()
    for offer in stale:
        if offer.task_id:
            with suppress(Gone):
                client.retire(offer.task_id)
        with workspace.write() as session:
            session.execute(
                update(Offer)
                .filter_by(screen_id=offer.screen_id, state=OfferState.STALE)
                .values(state=OfferState.RETIRED)
            )


def forget_deleted_tasks(workspace: Workspace, client: Client, project: Project) -> None:
    """A deleted task leaves no trace, and nor does a failed import; compare ids to find them."""
    expected = {offer.task_id for offer in _waiting(workspace, project) if offer.task_id}
    missing = expected - client.task_ids(project.remote_id, min(expected)) if expected else set()
    lost = update(Offer).filter_by(
        study_id=project.study_id, channel=Channel.LABEL_STUDIO, state=OfferState.OPEN
    )
    never_sent = Offer.task_id.is_(None) & (Offer.project_id.is_(None) | (Offer.project_id == project.id))
    with workspace.write() as session:
        deleted = (Offer.project_id == project.id) & Offer.task_id.in_(missing)
        session.execute(lost.where(never_sent | deleted).values(state=OfferState.RETIRED))


def _waiting(workspace: Workspace, project: Project) -> list[Offer]:
    """In the order in which they will be served."""
    query = select(Offer).filter_by(
        study_id=project.study_id, channel=Channel.LABEL_STUDIO, state=OfferState.OPEN, project_id=project.id
    )
    with workspace.read() as session:
        return list(
            session.scalars(
                query.where(Offer.task_id.is_not(None)).order_by(Offer.batch.desc(), Offer.screen_id)
            )
        )


def _active_annotators(workspace: Workspace, stream: Stream) -> int:
    latest = select(Judgment.annotator_id, Judgment.created_at).filter_by(
        aspect_id=stream.aspects[0].id, source=Source.LABEL_STUDIO
    )
    rows = latest.order_by(Judgment.id.desc()).limit(500).subquery()
    with workspace.read() as session:
        return (
            session.scalar(
                select(func.count(rows.c.annotator_id.distinct())).where(rows.c.created_at > now() - RECENT)
            )
            or 0
        )
