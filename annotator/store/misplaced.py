"""Databases that release 0.1.0 put outside their workspace.

It read the path as a URL, so `my%20talks/augment.db` became `my talks/augment.db`, and
`why?/augment.db` became the file `why`.
"""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote

from augment.annotator.store import sqlite
from augment.discourse.atomic import atomic_write

log = logging.getLogger(__name__)


def recover(path: Path) -> None:
    """Copy such a database to `path`. It is not moved, since two workspaces may have shared it."""
    stray = Path(unquote(str(path).partition("?")[0]))
    if stray == path or path.exists() or not _holds_labels(stray):
        return
    if sqlite.Header.of(stray).name:  # Another workspace has been writing to it since.
        if path.parent.exists():
            log.warning(
                f"Release 0.1.0 kept the labels of {path.parent} in {stray}. If any are yours, "
                "back that workspace up and restore it here."
            )
        return
    with atomic_write(path) as draft:
        draft.touch(mode=0o600)
        with closing(sqlite.connect(stray)) as source, closing(sqlite.connect(draft)) as copy:
            source.backup(copy)
    log.warning(
        f"Release 0.1.0 kept this workspace's labels in {stray}. They have been copied to {path}. "
        "Delete the old file, unless it is another workspace's too."
    )


def _holds_labels(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite.connect(path)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        return {"alembic_version", "pairs", "labels"} <= tables
    return False
