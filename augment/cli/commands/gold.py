from typing import Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say


def gold(
    context: typer.Context,
    corpus: Annotated[
        str | None, typer.Option(help="Also take hidden gold from this corpus.")
    ] = None,
    practice: Annotated[
        int | None,
        typer.Option(min=0, help="The most practice pairs. By default, one for each answer."),
    ] = None,
    hidden: Annotated[
        int, typer.Option(min=0, help="The most pairs to take from the corpus.")
    ] = 50,
    as_json: Json = False,
) -> None:
    """Queue the practice round, and hidden gold pairs that measure annotators' accuracy."""
    from augment.selection import known

    added = known.add_known(context.obj, corpus, practice, hidden)
    emit(
        added, as_json, lambda n: say(f"Added {n['practice']} practice and {n['gold']} gold pairs.")
    )
