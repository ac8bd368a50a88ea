from pathlib import Path
from typing import Annotated, Literal

import typer

from augment.cli.options import Json, Output
from augment.cli.terminal import emit, say, track


def predict(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="A run, a model's folder or its name on the hub.")],
    file: Annotated[
        Path, typer.Argument(help="JSON Lines with arg1 and arg2, or transcripts or texts.")
    ],
    output: Output,
    source: Annotated[
        Literal["ted", "text"], typer.Option(help="Read a text as speech, or as prose.")
    ] = "ted",
    as_json: Json = False,
) -> None:
    """Give the senses of each pair in a file, or of the relations in a transcript or a text."""
    from augment import predicting

    n = predicting.predict(context.obj, run, file, output, track, source=source)
    emit({"n": n, "output": output}, as_json, lambda _: say(f"Wrote {n:,} lines to {output}."))
