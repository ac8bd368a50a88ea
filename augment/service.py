"""The annotation service of a workspace: its database, its rules and its web app."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.database import Database
from annotator.settings import Rules
from augment.quotas import quotas
from augment.workspace import Workspace
from discourse.errors import UserError
from discourse.files import staged

if TYPE_CHECKING:
    from flask import Flask


def rules(workspace: Workspace) -> Rules:
    by_sense = quotas(workspace)
    return Rules(
        settings=workspace.config.annotation,
        labels=workspace.label_set,
        want={sense: quota.want for sense, quota in by_sense.items()},
        have={sense: quota.have for sense, quota in by_sense.items()},
    )


@contextmanager
def reading(workspace: Workspace) -> Iterator[Session]:
    with closing(Database(workspace.database_url, create=False)) as db, db.reading() as session:
        yield session


@contextmanager
def writing(workspace: Workspace) -> Iterator[Session]:
    with closing(Database(workspace.database_url)) as db, db.writing() as session:
        yield session


def create_app(path: str | Path | None = None) -> "Flask":
    """The WSGI app. It takes up new settings and corpora without a restart."""
    from annotator import web

    workspace = Workspace(path)
    in_force = rules(workspace)

    @lru_cache(maxsize=1)
    def rules_as_of(*changed: int) -> Rules:
        nonlocal in_force
        try:
            in_force = rules(Workspace(workspace.path))
        except UserError as error:
            app.logger.error("The earlier settings stay in force. %s", error)
        return in_force

    def current_rules() -> Rules:
        watched = (workspace.settings_file, workspace.corpora.path)
        return rules_as_of(*(file.stat().st_mtime_ns for file in watched if file.exists()))

    app = web.create_app(Database(workspace.database_url), current_rules, workspace.report)
    return app


def backup(workspace: Workspace, output: Path) -> dict[str, int]:
    """Copy the database, of either kind, to one SQLite file. Returns the rows of each table."""
    if output.exists():
        raise UserError(f"{output} exists already. Name a new file.")
    with closing(Database(workspace.database_url, create=False)) as source, staged(output) as draft:
        with closing(Database(f"sqlite:///{draft}")) as target:
            counts = source.copy_into(target)
        if not (counts["users"] or counts["pairs"]):
            raise UserError(f"{workspace.path} has no people or pairs to back up. Check -w.")
        return counts


def restore(workspace: Workspace, file: Path) -> dict[str, int]:
    if not file.is_file() or not file.stat().st_size:
        raise UserError(f"{file} is not a backup. Name a file that `augment backup` wrote.")
    with (
        closing(Database(f"sqlite:///{file}", create=False)) as source,
        closing(Database(workspace.database_url)) as target,
    ):
        return source.copy_into(target)
