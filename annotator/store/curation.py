"""What an admin keeps for an aspect besides its judgments: named groups, and a test set with its scores."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from annotator.store.columns import NEVER_REUSE_IDS, Base, Id, belongs_to
from annotator.store.enums import HoldoutKind


class Group(Base):
    """A cluster that an admin kept. One that was merged into another keeps its row, and can be split off."""

    __tablename__ = "groups"
    __table_args__ = (UniqueConstraint("aspect_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects", index=False)
    number: Mapped[int]
    # The number that users see: its own, or that of the group that it was merged into.
    shown_as: Mapped[int]
    name: Mapped[str]


class GroupMember(Base):
    """A document that was in a cluster when that was kept. It stays there, whatever the model learns."""

    __tablename__ = "group_members"

    aspect_id: Mapped[int] = belongs_to("aspects", index=False, primary_key=True)
    document_id: Mapped[int] = belongs_to("documents", primary_key=True)
    group_id: Mapped[int] = belongs_to("groups")


class Holdout(Base):
    """An aspect's test set. It is not in the ledger, so nothing can learn from it."""

    __tablename__ = "holdouts"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects", index=False, unique=True)
    kind: Mapped[HoldoutKind]
    # Of the file, or of the study's column.
    name: Mapped[str]


class HoldoutItem(Base):
    """A labelled document, a pair that is alike or is not, or a triplet."""

    __tablename__ = "holdout_items"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects")
    anchor_id: Mapped[int] = belongs_to("documents")
    positive_id: Mapped[int | None] = belongs_to("documents")
    negative_id: Mapped[int | None] = belongs_to("documents")
    label: Mapped[str | None]


class HoldoutScore(Base):
    __tablename__ = "holdout_scores"

    aspect_id: Mapped[int] = belongs_to("aspects", index=False, primary_key=True)
    # A head's file, which several versions may share; empty for the untrained backbone.
    head: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]
    low: Mapped[float]
    high: Mapped[float]
