"""Without a fence, any Label Studio account can change anything, so some changes wait for an admin."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select, union
from sqlalchemy.orm import Session

from annotator.store.columns import now
from annotator.store.enums import HoldReason, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import HeldChange
from annotator.store.studies import Annotator, Study
from annotator.study.records.annotators import annotator_named
from annotator.study.records.recording import Reply, histories_of, is_news, record
from annotator.workspace import Workspace
from trainer.errors import NotFoundError

MOST_DELETIONS, DELETION_WINDOW = 10, timedelta(minutes=10)
"""Screens on which someone may delete their own answers before that counts as a mass deletion."""


DOUBTS = {
    HoldReason.IMPORTED: "came from an imported file, and differ from the ledger",
    HoldReason.ALTERED: "were given while the labeling config was changed, so their sides may be swapped",
    HoldReason.NO_ACCOUNT: "were given from an account that has since been deleted",
    HoldReason.UNREADABLE: "cannot be read with certainty",
}


@dataclass(frozen=True)
class Doubt:
    reply: Reply
    """Our best reading. Without an answer, there is none."""
    reason: HoldReason
    said: str = ""


@dataclass(frozen=True)
class ChangeGroup:
    number: int
    """That of its latest change. Deciding by it leaves out any that came since it was shown."""
    changed_by: str
    annotator: str
    edits: int
    deletions: int
    reason: HoldReason
    said: str
    """What Label Studio holds, where we cannot read it with certainty."""
    unread: int
    """Answers for which we have no reading at all. Accepting them adds nothing to the ledger."""

    def __str__(self) -> str:
        if self.reason != HoldReason.CHANGED:
            text = f"{self.edits + self.unread:,} of {self.annotator}'s answers {DOUBTS[self.reason]}."
            use = "Accepting takes that at its word." if self.edits else "It is no answer that we know."
            return f"{text} Label Studio has “{self.said}”. {use}" if self.said else text
        deeds = [
            f"{verb} {count:,}"
            for verb, count in [("edited", self.edits), ("deleted", self.deletions)]
            if count
        ]
        whose = "their own" if self.changed_by == self.annotator else f"{self.annotator}'s"
        return f"{self.changed_by} {' and '.join(deeds)} of {whose} answers."


def hold(session: Session, study: Study, doubts: Sequence[Doubt]) -> None:
    """Keep these for the admin, unless the ledger or the admin has them already."""
    questions = {doubt.reply.question.id for doubt in doubts}
    histories, held = histories_of(session, questions), _held(session, questions)
    for doubt in doubts:
        reply = doubt.reply
        key = reply.question.id, annotator_named(session, reply.annotator).id
        earlier = held.get(key)
        is_held = earlier and (earlier.answer, earlier.said) == (reply.answer, doubt.said)
        if is_held or (reply.answer and not is_news(reply, histories[key], Source.LABEL_STUDIO)):
            continue
        if earlier:
            session.delete(earlier)
            session.flush()
        session.add(_change(study, key[1], doubt))


def record_or_hold(session: Session, study: Study, replies: Sequence[Reply]) -> int:
    """Record Label Studio's news, except changes to another person's answers and mass deletions."""
    annotators = {name: annotator_named(session, name).id for name in {reply.annotator for reply in replies}}
    questions = {reply.question.id for reply in replies}
    histories, held = histories_of(session, questions), _held(session, questions)
    trusted: list[Reply] = []
    doubted: list[Reply] = []
    deletions: dict[int, list[Reply]] = defaultdict(list)
    for reply in replies:
        key = reply.question.id, annotators[reply.annotator]
        is_own_answer = reply.answer and not reply.changed_by
        is_new = is_news(reply, histories[key], Source.LABEL_STUDIO)
        if earlier := held.pop(key, None):
            is_same = earlier.answer == reply.answer if earlier.reason == HoldReason.CHANGED else not is_new
            if is_same and not is_own_answer:
                continue
            session.delete(earlier)
        if is_new:
            (trusted if is_own_answer else doubted if reply.changed_by else deletions[key[1]]).append(reply)
    session.flush()
    for annotator_id, own in deletions.items():
        screens = _lately_deleted(session, annotator_id) | {reply.question.screen_id for reply in own}
        (doubted if len(screens) > MOST_DELETIONS else trusted).extend(own)
    session.add_all(_change(study, annotators[r.annotator], Doubt(r, HoldReason.CHANGED)) for r in doubted)
    return record(session, trusted, Source.LABEL_STUDIO)


def waiting_changes(session: Session, study: Study) -> list[ChangeGroup]:
    alike = HeldChange.changed_by, Annotator.name, HeldChange.reason, HeldChange.said
    query = select(func.max(HeldChange.id), *alike, func.count(HeldChange.answer), func.count())
    query = query.select_from(HeldChange).join(Annotator)
    query = query.where(HeldChange.study_id == study.id, ~HeldChange.rejected).group_by(*alike)
    groups = []
    for number, changed_by, name, reason, said, edits, count in session.execute(query):
        unread = count - edits if reason == HoldReason.UNREADABLE else 0
        groups.append(
            ChangeGroup(number, changed_by, name, edits, count - edits - unread, reason, said, unread)
        )
    return groups


def decide(workspace: Workspace, study: Study, number: int, accepted: bool) -> None:
    """Accept or reject a `ChangeGroup`."""
    waiting = select(HeldChange).filter_by(study_id=study.id, rejected=False)
    with workspace.write(study) as session:
        if not (0 < number < 1 << 31 and (last := session.scalar(waiting.filter_by(id=number)))):
            raise NotFoundError("Those changes are no longer waiting. List them again.")
        group = waiting.filter_by(changed_by=last.changed_by, annotator_id=last.annotator_id)
        group = group.filter_by(reason=last.reason, said=last.said)
        rows = group.where(HeldChange.id <= number).join(Question).add_columns(Question)
        name, replies = session.get_one(Annotator, last.annotator_id).name, []
        for change, question in session.execute(rows).all():
            if accepted and (change.answer or change.reason == HoldReason.CHANGED):
                editor = None if change.changed_by == name else change.changed_by
                replies.append(Reply(question, name, change.answer, changed_by=editor))
                session.delete(change)
            else:
                change.rejected = True
        record(session, replies, Source.LABEL_STUDIO)


def _held(session: Session, questions: set[int]) -> dict[tuple[int, int], HeldChange]:
    known = session.scalars(select(HeldChange).where(HeldChange.question_id.in_(questions)))
    return {(change.question_id, change.annotator_id): change for change in known}


def _change(study: Study, annotator_id: int, doubt: Doubt) -> HeldChange:
    return HeldChange(
        study_id=study.id,
        question_id=doubt.reply.question.id,
        annotator_id=annotator_id,
        answer=doubt.reply.answer,
        changed_by=doubt.reply.changed_by or doubt.reply.annotator,
        reason=doubt.reason,
        said=doubt.said,
    )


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
