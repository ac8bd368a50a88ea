"""The `augment` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from augment.commands import labelstudio, user
from augment.commands.agreement import agreement
from augment.commands.backup import backup, restore
from augment.commands.connectives import connectives
from augment.commands.curate import curate
from augment.commands.evaluate import evaluate
from augment.commands.export import export, rehydrate
from augment.commands.extract import extract
from augment.commands.fetch import fetch
from augment.commands.gold import gold
from augment.commands.grid import grid
from augment.commands.import_ import import_
from augment.commands.predict import predict
from augment.commands.rank import rank
from augment.commands.report import report
from augment.commands.retrain import retrain
from augment.commands.serve import serve
from augment.commands.simulate import simulate
from augment.commands.status import status
from augment.commands.train import train
from augment.terminal import err
from augment.workspace import Workspace
from discourse.errors import UserError

PANELS = {
    "Mine": (fetch, import_, connectives, extract),
    "Label": (serve, status, rank, simulate, agreement, gold, backup, restore),
    "Train": (curate, train, retrain, evaluate, predict, grid),
    "Publish": (report, export, rehydrate),
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
app.add_typer(user.app, name="user", rich_help_panel="Label")
app.add_typer(labelstudio.app, name="labelstudio", rich_help_panel="Label")


@app.callback()
def open_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path,
        typer.Option(
            "--workspace", "-w", envvar="AUGMENT_WORKSPACE", help="The folder to work in."
        ),
    ] = Path("workspace"),
) -> None:
    """Mine, label and retrain on more examples of the rare implicit discourse relations."""
    context.obj = Workspace(workspace)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="augment")
    except (UserError, OSError) as error:
        err.print(f"Error: {error}", style="red", soft_wrap=True)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == 130:
            err.print("Stopped. Nothing was left half written.")
        raise
