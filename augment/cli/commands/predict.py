from pathlib import Path
from typing import Annotated

import typer

from augment.cli.options import Json, Output, RunName
from augment.cli.terminal import emit, say, track


def predict(
    context: typer.Context,
    run: RunName,
    file: Annotated[Path, typer.Argument(help="JSON Lines with arg1 and arg2.")],
    output: Output,
    as_json: Json = False,
) -> None:
    """Add a run's sense probabilities to each line of a file."""
    from augment.retraining import predicting

    n = predicting.predict(context.obj, run, file, output, track)
    emit({"n": n, "output": output}, as_json, lambda _: say(f"Wrote {n:,} lines to {output}."))
