"""Alembic revisions of the annotation database."""
