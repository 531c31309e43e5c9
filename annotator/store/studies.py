"""Studies, their aspects and documents, and the people who take part."""

from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.store.columns import NEVER_REUSE_IDS, Base, Created, Id, belongs_to
from annotator.store.enums import DocumentRole, ScreenKind


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    folder: Mapped[str] = mapped_column(unique=True)
    # One name, or two joined by " + ". A live trunk with other backbones is replaced.
    backbone: Mapped[str]
    # Of the vectors of every aspect, in every release.
    width: Mapped[int] = mapped_column(server_default="384")
    seed: Mapped[int]
    screen: Mapped[ScreenKind]
    highlight: Mapped[bool] = mapped_column(default=False)
    archived: Mapped[bool] = mapped_column(default=False)
    # The number of the live version; while `pinned`, no other takes its place.
    live_version: Mapped[int | None]
    pinned: Mapped[bool] = mapped_column(default=False)
    # Rises whenever documents are added or removed.
    corpus_revision: Mapped[int] = mapped_column(default=0)
    # None for the installation's own.
    label_studio_id: Mapped[int | None] = mapped_column(ForeignKey("label_studios.id"))
    created_at: Mapped[Created]

    aspects: Mapped[list["Aspect"]] = relationship(order_by="Aspect.id", lazy="selectin", viewonly=True)


class Aspect(Base):
    __tablename__ = "aspects"
    __table_args__ = (UniqueConstraint("study_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies")
    # It never changes: model files know the aspect by it, in whichever installation they are.
    name: Mapped[str]
    paused: Mapped[bool] = mapped_column(default=False)

    wordings: Mapped[list["Wording"]] = relationship(order_by="Wording.id", lazy="selectin", viewonly=True)

    @property
    def wording(self) -> "Wording":
        return self.wordings[-1]

    @property
    def description(self) -> str:
        return self.wording.description


class Wording(Base):
    """How an aspect was described at one time. Rewording adds a row, as questions refer to these."""

    __tablename__ = "wordings"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects")
    description: Mapped[str]
    guidelines: Mapped[str] = mapped_column(default="")
    created_at: Mapped[Created]


class Document(Base):
    """Removing a document erases its text and keeps the row, to which the ledger refers."""

    __tablename__ = "documents"
    __table_args__ = (
        UniqueConstraint("study_id", "key"),
        Index(None, "study_id", "role", "id", "text_hash"),
        Index(None, "study_id", "text_hash", "role"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies", index=False)
    # The id that users see.
    key: Mapped[str]
    title: Mapped[str]
    # The whole text as encoders read it, beginning with the title.
    text: Mapped[str]
    text_hash: Mapped[str]
    words: Mapped[int]
    fields: Mapped[dict[str, Any]]
    # Space-separated `doi:…` and `pmid:…`; after a removal, the fingerprints that keep it out.
    identifiers: Mapped[str]
    role: Mapped[DocumentRole]


class Annotator(Base):
    __tablename__ = "annotators"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)


class Exclusion(Base):
    """An annotator whose judgments a study keeps, but does not learn from."""

    __tablename__ = "exclusions"

    study_id: Mapped[int] = belongs_to("studies", index=False, primary_key=True)
    annotator_id: Mapped[int] = belongs_to("annotators", index=False, primary_key=True)
