"""Runs on the connection that `annotator.database.Database` hands over, inside its transaction."""

from alembic import context

from augment.annotator.store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
context.run_migrations()
