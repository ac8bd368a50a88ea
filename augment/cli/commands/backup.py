from pathlib import Path
from typing import Any

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, warn


def backup(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Copy the labels and all that they need to a new file. Safe while the server runs."""
    from augment.workspace import backups

    rows = backups.backup(context.obj, file)
    emit(rows, as_json, lambda _: say(f"Copied {_contents(rows)} to {file}."))


def restore(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Fill an unused workspace, with a database of either kind, from a backup."""
    from augment.workspace import backups

    rows = backups.restore(context.obj, file)
    emit(rows, as_json, lambda _: say(f"Restored {_contents(rows)}."))
    for path in rows["set_aside"]:
        warn(f"The workspace keeps its own {Path(path).name}. The backup's differs, and is {path}.")


def _contents(rows: dict[str, Any]) -> str:
    counted = "{users:,} people, {pairs:,} pairs, {labels:,} labels and {files:,} files"
    return counted.format(**rows)
