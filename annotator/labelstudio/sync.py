"""From Label Studio's annotations to the ledger. Polling is the truth."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import select, update

from annotator.labelstudio.client import Client, Task
from annotator.store.enums import OfferState
from annotator.store.ledger import Question
from annotator.store.operations import Offer, Project
from annotator.store.studies import Study
from annotator.study.records.held_changes import record_or_hold
from annotator.study.records.recording import Reply
from annotator.study.records.screens import read_choices
from annotator.workspace import Workspace

UNKNOWN_EDITOR = "Someone unknown"


def sync(workspace: Workspace, client: Client, study: Study, project: Project, since: datetime | None) -> int:
    """Record the answers that were added, edited or deleted, and return how many ledger rows that took."""
    news, through = 0, None
    for page in client.changed_tasks(project.remote_id, since):
        # Changes made while later pages load are newer than anything on the first.
        through = through or max(task.updated_at for task in page)
        news += record_tasks(workspace, study, project, page)
    if through and (not project.polled_through or through > project.polled_through):
        project.polled_through = through
        with workspace.write(study) as session:
            session.execute(update(Project).filter_by(id=project.id).values(polled_through=through))
    return news


def record_tasks(workspace: Workspace, study: Study, project: Project, tasks: list[Task]) -> int:
    # Tasks are matched by the key in their data, as SQLite gives a deleted task's id to the next.
    query = select(Question.key, Offer).join(Offer, Offer.screen_id == Question.screen_id)
    query = query.where(Offer.project_id == project.id, Question.key.in_([task.key for task in tasks]))
    with workspace.write(study) as session:
        offers = dict(session.execute(query).all())
        replies: dict[tuple[int, str], Reply] = {}
        for task in tasks:
            if offer := offers.get(task.key):
                offer.task_id = offer.task_id or task.id
                replies |= {(reply.question.id, reply.annotator): reply for reply in _replies(offer, task)}
                if task.annotations:
                    offer.state = OfferState.ANSWERED
        return record_or_hold(session, study, list(replies.values()))


def _replies(offer: Offer, task: Task) -> Iterator[Reply]:
    """Each person's latest annotation stands, also where a repeated request has made copies of the task."""
    questions, places = offer.screen.questions, dict(offer.answered_in)
    standing = {}
    for note in task.annotations:
        answers = ["skip"] * len(questions) if note.skipped else read_choices(offer.screen, note.choices)
        if any(answers):
            standing[note.annotator] = note, answers

    def went_from_here(annotator: str) -> bool:
        """A task that is older than the answer is from a restored backup, and nobody took the answer back."""
        task_id, time = offer.answered_in[annotator]
        return task_id == task.id and task.updated_at.timestamp() > time

    def remover(annotator: str) -> str | None:
        return None if task.editor == annotator else task.editor or UNKNOWN_EDITOR

    for name, (note, answers) in standing.items():
        is_latest = name not in places or note.updated_at.timestamp() >= places[name][1]
        if is_latest or went_from_here(name):
            editor = note.editor if is_latest else remover(name)
            yield from (
                Reply(q, name, a, note.seconds, editor) for q, a in zip(questions, answers, strict=True)
            )
            if is_latest:
                places[name] = [task.id, note.updated_at.timestamp()]
    for name in offer.answered_in.keys() - standing.keys():
        if went_from_here(name):
            yield from (Reply(question, name, None, changed_by=remover(name)) for question in questions)
    offer.answered_in = places
