from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from augment.cli.commands.agreement import AnnotatorColumn, ItemColumn, LabelColumns, listed
from augment.cli.options import Json, changed
from augment.cli.terminal import emit, say, track

if TYPE_CHECKING:
    from augment.annotator.answers.importing import Imported
    from augment.labelling.annotators import Standing
    from augment.labelling.models import Asked

app = typer.Typer(help="Bring labels in from elsewhere, or set some aside.", no_args_is_help=True)
Annotator = Annotated[str, typer.Option(help="A person or a model, as `user list` names them.")]


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table of item, annotator and label.")],
    model: Annotated[bool, typer.Option("--model", help="The annotators are models.")] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace even newer answers, or a person by a model."),
    ] = False,
    item_column: ItemColumn = None,
    annotator_column: AnnotatorColumn = None,
    label_columns: LabelColumns = None,
    as_json: Json = False,
) -> None:
    """Store labels from a spreadsheet, a crowd platform or a script."""
    from augment.labelling.files import import_labels

    imported = import_labels(
        context.obj,
        file,
        model=model,
        overwrite=overwrite,
        item_column=item_column,
        annotator_column=annotator_column,
        label_columns=listed(label_columns),
        track=track,
    )
    emit(imported, as_json, _show_imported)


@app.command()
def sheet(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new .xlsx or .csv file.")],
    limit: Annotated[int, typer.Option(min=1, help="The most pairs to write.")] = 200,
    annotator: Annotated[str, typer.Option(help="Who it is for, to leave out their pairs.")] = "",
    as_json: Json = False,
) -> None:
    """Write the next pairs as a blind sheet to fill in, which `labels import` reads back."""
    from augment.labelling.files import write_sheet

    n = write_sheet(context.obj, file, limit, annotator=annotator)
    blanks = "the labels" if annotator else "the labels, and a name under annotator in row 2"
    done = f"Wrote {n:,} pairs to {file}. Fill in {blanks}, then run `augment labels import` on it."
    emit({"n": n, "files": [file]}, as_json, lambda _: say(done))


@app.command()
def ask(
    context: typer.Context,
    url: Annotated[str, typer.Option(help="An OpenAI-compatible server, such as http://HOST/v1.")],
    model: Annotated[str, typer.Option(help="The model's name on that server.")],
    limit: Annotated[int | None, typer.Option(min=0, help="The most pairs to ask about.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A field of each request. Repeatable."),
    ] = None,
    parallel: Annotated[int, typer.Option(help="How many requests to send at a time.")] = 4,
    as_json: Json = False,
) -> None:
    """Have a language model label the next pairs. A key is read from AUGMENT_LLM_API_KEY."""
    from augment.labelling.models import ask_model

    options = {name: _typed(value) for name, value in changed(changes).items()}
    asked = ask_model(
        context.obj, url, model, limit, options=options, parallel=parallel, track=track
    )
    emit(asked, as_json, _show_asked)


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


def _typed(value: str) -> object:
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, TypeError):
        return value


def _show_asked(asked: "Asked") -> None:
    from augment.annotator.llm.asking import CUT_OFF_ADVICE

    figures = asked.agreement
    say(f"{asked.annotator} labelled {asked.labelled:,} pairs, and {asked.left:,} are left.")
    if asked.skipped or asked.unreadable:
        say(f"It skipped {asked.skipped:,}, and {asked.unreadable:,} replies held no answer.")
    if asked.cut_off:
        say(f"{asked.cut_off:,} of those were cut off. {CUT_OFF_ADVICE}")
    if asked.refused:
        say(f"The server refused {asked.refused:,} pairs. They go last in the next run.")
    for title, against in (
        ("With the gold pairs", figures.gold),
        ("With a person", figures.people),
        ("People with each other, on those pairs", figures.among_people),
    ):
        measured = f"agreement {against.raw}, alpha {against.alpha}, n = {against.raw.n:,}"
        say(f"{title}: {measured if against.raw.n else against.raw.reason}.")
    if figures.unanswered:
        say(f"Those figures leave out {figures.unanswered:,} pairs that it gave no label.")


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
