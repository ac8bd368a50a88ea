"""The `augment` command."""

import atexit
import gc
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from augment.cli.commands import labels, labelstudio, user
from augment.cli.commands.agreement import agreement
from augment.cli.commands.backup import backup, restore
from augment.cli.commands.compare import compare
from augment.cli.commands.connectives import connectives
from augment.cli.commands.curate import curate
from augment.cli.commands.evaluate import evaluate
from augment.cli.commands.export import export, rehydrate
from augment.cli.commands.extract import extract
from augment.cli.commands.fetch import fetch
from augment.cli.commands.gold import gold
from augment.cli.commands.grid import grid
from augment.cli.commands.import_ import import_
from augment.cli.commands.predict import predict
from augment.cli.commands.publish import publish
from augment.cli.commands.rank import rank
from augment.cli.commands.reliability import reliability
from augment.cli.commands.report import report
from augment.cli.commands.rerun import rerun
from augment.cli.commands.reserve import reserve
from augment.cli.commands.retrain import retrain
from augment.cli.commands.serve import serve
from augment.cli.commands.simulate import simulate
from augment.cli.commands.status import status
from augment.cli.commands.train import train
from augment.cli.commands.withdraw import withdraw
from augment.cli.terminal import err, say
from augment.discourse.errors import UserError
from augment.workspace import Workspace

PANELS = {
    "Mine": (fetch, import_, connectives, extract, reserve, withdraw),
    "Label": (serve, status, rank, simulate, agreement, reliability, gold, backup, restore),
    "Train": (curate, train, retrain, evaluate, compare, predict, grid),
    "Publish": (report, rerun, publish, export, rehydrate),
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in PANELS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
app.add_typer(user.app, name="user", rich_help_panel="Label")
app.add_typer(labels.app, name="labels", rich_help_panel="Label")
app.add_typer(labelstudio.app, name="labelstudio", rich_help_panel="Label")


def _version(asked: bool) -> None:
    if asked:
        say(f"discourse-augment {version('discourse-augment')}")
        raise typer.Exit


@app.callback()
def open_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path,
        typer.Option(
            "--workspace", "-w", envvar="AUGMENT_WORKSPACE", help="The folder to work in."
        ),
    ] = Path("workspace"),
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print it and stop.")
    ] = False,
) -> None:
    """Mine, label and retrain on more examples of the rare implicit discourse relations."""
    context.obj = Workspace(workspace)
    context.obj.clear_abandoned_writes()
    if context.invoked_subcommand not in ("serve", "restore"):  # These open their own.
        context.with_resource(context.obj.connection())


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(100_000)  # Commands hold many small records, and few of them in cycles.
    atexit.register(gc.freeze)  # Looking through torch for garbage on the way out takes a second.
    try:
        app(arguments, prog_name="augment")
    except (UserError, OSError) as error:
        err.print(f"Error: {error}", style="red", soft_wrap=True)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == 130:
            err.print("Stopped. Nothing was left half written.")
        raise
