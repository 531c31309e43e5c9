"""The ledger: screens, questions and judgments. Rows are only ever added, and hold no document text."""

from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.store.columns import NEVER_REUSE_IDS, Base, Created, Id, belongs_to
from annotator.store.enums import Layout, Purpose, Source


class Screen(Base):
    __tablename__ = "screens"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int] = belongs_to("studies")
    layout: Mapped[Layout]
    # {"documents": ids, the anchor first; "highlights": the sentences shown of each, if not all}
    shown: Mapped[dict[str, Any]]
    # The number of the version that proposed it; None for a random draw or an import.
    proposed_by: Mapped[int | None]
    created_at: Mapped[Created]

    questions: Mapped[list["Question"]] = relationship(
        order_by="Question.id", lazy="selectin", back_populates="screen"
    )


class Question(Base):
    __tablename__ = "questions"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # The id that clients see: random, so that an answer cannot land in another installation's question.
    key: Mapped[str] = mapped_column(unique=True)
    screen_id: Mapped[int] = belongs_to("screens")
    aspect_id: Mapped[int] = belongs_to("aspects")
    wording_id: Mapped[int] = belongs_to("wordings")
    anchor_id: Mapped[int] = belongs_to("documents")
    left_id: Mapped[int] = belongs_to("documents")
    right_id: Mapped[int] = belongs_to("documents")
    purpose: Mapped[Purpose]

    screen: Mapped[Screen] = relationship(back_populates="questions")


class Judgment(Base):
    """The highest `revision` is an annotator's current answer to a question; a deletion has no answer."""

    __tablename__ = "judgments"
    __table_args__ = (
        UniqueConstraint("question_id", "annotator_id", "revision"),
        Index(None, "aspect_id", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    question_id: Mapped[int] = belongs_to("questions", index=False)
    aspect_id: Mapped[int] = belongs_to("aspects", index=False)
    annotator_id: Mapped[int] = belongs_to("annotators")
    revision: Mapped[int]
    answer: Mapped[str | None]
    source: Mapped[Source]
    # Who made this change, where that is not the annotator.
    changed_by: Mapped[str | None]
    seconds: Mapped[float | None]
    created_at: Mapped[Created]
