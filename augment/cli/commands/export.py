from pathlib import Path
from typing import Annotated

import typer

from augment.cli.options import Json, Output
from augment.cli.terminal import emit, say
from augment.discourse.errors import UserError


def export(
    context: typer.Context,
    output: Output,
    corpus: Annotated[str | None, typer.Option(help="An imported corpus.")] = None,
    dataset: Annotated[str | None, typer.Option(help="A curated dataset's id.")] = None,
    offsets: Annotated[
        bool, typer.Option("--offsets", help="Leave the text out, for licences that ask it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a corpus, or a dataset and its data card, as .jsonl, .csv or .rels."""
    from augment.corpus import corpora
    from augment.publishing import cards, exporting
    from augment.retraining import datasets

    if bool(corpus) == bool(dataset):
        raise UserError("Name one thing to export: either --corpus NAME or --dataset ID.")
    workspace, files = context.obj, [output]
    relations = (
        datasets.load(workspace, dataset) if dataset else corpora.load(workspace, corpus or "")
    )
    exporting.export(relations, output, offsets=offsets)
    if dataset:
        files.append(output.with_suffix(".card.md"))
        card = cards.data_card(datasets.manifest(workspace, dataset), offsets=offsets)
        card.save(files[-1])
    _done(len(relations), files, as_json)


def rehydrate(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file from `export --offsets`.")],
    sources: Annotated[list[Path], typer.Argument(help="The transcripts, texts and corpora.")],
    output: Output,
    as_json: Json = False,
) -> None:
    """Put the text back into a file of offsets."""
    from augment.publishing import exporting

    relations = exporting.rehydrate(context.obj, file, sources)
    exporting.export(relations, output)
    _done(len(relations), [output], as_json)


def _done(n: int, files: list[Path], as_json: bool) -> None:
    names = " and ".join(map(str, files))
    emit({"n": n, "files": files}, as_json, lambda _: say(f"Wrote {n:,} relations: {names}"))
