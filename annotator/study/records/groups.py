"""The groups that an admin keeps for an aspect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from annotator.store.curation import Group, GroupMember
from annotator.store.enums import Purpose
from annotator.store.ledger import Question
from annotator.store.studies import Aspect, Study
from annotator.study.records.pairs import withdraw_pairs
from annotator.workspace import Workspace
from trainer.errors import InputError, NotFoundError

LONGEST_NAME = 80


@dataclass(frozen=True)
class KeptGroups:
    """It can key a cache. A *part* is a cluster as it was kept, and a group is one part or several."""

    parts: tuple[tuple[int, int, str], ...]
    """Each one's number, the number of its group, and its name."""
    members: tuple[tuple[int, int], ...]
    """Document ids, each with the number of its part."""


def kept_groups(session: Session, aspect: Aspect) -> KeptGroups | None:
    parts = select(Group.number, Group.shown_as, Group.name).filter_by(aspect_id=aspect.id)
    members = select(GroupMember.document_id, Group.number).join(Group).where(Group.aspect_id == aspect.id)
    found = [
        tuple(map(tuple, session.execute(query)))
        for query in (parts.order_by(Group.number), members.order_by(GroupMember.document_id))
    ]
    return KeptGroups(*found) if found[0] else None


def store_groups(session: Session, aspect: Aspect, numbers: Mapping[int, int]) -> None:
    """`numbers` gives document ids their clusters."""
    groups = {n: Group(aspect_id=aspect.id, number=n, shown_as=n, name="") for n in set(numbers.values())}
    session.add_all(groups.values())
    session.flush()
    rows = [{"aspect_id": aspect.id, "document_id": d, "group_id": groups[n].id} for d, n in numbers.items()]
    session.execute(insert(GroupMember), rows)


def name_group(workspace: Workspace, study: Study, aspect: Aspect, number: int, name: str) -> None:
    if len(name := " ".join(name.replace("\0", "").split())) > LONGEST_NAME:
        raise InputError(f"A group's name can have {LONGEST_NAME} characters.")
    with workspace.write(study) as session:
        _group(session, aspect, number).name = name


def join_groups(session: Session, aspect: Aspect, numbers: Sequence[int]) -> None:
    """Under the lowest number, and the first name that any of them has."""
    groups = [_group(session, aspect, number) for number in sorted(numbers)]
    groups[0].name = next((group.name for group in groups if group.name), "")
    joined = update(Group).filter_by(aspect_id=aspect.id).where(Group.shown_as.in_(numbers))
    session.execute(joined.values(shown_as=groups[0].number))


def split_group(workspace: Workspace, study: Study, aspect: Aspect, number: int, admin: str) -> None:
    """Undo the merges that made it, and withdraw what they taught."""
    with workspace.write(study) as session:
        own = (Group.aspect_id == aspect.id, Group.shown_as == _group(session, aspect, number).number)
        members = select(GroupMember.document_id).join(Group).where(*own)
        withdraw_pairs(
            session, aspect, admin, Question.purpose == Purpose.MERGE, Question.anchor_id.in_(members)
        )
        session.execute(update(Group).where(*own).values(shown_as=Group.number))


def forget_groups(workspace: Workspace, study: Study, aspect: Aspect) -> None:
    """What their merges taught stays in the ledger."""
    with workspace.write(study) as session:
        session.execute(delete(Group).filter_by(aspect_id=aspect.id))


def _group(session: Session, aspect: Aspect, number: int) -> Group:
    for group in session.scalars(select(Group).filter_by(aspect_id=aspect.id)):
        if group.number == group.shown_as == number:
            return group
    raise NotFoundError(f"There is no group {number}. It may have been merged into another.")
