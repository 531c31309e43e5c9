"""Tasks that have left the queue: retiring them, deleting old ones, and erasing removed texts from them."""

from contextlib import suppress

from sqlalchemy import select, update

from annotator.labelstudio.client import Client
from annotator.labelstudio.errors import Gone, Invalid
from annotator.labelstudio.fence import Fence
from annotator.labelstudio.queue import open_offers
from annotator.labelstudio.tasks import task_data
from annotator.store.enums import Channel, OfferState, ProjectState
from annotator.store.operations import Offer, Project
from annotator.store.studies import Study
from annotator.study.records.documents import documents_by_id
from annotator.workspace import Workspace

KEPT_RETIRED = 300
"""In each project, for whoever still has one open. Behind the fence, older ones are kept for them too."""
DELETED_AT_ONCE, REWRITTEN_AT_ONCE = 300, 10
"""So that a backlog does not hold up the loop."""


def retire_stale(workspace: Workspace, client: Client, project: Project) -> None:
    with workspace.read() as session:
        stale = session.scalars(select(Offer).filter_by(project_id=project.id, state=OfferState.STALE)).all()
    for offer in stale:
        if offer.task_id:
            with suppress(Gone):
                client.retire(offer.task_id)
        with workspace.write() as session:
            unchanged = update(Offer).filter_by(screen_id=offer.screen_id, state=OfferState.STALE)
            session.execute(unchanged.values(state=OfferState.RETIRED))


def delete_old_retired(workspace: Workspace, client: Client, project: Project, fence: Fence | None) -> None:
    """Every poll gets slower with the number of tasks."""
    retired = select(Offer).filter_by(project_id=project.id, state=OfferState.RETIRED)
    retired = retired.where(Offer.task_id.is_not(None)).order_by(Offer.screen_id.desc())
    with workspace.read() as session:
        old = session.scalars(retired.offset(KEPT_RETIRED).limit(DELETED_AT_ONCE)).all()
    held = fence.held_tasks(project.remote_id) if old and fence else set()
    if old := [offer for offer in old if offer.task_id not in held]:
        client.delete_unanswered(project.remote_id, {o.task_id or 0: o.screen.questions[0].key for o in old})
        with workspace.write() as session:
            deleted = Offer.screen_id.in_([offer.screen_id for offer in old])
            session.execute(update(Offer).where(deleted).values(task_id=None))


def rewrite_outdated(workspace: Workspace, client: Client, study: Study, project: Project) -> None:
    """Give them the data that they would get today, which has no removed text. Their copies get it too."""
    with workspace.read() as session:
        outdated = select(Offer).filter_by(project_id=project.id, outdated=True).limit(REWRITTEN_AT_ONCE)
        if not (offers := session.scalars(outdated).all()):
            return
        documents = documents_by_id(session, (key for o in offers for key in o.screen.shown["documents"]))
    screens = {offer.screen.questions[0].key: offer.screen for offer in offers}
    for task in client.tasks_with_keys(project.remote_id, "|".join(screens)):
        if screen := screens.get(task.key):
            data = task_data(screen, study, documents)
            # A closed project's config may ask for fields of its own.
            blanks = dict.fromkeys(task.data, "") if project.state == ProjectState.CLOSED else {}
            with suppress(Gone, Invalid):
                client.update_task(task.id, data=blanks | data)
    with workspace.write(study) as session:
        # If another document was removed meanwhile, they are done again.
        if session.get_one(Study, study.id).corpus_revision == study.corpus_revision:
            done = Offer.screen_id.in_([offer.screen_id for offer in offers])
            session.execute(update(Offer).where(done).values(outdated=False))


def forget_deleted_tasks(workspace: Workspace, client: Client, project: Project) -> None:
    """A deleted task leaves no trace, and nor does a failed import; compare ids to find them."""
    expected = {offer.task_id for offer in open_offers(workspace, project) if offer.task_id}
    missing = expected - client.task_ids(project.remote_id, min(expected)) if expected else set()
    lost = update(Offer).filter_by(
        study_id=project.study_id, channel=Channel.LABEL_STUDIO, state=OfferState.OPEN
    )
    never_sent = Offer.task_id.is_(None) & (Offer.project_id.is_(None) | (Offer.project_id == project.id))
    with workspace.write() as session:
        deleted = (Offer.project_id == project.id) & Offer.task_id.in_(missing)
        session.execute(lost.where(never_sent | deleted).values(state=OfferState.RETIRED, task_id=None))
