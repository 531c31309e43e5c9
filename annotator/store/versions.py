"""What has been learned: trunks, versions and releases. Their weights are files; see `files.py`."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.store.columns import NEVER_REUSE_IDS, Base, Created, Id, belongs_to
from annotator.store.enums import VersionKind


class TrunkRecord(Base):
    __tablename__ = "trunks"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies")
    folder: Mapped[str]
    encoder: Mapped[str]
    # The study's, when the trunk was made.
    backbone: Mapped[str] = mapped_column(server_default="")
    # How many pool documents it was fitted on.
    documents: Mapped[int]
    # How many judgments it was trained on, for each aspect id and in all; none for a pretrained trunk.
    trained_on: Mapped[dict[str, Any]] = mapped_column(default=dict)
    judgments: Mapped[int] = mapped_column(default=0)
    # {"annotators": the names of those who were excluded when it was trained;
    #  "model_answers": by aspect name, how many of a language model's it did learn from}
    left_out: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # The job that trained it, which must not train another if it is restarted.
    job_id: Mapped[int | None]
    # What caching the pool took, from which the time of a deep retrain is estimated.
    seconds_per_word: Mapped[float] = mapped_column(default=0.0)
    created_at: Mapped[Created]


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("study_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies", index=False)
    number: Mapped[int]
    trunk_id: Mapped[int] = belongs_to("trunks")
    kind: Mapped[VersionKind]
    # For each aspect id, the fields of a `HeadRecord`.
    heads: Mapped[dict[str, Any]]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]

    trunk: Mapped[TrunkRecord] = relationship(lazy="joined")


class Release(Base):
    __tablename__ = "releases"
    __table_args__ = (UniqueConstraint("study_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies", index=False)
    number: Mapped[int]
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), unique=True)
    created_at: Mapped[Created]

    version: Mapped[Version] = relationship(lazy="joined")


class Measurement(Base):
    """What an aspect's head had gained, and its learning curve. It outlives the version's files."""

    __tablename__ = "measurements"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects")
    version: Mapped[int]
    # See `basis_of`. It is empty in those of the first release, which hold other figures.
    basis: Mapped[str] = mapped_column(default="")
    # The fields of a `trainer.evaluation.progress.Progress`, and how much there was to measure on.
    progress: Mapped[dict[str, Any]]
    created_at: Mapped[Created]
