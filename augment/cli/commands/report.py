from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, track, warn
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.reporting.page import ReportSummary


def report(
    context: typer.Context,
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="All if none.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="By default report.html, which the web app shows.", dir_okay=False),
    ] = None,
    corpus: Annotated[
        str | None, typer.Option(help="Analyse everything on this imported corpus.")
    ] = None,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(help="Also analyse another system's. Repeat for more.", dir_okay=False),
    ] = None,
    cue_free: Annotated[
        Path | None,
        typer.Option(help="Also export the test relations that have no cue.", dir_okay=False),
    ] = None,
    paper: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write a paper's tables and figures."),
    ] = None,
    parser: Annotated[str | None, typer.Option(help="A spaCy model, by name or folder.")] = None,
    test: Annotated[bool, typer.Option("--test", help="Analyse test data, not dev.")] = False,
    as_json: Json = False,
) -> None:
    """Write one HTML file on where and why the runs go wrong, and what to label next."""
    from augment.reporting import page

    written = page.report(
        context.obj,
        runs or [],
        output,
        corpus=corpus,
        predictions=predictions or [],
        cue_free=cue_free,
        paper=paper,
        parser=parser,
        test=test,
        track=track,
    )
    for note in written.notes:
        warn(note)
    emit(written, as_json, lambda _: show(written, cue_free))


def show(written: "ReportSummary", cue_free: Path | None) -> None:
    say(written.summary)
    say(f"Wrote {written.output}, on {', '.join(written.runs)}.")
    if cue_free:
        say(f"Wrote {written.cue_free:,} relations with no cue to {cue_free}.")
    if written.paper:
        say(f"Wrote {len(written.paper)} files for a paper. {written.paper[0]} shows them all.")
    if written.label_next:
        say(f"Senses that lack data: {', '.join(map(senses.short, written.label_next))}.")
