from pathlib import Path
from typing import Annotated, Literal

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say
from augment.discourse.errors import UserError

Output = Annotated[Path, typer.Option(help="The file or folder to write.")]


def export(
    context: typer.Context,
    output: Output,
    corpus: Annotated[str | None, typer.Option(help="An imported corpus.")] = None,
    dataset: Annotated[str | None, typer.Option(help="A curated dataset's id.")] = None,
    form: Annotated[
        Literal["pdtb"] | None,
        typer.Option("--format", help="Write a folder of PDTB-3 stand-off files."),
    ] = None,
    offsets: Annotated[
        bool, typer.Option("--offsets", help="Leave the text out, for licences that ask it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a corpus, or a dataset and its data card, as .jsonl, .csv, .rels or PDTB-3."""
    from augment.publishing import exporting

    if bool(corpus) == bool(dataset):
        raise UserError("Name one thing to export: either --corpus NAME or --dataset ID.")
    write = exporting.export_corpus if corpus else exporting.export_dataset
    name = corpus or dataset or ""
    _done(*write(context.obj, name, output, offsets=offsets, stand_off=bool(form)), as_json)


def rehydrate(
    context: typer.Context,
    published: Annotated[Path, typer.Argument(help="From `publish` or `export --offsets`.")],
    sources: Annotated[list[Path], typer.Argument(help="The transcripts, texts and corpora.")],
    output: Output,
    as_json: Json = False,
) -> None:
    """Put the text back into a published dataset, or a file of offsets."""
    from augment.publishing import rehydrating

    _done(rehydrating.rehydrate(context.obj, published, sources, output), [output], as_json)


def _done(n: int, files: list[Path], as_json: bool) -> None:
    names = " and ".join(map(str, files))
    emit({"n": n, "files": files}, as_json, lambda _: say(f"Wrote {n:,} relations: {names}"))
