from typing import Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say


def withdraw(
    context: typer.Context,
    batch: Annotated[str, typer.Argument(help="As `extract` or `status` names it.")],
    undo: Annotated[bool, typer.Option("--undo", help="Put the batch back.")] = False,
    as_json: Json = False,
) -> None:
    """Take one extract's pairs out of the queue and of later datasets. Labels are kept."""
    from augment.selection import extracting

    result = extracting.withdraw(context.obj, batch, undo=undo)
    done = "is back in use" if undo else "is withdrawn, and --undo puts it back"
    line = f"{batch}, with {result.pairs:,} pairs and {result.labels:,} labels, {done}."
    emit(result, as_json, lambda _: say(line))
