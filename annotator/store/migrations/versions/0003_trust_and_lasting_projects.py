"""Gold questions, forecasts and flags. Projects last through changes, and more kinds of change are held."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "gold",
        sa.Column("id", sa.Integer()),
        _reference("gold", "aspect_id", "aspects"),
        _reference("gold", "question_id", "questions"),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_gold"),
        sa.UniqueConstraint("question_id", name="uq_gold_question_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_gold_aspect_id", "gold", ["aspect_id"])
    op.create_table(
        "forecasts",
        _reference("forecasts", "question_id", "questions"),
        _reference("forecasts", "aspect_id", "aspects"),
        sa.Column("side", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("question_id", name="pk_forecasts"),
    )
    op.create_index("ix_forecasts_aspect_id", "forecasts", ["aspect_id"])
    op.create_table(
        "flags",
        _reference("flags", "study_id", "studies"),
        _reference("flags", "annotator_id", "annotators"),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", "annotator_id", name="pk_flags"),
    )

    op.add_column("held_changes", sa.Column("reason", sa.Text(), nullable=False, server_default="changed"))
    op.add_column("held_changes", sa.Column("said", sa.Text(), nullable=False, server_default=""))
    op.add_column("offers", sa.Column("outdated", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_offers_project_id_outdated", "offers", ["project_id", "outdated"])
    op.add_column("projects", sa.Column("config", sa.Text(), nullable=False, server_default=""))
    op.add_column("projects", sa.Column("remote_created_at", sa.DateTime()))
    op.execute("ALTER TABLE projects DROP COLUMN shape")
    op.execute("ALTER TABLE projects DROP COLUMN instruction")

    # Links to closed projects were sent, and work again. Waiting tasks lack the fields of the new config.
    op.execute("UPDATE projects SET state = 'active' WHERE state = 'closed'")
    op.execute("UPDATE offers SET state = 'stale' WHERE state = 'open' AND channel = 'label-studio'")
    # The latest answered ones get those fields, as annotators can step back to them.
    op.execute(
        "UPDATE offers SET outdated = TRUE WHERE screen_id IN (SELECT screen_id FROM ("
        "SELECT screen_id, row_number() OVER (PARTITION BY project_id ORDER BY screen_id DESC) AS place "
        "FROM offers WHERE state = 'answered' AND project_id IS NOT NULL) AS answered WHERE place <= 100)"
    )


def _reference(table: str, column: str, target: str) -> sa.Column:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, nullable=False)
