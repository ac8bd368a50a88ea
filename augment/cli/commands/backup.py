from pathlib import Path

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say


def backup(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Copy people, queue and labels to a new file. Safe while the server runs."""
    from augment.workspace import backups

    rows = backups.backup(context.obj, file)
    emit(rows, as_json, lambda _: say(f"Copied {_contents(rows)} to {file}."))


def restore(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Fill an unused workspace's database, of either kind, from a backup."""
    from augment.workspace import backups

    rows = backups.restore(context.obj, file)
    emit(rows, as_json, lambda _: say(f"Restored {_contents(rows)}."))


def _contents(rows: dict[str, int]) -> str:
    return f"{rows['users']:,} people, {rows['pairs']:,} pairs and {rows['labels']:,} labels"
