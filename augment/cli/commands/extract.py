from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table, track
from augment.discourse import senses
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.workspace import Workspace

if TYPE_CHECKING:
    from augment.selection.admission import Intake


def extract(
    context: typer.Context,
    source: Annotated[Literal["ted", "text", "pdtb"], typer.Option(help="What the paths hold.")],
    paths: Annotated[list[Path] | None, typer.Argument(help="For ted, data/ted/ if none.")] = None,
    connectives: Annotated[
        Literal["omissible", "all"], typer.Option(help="Which connectives to mine.")
    ] = "omissible",
    classes: Annotated[
        str | None, typer.Option(help="Take omissibility from this imported corpus.")
    ] = None,
    splits: Annotated[
        str | None, typer.Option(help="For pdtb: the splits, if the corpus is not imported.")
    ] = None,
    implicit: Annotated[
        bool,
        typer.Option(
            "--implicit",
            help="Also offer sentences with no connective, chosen by the current model.",
        ),
    ] = False,
    scan: Annotated[
        int,
        typer.Option(min=1, max=200_000, help="For --implicit: how many pairs the model reads."),
    ] = 5000,
    output: Annotated[
        Path | None,
        typer.Option(help="Write all pairs to this .jsonl; queue none.", dir_okay=False),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Mine on this Dask cluster.")] = None,
    as_json: Json = False,
) -> None:
    """Mine explicit relations, strip their connectives, and queue them for labelling."""
    from augment.selection import mining

    workspace = context.obj
    if output:
        jsonl.check_target(output)
    suggested = []
    if implicit:
        from augment.selection import ordering

        ordering.name(workspace)
        sample = mining.neighbours(workspace, source, paths or [], scan, track)
        suggested = ordering.suggest(workspace, sample, track)
    stripped = mining.mine(
        workspace,
        source,
        paths or [],
        everything=connectives == "all",
        classes=classes,
        scheme=splits,
        scheduler=scheduler,
        track=track,
    )
    pairs = chain(stripped, suggested)
    if not output:
        return emit(_queue(workspace, pairs), as_json, show)
    mined: Counter[str] = Counter()
    jsonl.write(_counting(pairs, mined), output)
    result = {"mined": mined.total(), "queued": 0, "senses": mined, "output": output}
    return emit(result, as_json, lambda _: show_written(mined, output))


def _queue(workspace: Workspace, pairs: Iterable[Relation]) -> "Intake":
    from augment.selection import admission

    intake = admission.enqueue(workspace, pairs)
    if intake.queued and workspace.current_run:
        from augment.selection import ordering

        ordering.rank(workspace, track=track)
    return intake


def show(intake: "Intake") -> None:
    rows = ([senses.short(s), n.mined, n.want, n.queued] for s, n in intake.senses.items())
    table(["sense", "mined", "quota", "queued now"], rows)
    say(f"Mined {intake.mined:,} pairs and queued {intake.queued:,}.")
    if intake.suggested:
        say(f"{intake.suggested:,} of those never had a connective, and were the model's choice.")
    if intake.already_queued:
        say(f"{intake.already_queued:,} were in the queue already.")
    if intake.held_out:
        say(f"{intake.held_out:,} were left out: their text is in a corpus's dev or test part.")


def show_written(mined: Counter[str], output: Path) -> None:
    table(["sense", "mined"], ([senses.short(sense), n] for sense, n in mined.most_common()))
    say(f"Wrote {mined.total():,} pairs to {output}.")


def _counting(pairs: Iterable[Relation], counts: Counter[str]) -> Iterator[Relation]:
    for pair in pairs:
        counts[pair.main_sense] += 1
        yield pair
