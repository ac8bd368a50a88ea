from pathlib import Path
from typing import Annotated

import msgspec
import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, track
from augment.discourse.formats import jsonl


def rank(
    context: typer.Context,
    run: Annotated[str | None, typer.Argument(help="Make this run the current model.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="Also write the pairs, in order, to this .jsonl.", dir_okay=False),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rank the queue with the current model."""
    from augment.selection import ordering

    if output:
        jsonl.check_target(output)
    ranked = ordering.rank(context.obj, run, track)
    if output:
        jsonl.write((msgspec.structs.asdict(p) | {"shift": shift} for p, shift in ranked), output)
    result = {"current": context.obj.current_run, "ranked": len(ranked)}
    line = "The current model is {current}. It ranked {ranked:,} pairs."
    emit(result, as_json, lambda _: say(line.format_map(result)))
