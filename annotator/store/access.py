"""Who may come in: accounts, the browsers that are signed in to them, and API tokens."""

from sqlalchemy.orm import Mapped, mapped_column

from annotator.store.columns import NEVER_REUSE_IDS, Base, Created, Id, belongs_to
from annotator.store.enums import AccountRole, TokenRole


class Account(Base):
    __tablename__ = "accounts"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[AccountRole]


class SignIn(Base):
    """A cookie opens nothing once its row is gone."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = belongs_to("accounts")
    created_at: Mapped[Created]


class Token(Base):
    """An API token."""

    __tablename__ = "tokens"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(unique=True)
    role: Mapped[TokenRole]
    annotator_id: Mapped[int | None] = belongs_to("annotators")
    # Only a search token has these two.
    name: Mapped[str | None] = mapped_column(unique=True)
    study_id: Mapped[int | None] = belongs_to("studies")
    created_at: Mapped[Created]
