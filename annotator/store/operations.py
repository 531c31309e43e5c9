"""The changing state of a running installation: the queue, jobs, Label Studio projects and health."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.store.columns import NEVER_REUSE_IDS, Base, Created, Id, belongs_to
from annotator.store.enums import Channel, HoldReason, JobKind, JobState, OfferState, ProjectState
from annotator.store.ledger import Screen


class Offer(Base):
    """Where a screen is on its way to an annotator."""

    __tablename__ = "offers"
    __table_args__ = (
        Index(None, "study_id", "state", "channel", "aspect_id", "holder_id", "batch"),
        Index(None, "aspect_id", "held_at"),
        Index(None, "project_id", "state"),
        Index(None, "project_id", "outdated"),
    )

    screen_id: Mapped[int] = belongs_to("screens", index=False, primary_key=True)
    study_id: Mapped[int] = belongs_to("studies", index=False)
    # None where the screen covers all aspects.
    aspect_id: Mapped[int | None] = belongs_to("aspects", index=False)
    channel: Mapped[Channel]
    state: Mapped[OfferState] = mapped_column(default=OfferState.OPEN)
    # Higher goes first.
    batch: Mapped[int]
    holder_id: Mapped[int | None] = belongs_to("annotators", index=False)
    held_at: Mapped[datetime | None]
    project_id: Mapped[int | None] = belongs_to("projects", index=False)
    task_id: Mapped[int | None]
    # For each annotator, the Label Studio task that holds their answer, its time, and if it is a skip.
    answered_in: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # Its tasks have to be written again, as when one of its documents has been removed.
    outdated: Mapped[bool] = mapped_column(default=False)

    screen: Mapped[Screen] = relationship(lazy="selectin")


class HeldChange(Base):
    """A change made in Label Studio that reaches the ledger only if an admin accepts it."""

    __tablename__ = "held_changes"
    __table_args__ = (UniqueConstraint("question_id", "annotator_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies")
    question_id: Mapped[int] = belongs_to("questions", index=False)
    annotator_id: Mapped[int] = belongs_to("annotators", index=False)
    # None is a deletion, or an answer that we cannot read at all.
    answer: Mapped[str | None]
    changed_by: Mapped[str]
    reason: Mapped[HoldReason] = mapped_column(default=HoldReason.CHANGED)
    # What Label Studio holds, where we cannot read it with certainty.
    said: Mapped[str] = mapped_column(default="")
    # A rejected change is kept, as Label Studio goes on showing it.
    rejected: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]


class LabelStudio(Base):
    """One that an admin connected a study to. Its token is in a file, with the other secrets."""

    __tablename__ = "label_studios"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    url: Mapped[str] = mapped_column(unique=True)
    public_url: Mapped[str]


class Project(Base):
    """A Label Studio project that we made. It outlives a deleted study until the bridge deletes it too."""

    __tablename__ = "projects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="SET NULL"), index=True)
    aspect_id: Mapped[int | None] = mapped_column(ForeignKey("aspects.id", ondelete="SET NULL"))
    # None for the installation's own.
    label_studio_id: Mapped[int | None] = mapped_column(ForeignKey("label_studios.id"))
    remote_id: Mapped[int]
    # Written into the project's description, which anyone can edit. So once the project has been found by
    # it, its time of creation tells it from another that took its id.
    marker: Mapped[str]
    remote_created_at: Mapped[datetime | None]
    # The labeling config that we last gave it. It is empty until the project is ready for annotators.
    config: Mapped[str] = mapped_column(default="")
    state: Mapped[ProjectState] = mapped_column(default=ProjectState.ACTIVE)
    # The latest `updated_at` seen there, by Label Studio's clock.
    polled_through: Mapped[datetime | None]


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (UniqueConstraint("study_id", "waiting_as"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies")
    kind: Mapped[JobKind]
    options: Mapped[dict[str, Any]]
    # Kind and options until it starts, then None: equal requests share one waiting job.
    waiting_as: Mapped[str | None]
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    # Each start raises it, so that a worker presumed dead cannot report on its successor's run.
    attempt: Mapped[int] = mapped_column(default=0)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0.0)
    # The present step, the outcome or the error, in plain words.
    message: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]
    sent_at: Mapped[datetime | None]
    heartbeat_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class Health(Base):
    """The last that was heard of a part of the installation."""

    __tablename__ = "health"

    part: Mapped[str] = mapped_column(primary_key=True)
    problem: Mapped[str]
    details: Mapped[dict[str, Any]]
    seen_at: Mapped[datetime]
