"""The language model that a study is connected to, and what it said besides its answers."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from annotator.store.columns import Base, Created, belongs_to
from annotator.store.enums import ModelState


class LanguageModel(Base):
    """Its key is in a file, with the study's other secrets. It is never copied with a study."""

    __tablename__ = "language_models"

    study_id: Mapped[int] = belongs_to("studies", index=False, primary_key=True)
    url: Mapped[str]
    name: Mapped[str]
    most_questions: Mapped[int]
    most_tokens: Mapped[int]
    # How many requests may be in flight at once.
    parallel: Mapped[int]
    # A request is counted before it is sent, so that a kill cannot hide it from the caps.
    questions: Mapped[int] = mapped_column(default=0)
    tokens: Mapped[int] = mapped_column(default=0)
    state: Mapped[ModelState] = mapped_column(default=ModelState.OFF)
    # Why it stopped or rests, in plain words.
    message: Mapped[str] = mapped_column(default="")
    resting_until: Mapped[datetime | None]
    # When an admin last changed or started it. Work that began earlier stops.
    changed_at: Mapped[Created]


class ModelReply(Base):
    """A language model has questions of its own, each with one judgment and one of these."""

    __tablename__ = "model_replies"

    question_id: Mapped[int] = belongs_to("questions", index=False, primary_key=True)
    aspect_id: Mapped[int] = belongs_to("aspects")
    is_sure: Mapped[bool]
    # It may quote the documents, so it is erased with any of them.
    reason: Mapped[str]
    # Why the reply could not be used. Its judgment is then a skip.
    problem: Mapped[str]
    tokens: Mapped[int]
