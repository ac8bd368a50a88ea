"""Fuller rulings, gold copies of the team's pairs, and what each worker did in each crowd."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("rulings", sa.Column("direction", sa.Text))
    op.add_column("rulings", sa.Column("second", sa.Text))
    op.add_column("workers", sa.Column("ending", sa.Text))
    for name in ("qualifying_right", "qualifying_pairs"):
        op.add_column("workers", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    # Alembic would copy the whole table to add a foreign key on SQLite.
    for table, name, target in (
        ("pairs", "copy_of", "pairs"),
        ("assignments", "crowd_id", "crowds"),
    ):
        key = f"CONSTRAINT fk_{table}_{name} REFERENCES {target} (id)"
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} INTEGER {key}")
    is_copy = sa.text("copy_of IS NOT NULL")
    op.create_index(
        "ix_pairs_copy_of", "pairs", ["copy_of"], sqlite_where=is_copy, postgresql_where=is_copy
    )
    _fill_in_workers()
    op.drop_column("workers", "start")


def _fill_in_workers() -> None:
    """`start` was how many pairs a worker had been given when they qualified for a crowd."""
    op.execute(
        """UPDATE assignments SET crowd_id = (
            SELECT max(crowd_id) FROM workers
            WHERE workers.user_id = assignments.user_id AND passed AND start < assignments.turn
        ) WHERE user_id IN (SELECT user_id FROM workers)"""
    )
    op.execute(
        """UPDATE workers SET
            qualifying_pairs = (SELECT count(*) FROM pairs WHERE stream = 'practice'),
            qualifying_right = (
                SELECT count(*) FROM assignments
                JOIN labels ON labels.id = assignments.label_id
                JOIN pairs ON pairs.id = assignments.pair_id
                WHERE assignments.user_id = workers.user_id
                AND stream = 'practice' AND choice = sense
            )
        WHERE passed IS NOT NULL AND crowd_id IN (SELECT id FROM crowds WHERE pass_mark > 0)"""
    )
    op.execute("UPDATE workers SET ending = 'screened-out' WHERE NOT passed")
    op.execute(
        """UPDATE workers SET ending = 'finished'
        WHERE (SELECT cap FROM crowds WHERE id = workers.crowd_id) <= (
            SELECT count(*) FROM assignments
            WHERE user_id = workers.user_id AND crowd_id = workers.crowd_id
            AND state IN ('answered', 'excluded')
        )"""
    )
