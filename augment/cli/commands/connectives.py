from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Corpus, Json
from augment.cli.terminal import emit, figure, say, table
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.extraction.connectives.omissibility import Measures


def connectives(
    context: typer.Context,
    corpus: Corpus,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the two measures to a .png, .svg or .pdf file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure how freely each connective can be left out."""
    from augment.selection import mining

    measures = mining.measures(context.obj, corpus)
    if plot:
        from augment.reporting import plots

        plots.omissibility(measures, corpus, plot)
    emit(measures, as_json, show)


def show(measures: list["Measures"]) -> None:
    rows = [
        [
            m.connective,
            m.omissibility or "not enough data",
            f"{senses.short(senses.top(m.senses))} {max(m.senses.values()):.0%}",
            m.explicit,
            m.implicit,
            *(
                figure(x, 2)
                for x in (m.omission_rate, m.context_differential, m.chance_differential)
            ),
        ]
        for m in measures
        if m.omission_rate is not None
    ]
    header = [
        "connective",
        "class",
        "top sense",
        "explicit",
        "implicit",
        "omission",
        "context",
        "chance",
    ]
    table(header, rows, text_columns=3)
    say("omission: implicit uses over all uses. context: how far the words of the two kinds of use")
    say("differ. chance: what samples of those sizes would differ by anyway.")
    say(f"{len(measures) - len(rows)} rarer connectives have not enough data; --json lists them.")
