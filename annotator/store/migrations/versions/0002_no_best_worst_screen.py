"""Studies on the best-worst screen move to triplets. The ledger stays as it is."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("UPDATE studies SET screen = 'triplet' WHERE screen = 'best-worst'")
    # The bridge retires the tasks of stale offers, and still collects any answers to them.
    op.execute(
        "UPDATE offers SET state = 'stale' "
        "WHERE state = 'open' AND screen_id IN (SELECT id FROM screens WHERE layout = 'best-worst')"
    )
