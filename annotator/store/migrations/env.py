"""Alembic's entry point. `annotator.store.database` hands it an open connection."""

from alembic import context

from annotator.store.columns import Base

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
