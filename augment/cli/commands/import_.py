from pathlib import Path
from typing import Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table
from augment.corpus import corpora


def import_(
    context: typer.Context,
    path: Path,
    source: Annotated[corpora.Format, typer.Option(help="The corpus's format.")],
    name: Annotated[str, typer.Option(help="What to call it.")],
    splits: Annotated[
        str | None, typer.Option(help="A file of splits, or ji, lin, kim1 to kim12 or costa.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Import a gold corpus. Without splits, it is all test data."""
    emit(corpora.import_corpus(context.obj, source, path, name, splits), as_json, show)


def show(manifest: corpora.Manifest) -> None:
    say(f"Imported {manifest.documents:,} documents as {manifest.name}.\n")
    parts = next(iter(manifest.relations.values()))
    table(["type", *parts], ([kind, *n.values()] for kind, n in manifest.relations.items()))
    if "test2" in parts:
        say("test2 is held out, and scored only by `augment evaluate --split test2`.")
    if manifest.unrelated:
        say(f"{manifest.unrelated:,} EntRel and NoRel lines are kept as pairs with no relation.\n")
    if manifest.left_out:
        reasons = manifest.left_out.items()
        rows = ([reason, Path(places[0]).name, len(places)] for reason, places in reasons)
        table(["left out", "first at", "lines"], rows, text_columns=2)
        say(f"Every such line is listed in corpora/{manifest.name}/manifest.json.")
