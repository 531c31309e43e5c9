"""What is known of how far annotators can be trusted."""

from sqlalchemy.orm import Mapped

from annotator.store.columns import NEVER_REUSE_IDS, Base, Id, belongs_to


class Gold(Base):
    """A question whose answer an admin vouches for."""

    __tablename__ = "gold"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    aspect_id: Mapped[int] = belongs_to("aspects")
    question_id: Mapped[int] = belongs_to("questions", index=False, unique=True)
    answer: Mapped[str]
    reason: Mapped[str]


class Forecast(Base):
    """The side that the live model put nearer, before it had learned any answer to the question."""

    __tablename__ = "forecasts"

    question_id: Mapped[int] = belongs_to("questions", index=False, primary_key=True)
    aspect_id: Mapped[int] = belongs_to("aspects")
    side: Mapped[str]


class Flag(Base):
    """Why an annotator was named and excluded. It stays if they are restored, so it happens only once."""

    __tablename__ = "flags"

    study_id: Mapped[int] = belongs_to("studies", index=False, primary_key=True)
    annotator_id: Mapped[int] = belongs_to("annotators", index=False, primary_key=True)
    reason: Mapped[str]
