"""Backing a workspace up, and restoring it."""

from contextlib import closing
from pathlib import Path

from augment.annotator.store.database import Database
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.workspace import Workspace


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
