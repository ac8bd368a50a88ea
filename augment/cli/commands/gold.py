from typing import Annotated

import typer

from augment.cli.options import Corpus, Json
from augment.cli.terminal import emit, say


def gold(
    context: typer.Context,
    corpus: Corpus,
    practice: Annotated[int, typer.Option(min=0, help="Pairs to start with, with feedback.")] = 14,
    hidden: Annotated[int, typer.Option(min=0, help="Pairs to mix in unannounced.")] = 50,
    as_json: Json = False,
) -> None:
    """Queue pairs with known answers, to train annotators and to measure their accuracy."""
    from augment.selection import known

    added = known.add_known(context.obj, corpus, practice, hidden)
    emit(
        added, as_json, lambda n: say(f"Added {n['practice']} practice and {n['gold']} gold pairs.")
    )
