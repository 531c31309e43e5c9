"""From Label Studio's tasks to the ledger. Polling is the truth."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import select, update

from annotator.labelstudio.annotations import Findings
from annotator.labelstudio.client import Client, Task
from annotator.labelstudio.tasks import SIDES
from annotator.store.enums import DocumentRole, OfferState
from annotator.store.ledger import Question
from annotator.store.operations import Offer, Project
from annotator.store.studies import Document, Study
from annotator.study.records.held_changes import hold, record_or_hold
from annotator.workspace import Workspace


def sync(
    workspace: Workspace,
    client: Client,
    study: Study,
    project: Project,
    since: datetime | None,
    is_altered: Callable[[], bool],
) -> int:
    """Record the answers that were added, edited or deleted, and return how many ledger rows that took.

    `is_altered` tells whether the labeling config was changed. It is asked after there are answers to judge.
    """
    news, through, seen = 0, None, project.polled_through
    for page in client.changed_tasks(project.remote_id, since):
        # Changes made while later pages load are newer than anything on the first.
        through = through or max(task.updated_at for task in page)
        has_answers = any(task.annotations and (not seen or task.updated_at > seen) for task in page)
        news += record_tasks(workspace, study, project, page, has_answers and is_altered())
    if through and (not seen or through > seen):
        project.polled_through = through
        with workspace.write(study) as session:
            session.execute(update(Project).filter_by(id=project.id).values(polled_through=through))
    return news


def record_tasks(
    workspace: Workspace, study: Study, project: Project, tasks: Sequence[Task], is_altered: bool = False
) -> int:
    # Tasks are matched by the key in their data, as SQLite gives a deleted task's id to the next.
    query = select(Question.key, Offer).join(Offer, Offer.screen_id == Question.screen_id)
    query = query.where(Offer.project_id == project.id, Question.key.in_([task.key for task in tasks]))
    with workspace.write(study) as session:
        offers, findings = dict(session.execute(query).all()), Findings(is_altered)
        removed = set(
            session.scalars(select(Document.id).filter_by(study_id=study.id, role=DocumentRole.REMOVED))
        )
        for task in tasks:
            if offer := offers.get(task.key):
                offer.task_id = offer.task_id or task.id
                findings.read(offer, task)
                if task.annotations:
                    offer.state = OfferState.ANSWERED
                offer.outdated |= _shows_removed(offer, task, removed)
        news = record_or_hold(session, study, list(findings.replies.values()))
        hold(session, study, list(findings.doubts.values()))
        return news


def _shows_removed(offer: Offer, task: Task, removed: set[int]) -> bool:
    """As it may after an export was imported, or Label Studio's backup was restored."""
    documents = offer.screen.shown["documents"]
    if len(documents) > len(SIDES):  # A best-worst screen is blanked as a whole.
        return bool(task.data.get("anchor")) and not removed.isdisjoint(documents)
    return any(task.data.get(side) for side, key in zip(SIDES, documents, strict=True) if key in removed)
