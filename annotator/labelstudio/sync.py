"""From Label Studio's annotations to the ledger. Polling is the truth."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from annotator.labelstudio.client import Client, Task
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.operations import Offer, Project
from annotator.store.studies import Annotator, Study
from annotator.study.recording import Reply, record
from annotator.study.screens import read_choices
from annotator.workspace import Workspace

SOURCE = "label-studio"


def sync(workspace: Workspace, client: Client, study: Study, project: Project, overlap: timedelta) -> int:
    """Record new, edited and deleted answers, and return how many ledger rows that took.

    It looks `overlap` further back than the last change seen, as a change can commit after a later one.
    """
    news, through = 0, None
    for page in client.changed_tasks(
        project.remote_id, project.polled_through and project.polled_through - overlap
    ):
        # Changes made while later pages load are newer than anything on the first.
        through = through or max(task.updated_at for task in page)
        with workspace.write(study) as session:
            news += _record_page(session, project, page)
    if through and (not project.polled_through or through > project.polled_through):
        project.polled_through = through
        with workspace.write(study) as session:
            session.execute(update(Project).filter_by(id=project.id).values(polled_through=through))
    return news


def _record_page(session: Session, project: Project, page: list[Task]) -> int:
    # Tasks are matched by the key in their data, as SQLite gives a deleted task's id to the next.
    query = select(Question.key, Offer).join(Offer, Offer.screen_id == Question.screen_id)
    query = query.where(Offer.project_id == project.id, Question.key.in_([task.key for task in page]))
    offers = dict(session.execute(query).all())
    replies: list[Reply] = []
    for task in page:
        if (offer := offers.get(task.key)) is None:
            continue
        offer.task_id = offer.task_id or task.id
        # A copy of a task can add answers, but only the original speaks for those that are missing.
        replies += _replies(session, offer.screen, task, complete=offer.task_id == task.id)
        if task.annotations:
            offer.state = "answered"
    return record(session, replies, SOURCE)


def _replies(session: Session, screen: Screen, task: Task, complete: bool) -> Iterator[Reply]:
    """Each person's latest annotation stands. Whoever had one and now has none has had theirs deleted."""
    answered: dict[str, list[Reply]] = {}
    for note in task.annotations:
        answers = ["skip"] * len(screen.questions) if note.skipped else read_choices(screen, note.choices)
        if any(answers):
            pairs = zip(screen.questions, answers, strict=True)
            answered[note.annotator] = [
                Reply(q, note.annotator, a, note.seconds, note.editor) for q, a in pairs
            ]
    for replies in answered.values():
        yield from replies
    earlier = select(Annotator.name).join(Judgment).join(Question).where(Question.screen_id == screen.id)
    for name in session.scalars(earlier.where(Judgment.source == SOURCE).distinct()) if complete else []:
        if name not in answered:
            yield from (Reply(question, name, None) for question in screen.questions)
