"""A short queue of screens in each project: never empty, and newest first."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import func, select, update

from annotator.labelstudio.client import Client, NewTask
from annotator.labelstudio.tasks import task_data
from annotator.store.columns import now
from annotator.store.enums import Channel, OfferState
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Offer, Project
from annotator.store.studies import Annotator, Study
from annotator.study.questions.asking import ask
from annotator.study.records.documents import documents_by_id
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace

LEAST_OPEN = 12
OPEN_PER_ANNOTATOR = 4
RECENT = timedelta(minutes=5)
SCREENS_IN_TURN = 30
"""A project that asks about several streams moves on to the next after about this many answers."""


def supply(
    workspace: Workspace,
    client: Client,
    study: Study,
    project: Project,
    streams: Sequence[Stream],
    learned: Collection[int],
) -> None:
    """Top the queue up. If its aspect has just `learned`, put a screen for each annotator in front."""
    queue, people = open_offers(workspace, project), _active_annotators(workspace, project)
    _send(workspace, client, study, project, [o for o in queue if o.holder_id and not o.task_id])
    waiting = [offer for offer in queue if offer.task_id and not offer.holder_id]
    stream = streams[_answered(workspace, project) // SCREENS_IN_TURN % len(streams) if streams[1:] else 0]
    is_used = people or stream.aspect_id == project.aspect_id
    is_new = is_used and any(aspect.id in learned for aspect in stream.aspects)
    floor = LEAST_OPEN + OPEN_PER_ANNOTATOR * people
    count = max(floor - len(waiting) + 2 if len(waiting) < floor else 0, people + 1 if is_new else 0)
    if not count:
        return
    _send(workspace, client, study, project, ask(workspace, study, stream, count, Channel.LABEL_STUDIO))
    surplus = [offer.screen_id for offer in waiting[max(0, 2 * floor - count) :]]
    with workspace.write(study) as session:
        outdated = update(Offer).where(Offer.screen_id.in_(surplus), Offer.state == OfferState.OPEN)
        session.execute(outdated.values(state=OfferState.STALE))


def open_offers(workspace: Workspace, project: Project) -> list[Offer]:
    """In the order in which they will be served."""
    query = select(Offer).filter_by(state=OfferState.OPEN, project_id=project.id)
    with workspace.read() as session:
        return list(session.scalars(query.order_by(Offer.batch.desc(), Offer.screen_id)))


def _send(workspace: Workspace, client: Client, study: Study, project: Project, offers: list[Offer]) -> None:
    """An offer with a holder goes before all others, and the fence shows it to nobody else."""
    if not offers:
        return
    screens = [offer.screen_id for offer in offers]
    with workspace.write(study) as session:
        session.execute(update(Offer).where(Offer.screen_id.in_(screens)).values(project_id=project.id))
        documents = documents_by_id(session, (key for o in offers for key in o.screen.shown["documents"]))
        tasks = [
            NewTask(
                task_data(offer.screen, study, documents),
                0 if offer.holder_id else 1 / (1 + offer.batch - at / len(offers)),
                {"only_for": session.get_one(Annotator, offer.holder_id).name} if offer.holder_id else {},
            )
            for at, offer in enumerate(offers)
        ]
    task_ids = client.add_tasks(project.remote_id, tasks)
    with workspace.write(study) as session:
        session.execute(
            update(Offer), [{"screen_id": s, "task_id": t} for s, t in zip(screens, task_ids, strict=True)]
        )


def _answered(workspace: Workspace, project: Project) -> int:
    query = select(func.count()).where(Offer.project_id == project.id, Offer.state == OfferState.ANSWERED)
    with workspace.read() as session:
        return session.scalar(query) or 0


def _active_annotators(workspace: Workspace, project: Project) -> int:
    """Those who have lately answered one of its latest screens."""
    answered = select(Offer.screen_id).filter_by(project_id=project.id, state=OfferState.ANSWERED)
    latest = answered.order_by(Offer.screen_id.desc()).limit(200)
    query = select(func.count(Judgment.annotator_id.distinct())).join(Question)
    query = query.where(Question.screen_id.in_(latest), Judgment.created_at > now() - RECENT)
    with workspace.read() as session:
        return session.scalar(query) or 0
