"""Studies get a vector width, trunks name their backbone, and the default backbone gains a second one."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("studies", sa.Column("width", sa.Integer(), nullable=False, server_default="384"))
    op.add_column("trunks", sa.Column("backbone", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE trunks SET backbone = (SELECT backbone FROM studies WHERE id = trunks.study_id)")
    # A worker sees that the live trunk has another backbone than its study, and makes a new one.
    op.execute(
        "UPDATE studies SET backbone = 'intfloat/e5-small-v2 + sentence-transformers/all-MiniLM-L6-v2' "
        "WHERE backbone = 'intfloat/e5-small-v2'"
    )
