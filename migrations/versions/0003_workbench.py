"""Guidelines, corrected boundaries, search, crowds, and sign-ins that the server can end."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, name, kind, default in (
        ("pairs", "crowd_size", sa.Integer(), sa.text("0")),
        ("pairs", "public", sa.Boolean(), sa.false()),
        ("pairs", "passage", sa.Text(), None),
        ("pairs", "searchable", sa.Text(), sa.text("''")),
        ("labels", "bounds", sa.Text(), None),
        ("labels", "guidelines", sa.Integer(), sa.text("0")),
        ("assignments", "revealed", sa.Boolean(), sa.false()),
        ("rulings", "bounds", sa.Text(), None),
        ("rulings", "lapsed", sa.Boolean(), sa.false()),
    ):
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )
    _create_tables()
    _fill_searchable()
    op.drop_index("ix_pairs_outcome_pairs_answers_pairs_stream", "pairs")
    outcome = ["outcome", "stream", "answers", "enough", "crowd_size", "withdrawn"]
    op.create_index("ix_pairs_outcome", "pairs", [*outcome, "sense", "capped"])
    op.create_index("ix_assignments_user_id_assignments_state", "assignments", ["user_id", "state"])
    op.create_index("ix_pairs_stream_pairs_taken", "pairs", ["stream", "taken"])
    op.execute(
        """UPDATE assignments SET revealed = true WHERE (state = 'skipped' AND label_id IS NULL)
        OR (pair_id, user_id) IN (SELECT pair_id, user_id FROM rulings)"""
    )


def _create_tables() -> None:
    def needed(kind: type[sa.Text | sa.Integer | sa.DateTime], *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name in names]

    def link(name: str, primary_key: bool = False) -> sa.Column[int]:
        key = sa.ForeignKey(f"{name}s.id")
        return sa.Column(f"{name}_id", sa.Integer, key, nullable=False, primary_key=primary_key)

    op.create_table(
        "editions",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        link("user"),
        *needed(sa.Text, "content"),
        *needed(sa.DateTime, "at"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("token_hash", sa.Text, primary_key=True),
        link("user"),
        *needed(sa.DateTime, "at"),
    )
    op.create_table("claims", link("user", True), link("pair"), *needed(sa.DateTime, "expires"))
    op.create_table(
        "crowds",
        sa.Column("id", sa.Integer, primary_key=True),
        *needed(sa.Text, "name", "secret", "consent", "completion_code", "screened_code"),
        *needed(sa.Integer, "votes", "cap", "places", "pass_mark"),
        sa.Column("open", sa.Boolean, nullable=False),
        sa.UniqueConstraint("name"),
        sa.UniqueConstraint("secret"),
    )
    op.create_table(
        "workers",
        link("user", True),
        link("crowd", True),
        *needed(sa.Text, "platform_id"),
        sa.Column("passed", sa.Boolean),
        *needed(sa.Integer, "start"),
        *needed(sa.DateTime, "at"),
    )


def _fill_searchable() -> None:
    connection, last = op.get_bind(), -1
    some = sa.text("SELECT id, content FROM pairs WHERE id > :last ORDER BY id LIMIT 5000")
    while rows := connection.execute(some, {"last": last}).all():
        texts = ((id, "{arg1} {arg2}".format_map(json.loads(content))) for id, content in rows)
        connection.execute(
            sa.text("UPDATE pairs SET searchable = :text WHERE id = :id"),
            [{"id": id, "text": text.replace("\0", "").casefold()} for id, text in texts],
        )
        last = rows[-1].id
