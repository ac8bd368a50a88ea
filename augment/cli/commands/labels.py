from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, track

if TYPE_CHECKING:
    from augment.annotator.answers.importing import Imported
    from augment.labelling.annotators import Standing

app = typer.Typer(help="Bring labels in from elsewhere, or set some aside.", no_args_is_help=True)
Annotator = Annotated[str, typer.Option(help="A person or a model, as `user list` names them.")]


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table of item, annotator and label.")],
    model: Annotated[bool, typer.Option("--model", help="The annotators are models.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace even answers that were given since.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Store labels from a spreadsheet, a crowd platform or a script."""
    from augment.labelling.files import import_labels

    imported = import_labels(context.obj, file, model=model, overwrite=overwrite, track=track)
    emit(imported, as_json, _show_imported)


@app.command()
def exclude(context: typer.Context, annotator: Annotator, as_json: Json = False) -> None:
    """Take an annotator's labels and rulings out of agreement and curation. They are kept."""
    from augment.labelling.annotators import exclude_annotator

    emit(exclude_annotator(context.obj, annotator), as_json, _show_standing)


@app.command()
def include(context: typer.Context, annotator: Annotator, as_json: Json = False) -> None:
    """Let an excluded annotator's labels and rulings count again."""
    from augment.labelling.annotators import include_annotator

    emit(include_annotator(context.obj, annotator), as_json, _show_standing)


def _show_imported(imported: "Imported") -> None:
    say(f"Read {imported.labels:,} labels and stored {imported.added + imported.changed:,}.")
    for count, what in (
        (imported.changed, "of those replace an earlier answer"),
        (imported.unchanged, "were there already"),
        (imported.outdated, "are older than their annotator's answer; --overwrite stores them"),
    ):
        if count:
            say(f"  {count:,} {what}.")
    for kind, names in (("People", imported.people), ("Models", imported.models)):
        if names:
            more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
            say(f"{kind}: {', '.join(names[:10])}{more}.")


def _show_standing(standing: "Standing") -> None:
    work = f"{standing.annotator}'s {standing.labels:,} labels and {standing.rulings:,} rulings"
    undo = "are set aside. `augment labels include` puts them back"
    say(f"{work} {undo if standing.excluded else 'count'}.")
