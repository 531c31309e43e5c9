"""Accounts with roles, sign-ins that the server can end, and named tokens for one study."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer()),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "password_hash", "role")),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("name", name="uq_accounts_name"),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO accounts (name, password_hash, role) SELECT name, password_hash, 'admin' FROM admins"
    )
    op.drop_table("admins")
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text()),
        sa.Column("account_id", sa.Integer(), nullable=False, index=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_sign_ins"),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_sign_ins_account_id", ondelete="CASCADE"
        ),
    )
    with op.batch_alter_table("tokens", table_kwargs={"sqlite_autoincrement": True}) as tokens:
        tokens.add_column(sa.Column("name", sa.Text()))
        tokens.add_column(sa.Column("study_id", sa.Integer()))
        tokens.create_unique_constraint("uq_tokens_name", ["name"])
        tokens.create_foreign_key("fk_tokens_study_id", "studies", ["study_id"], ["id"], ondelete="CASCADE")
        tokens.create_index("ix_tokens_study_id", ["study_id"])
