"""Any Label Studio account can change anything there, so some changes wait for an admin."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select, union
from sqlalchemy.orm import Session

from annotator.store.columns import now
from annotator.store.enums import Source
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import HeldChange
from annotator.store.studies import Annotator, Study
from annotator.study.records.annotators import annotator_named
from annotator.study.records.recording import Reply, histories_of, is_news, record
from annotator.workspace import Workspace
from trainer.errors import NotFoundError

MOST_DELETIONS, DELETION_WINDOW = 10, timedelta(minutes=10)
"""Screens on which someone may delete their own answers before that counts as a mass deletion."""


@dataclass(frozen=True)
class ChangeGroup:
    number: int
    """That of its latest change. Deciding by it leaves out any that came since it was shown."""
    changed_by: str
    annotator: str
    edits: int
    deletions: int

    def __str__(self) -> str:
        deeds = [
            f"{verb} {count:,}"
            for verb, count in [("edited", self.edits), ("deleted", self.deletions)]
            if count
        ]
        whose = "their own" if self.changed_by == self.annotator else f"{self.annotator}'s"
        return f"{self.changed_by} {' and '.join(deeds)} of {whose} answers."


def record_or_hold(session: Session, study: Study, replies: Sequence[Reply]) -> int:
    """Record Label Studio's news, except changes to another person's answers and mass deletions."""
    annotators = {name: annotator_named(session, name).id for name in {reply.annotator for reply in replies}}
    questions = {reply.question.id for reply in replies}
    histories = histories_of(session, questions)
    known = session.scalars(select(HeldChange).where(HeldChange.question_id.in_(questions)))
    held = {(change.question_id, change.annotator_id): change for change in known}
    trusted: list[Reply] = []
    doubted: list[Reply] = []
    deletions: dict[int, list[Reply]] = defaultdict(list)
    for reply in replies:
        key = reply.question.id, annotators[reply.annotator]
        is_own_answer = reply.answer and not reply.changed_by
        if earlier := held.pop(key, None):
            if earlier.answer == reply.answer and not is_own_answer:
                continue
            session.delete(earlier)
        if is_news(reply, histories[key], Source.LABEL_STUDIO):
            (trusted if is_own_answer else doubted if reply.changed_by else deletions[key[1]]).append(reply)
    session.flush()
    for annotator_id, own in deletions.items():
        screens = _lately_deleted(session, annotator_id) | {reply.question.screen_id for reply in own}
        (doubted if len(screens) > MOST_DELETIONS else trusted).extend(own)
    session.add_all(
        HeldChange(
            study_id=study.id,
            question_id=reply.question.id,
            annotator_id=annotators[reply.annotator],
            answer=reply.answer,
            changed_by=reply.changed_by or reply.annotator,
        )
        for reply in doubted
    )
    return record(session, trusted, Source.LABEL_STUDIO)


def waiting_changes(session: Session, study: Study) -> list[ChangeGroup]:
    edits = func.count(HeldChange.answer)
    query = select(
        func.max(HeldChange.id), HeldChange.changed_by, Annotator.name, edits, func.count() - edits
    )
    query = query.join(Annotator).where(HeldChange.study_id == study.id, ~HeldChange.rejected)
    return [
        ChangeGroup(*row) for row in session.execute(query.group_by(HeldChange.changed_by, Annotator.name))
    ]


def decide(workspace: Workspace, study: Study, number: int, accepted: bool) -> None:
    """Accept or reject a `ChangeGroup`."""
    waiting = select(HeldChange).filter_by(study_id=study.id, rejected=False)
    with workspace.write(study) as session:
        if not (0 < number < 1 << 31 and (last := session.scalar(waiting.filter_by(id=number)))):
            raise NotFoundError("Those changes are no longer waiting. List them again.")
        group = waiting.filter_by(changed_by=last.changed_by, annotator_id=last.annotator_id)
        rows = group.where(HeldChange.id <= number).join(Question).add_columns(Question)
        name, replies = session.get_one(Annotator, last.annotator_id).name, []
        for change, question in session.execute(rows).all():
            if accepted:
                editor = None if change.changed_by == name else change.changed_by
                replies.append(Reply(question, name, change.answer, changed_by=editor))
                session.delete(change)
            else:
                change.rejected = True
        record(session, replies, Source.LABEL_STUDIO)


def _lately_deleted(session: Session, annotator_id: int) -> set[int]:
    """The screens, whether the deletions were recorded or held."""
    queries = (
        select(Question.screen_id)
        .join(table)
        .where(table.annotator_id == annotator_id, table.answer.is_(None))
        .where(table.created_at > now() - DELETION_WINDOW)
        for table in (Judgment, HeldChange)
    )
    return set(session.scalars(union(*queries)))
