from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table

if TYPE_CHECKING:
    from augment.annotator.agreement.summary import Summary


def agreement(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Option("--from", help="A table of item, annotator and label instead.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how well the annotators agree."""
    from augment.annotator.agreement import sheets, sources, summary

    if file:
        return emit(summary.summarise(sheets.from_file(file)), as_json, show)
    with context.obj.reading() as session:
        labels = sources.from_database(session)
    return emit(summary.summarise_workspace(labels), as_json, show)


def show(summary: "Summary") -> None:
    say(f"{summary.labels:,} labels by {summary.annotators:,} annotators.")
    if summary.simulated:
        say(f"{summary.simulated:,} of them are simulated, not the work of people.")
    say(f"On {summary.scope} ({summary.alpha.n:,} with two or more labels), with 95% intervals:")
    say(f"  Krippendorff's alpha  {summary.alpha}")
    say(f"  Raw agreement         {summary.raw}\n")
    for title, statistic, counted, rows in summary.tables():
        if any(count for *_, count in rows):
            cells = ([name, "undefined" if e.value is None else e, n] for name, e, n in rows)
            table([title, statistic, counted], cells)
