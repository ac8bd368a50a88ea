"""The `augment` command."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from augment import commands
from augment.terminal import err
from augment.workspace import Workspace
from discourse.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"augment.commands.{module.name}").app)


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
