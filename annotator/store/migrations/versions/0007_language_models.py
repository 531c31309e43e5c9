"""A study's language model, and its replies."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "language_models",
        _reference("language_models", "study_id", "studies"),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("url", "name", "state", "message")),
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("most_questions", "most_tokens", "parallel", "questions", "tokens")
        ),
        sa.Column("resting_until", sa.DateTime()),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", name="pk_language_models"),
    )
    op.create_table(
        "model_replies",
        _reference("model_replies", "question_id", "questions"),
        _reference("model_replies", "aspect_id", "aspects"),
        sa.Column("is_sure", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("reason", "problem")),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("question_id", name="pk_model_replies"),
    )
    op.create_index("ix_model_replies_aspect_id", "model_replies", ["aspect_id"])


def _reference(table: str, column: str, target: str) -> sa.Column:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, nullable=False)
