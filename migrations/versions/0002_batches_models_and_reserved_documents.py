"""Batches, models as annotators, exclusions, and documents that are set aside."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table, name, kind, default in (
        ("users", "is_model", sa.Boolean(), sa.false()),
        ("users", "excluded", sa.Boolean(), sa.false()),
        ("pairs", "capped", sa.Boolean(), sa.true()),
        ("pairs", "batch", sa.Text(), sa.text("''")),
        ("pairs", "withdrawn", sa.Boolean(), sa.false()),
        ("pairs", "enough", sa.Integer(), sa.text("0")),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.create_table(
        "reserved_documents",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_reserved_documents")),
    )
    op.execute("UPDATE pairs SET batch = 'earlier' WHERE stream IN ('ranked', 'random')")
    # Only a pair that had met the overlap could be ruled on.
    op.execute("UPDATE pairs SET enough = answers WHERE id IN (SELECT pair_id FROM rulings)")
