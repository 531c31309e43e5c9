"""Kept groups, test sets, and what a measurement or a tuned trunk rests on."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("measurements", sa.Column("basis", sa.Text(), nullable=False, server_default=""))
    op.add_column("trunks", sa.Column("left_out", sa.JSON(), nullable=False, server_default="{}"))
    _create(
        "groups",
        {},
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("number", "shown_as")),
        sa.Column("name", sa.Text(), nullable=False),
        sa.UniqueConstraint("aspect_id", "number", name="uq_groups_aspect_id_number"),
    )
    _create(
        "group_members", {"document_id": "documents", "group_id": "groups"}, key=("aspect_id", "document_id")
    )
    _create(
        "holdouts",
        {},
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "name")),
        sa.UniqueConstraint("aspect_id", name="uq_holdouts_aspect_id"),
    )
    sides = dict.fromkeys(["anchor_id", "positive_id", "negative_id"], "documents")
    _create("holdout_items", sides, sa.Column("label", sa.Text()))
    op.create_index("ix_holdout_items_aspect_id", "holdout_items", ["aspect_id"])
    _create(
        "holdout_scores",
        {},
        sa.Column("head", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("value", "low", "high")),
        key=("aspect_id", "head"),
    )


def _create(
    table: str, references: dict[str, str], *own: sa.schema.SchemaItem, key: tuple[str, ...] = ("id",)
) -> None:
    """A table that belongs to an aspect."""
    has_id = key == ("id",)
    op.create_table(
        table,
        *([sa.Column("id", sa.Integer())] if has_id else []),
        *(
            sa.Column(
                column,
                sa.Integer(),
                sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}", ondelete="CASCADE"),
                nullable=column in ("positive_id", "negative_id"),
            )
            for column, target in ({"aspect_id": "aspects"} | references).items()
        ),
        *own,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        sqlite_autoincrement=has_id,
    )
    for column in references:
        op.create_index(f"ix_{table}_{column}", table, [column])
