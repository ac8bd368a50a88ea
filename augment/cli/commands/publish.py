from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Json, Policy
from augment.cli.terminal import emit, say, warn
from augment.discourse.errors import UserError

if TYPE_CHECKING:
    from augment.publishing.hub import Publication


def publish(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", help="One for each split. By default the labels as they stand."),
    ] = None,
    run: Annotated[str | None, typer.Option(help="Write this run as a model instead.")] = None,
    policy: Policy = None,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", help="Of your labels or model, such as cc-by-4.0."),
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE=LICENCE", help="Include a source's text, under its licence."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the labels, or a run, as a folder for the Hugging Face hub. Nothing is uploaded."""
    from augment.publishing import hub

    declared = {}
    for assignment in text or []:
        source, equals, terms = assignment.rpartition("=")
        if not equals:
            raise UserError(f"--text {assignment} has no licence. Write it as SOURCE=LICENCE.")
        declared[source.strip()] = terms.strip()
    written = hub.publish(
        context.obj, folder, datasets or [], run=run, policy=policy, licence=licence, text=declared
    )
    for note in written.notes:
        warn(note)
    emit(written, as_json, show)


def show(written: "Publication") -> None:
    splits = ", ".join(f"{n:,} {split}" for split, n in written.splits.items())
    say(f"Wrote a {written.kind} to {written.folder}" + (f": {splits} pairs." if splits else "."))
    if written.withheld:
        say(f"{written.withheld:,} have no text. Readers put it back with `augment rehydrate`.")
    say("Nothing was uploaded. Read its README.md before you do that.")
