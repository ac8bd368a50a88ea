from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table, track
from augment.discourse import senses
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation

if TYPE_CHECKING:
    from augment.selection.admission import Intake


def extract(
    context: typer.Context,
    source: Annotated[
        Literal["ted", "text", "pdtb", "pairs"], typer.Option(help="What the paths hold.")
    ],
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
    sample: Annotated[
        int, typer.Option(min=0, max=200_000, help="Natural pairs to draw at random, for verdicts.")
    ] = 1000,
    implicit: Annotated[
        bool | None,
        typer.Option(
            help="Also offer sentences with no connective, chosen by the current model. "
            "On if there is one, except with --output.",
            show_default=False,
        ),
    ] = None,
    clauses: Annotated[
        bool | None,
        typer.Option(
            help="Also offer clauses that no connective joins in a sentence. On with --implicit.",
            show_default=False,
        ),
    ] = None,
    scan: Annotated[
        int | None,
        typer.Option(min=1, max=200_000, help="Choose from this many of them, instead of all."),
    ] = None,
    check: Annotated[
        bool | None,
        typer.Option(
            help="Have RoBERTa check the boundaries. On when the queue is ranked with it.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="Write all pairs to this .jsonl; queue none.", dir_okay=False),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Work on this Dask cluster.")] = None,
    as_json: Json = False,
) -> None:
    """Queue pairs for labelling: stripped explicit relations, natural pairs, or your own."""
    from augment.selection import extracting, ordering

    workspace, files = context.obj, paths or []
    options: dict[str, Any] = {
        "everything": connectives == "all",
        "classes": classes,
        "scheme": splits,
        "scheduler": scheduler,
        "clauses": clauses,
        "check": check,
        "track": track,
    }
    if output:
        jsonl.check_target(output)
        pairs = extracting.listed(workspace, source, files, bool(implicit), scan, **options)
        mined: Counter[str] = Counter()
        jsonl.write(_counting(pairs, mined), output)
        result = {"mined": mined.total(), "queued": 0, "senses": mined, "output": output}
        return emit(result, as_json, lambda _: show_written(mined, output))
    intake = extracting.extract(
        workspace, source, files, sample=sample, implicit=implicit, scan=scan, **options
    )
    if intake.queued and workspace.current_run:
        ordering.rank(workspace, track=track)
    return emit(intake, as_json, show)


def show(intake: "Intake") -> None:
    if rows := [[senses.short(s), n.mined, n.want, n.queued] for s, n in intake.senses.items()]:
        table(["sense", "found", "quota", "queued now"], rows)
    batch = f", as the batch {intake.batch}" if intake.batch else ""
    say(f"Found {intake.mined:,} pairs and queued {intake.queued:,}{batch}.")
    for count, what in (
        (intake.sampled, "of those are natural pairs drawn at random, for rounds to be judged on"),
        (intake.suggested, "of those are natural pairs that were chosen for their likely sense"),
        (intake.scanned, "natural pairs were scanned"),
        (intake.reserved, "of those are reserved as dev or test pairs, and will never train"),
        (intake.already_queued, "were in the queue already"),
        (intake.held_out, "were left out: their text is dev or test text"),
    ):
        if count:
            say(f"{count:,} {what}.")


def show_written(mined: Counter[str], output: Path) -> None:
    table(["sense", "mined"], ([senses.short(sense), n] for sense, n in mined.most_common()))
    say(f"Wrote {mined.total():,} pairs to {output}.")


def _counting(pairs: Iterable[Relation], counts: Counter[str]) -> Iterator[Relation]:
    for pair in pairs:
        counts[pair.main_sense if pair.senses else "no sense"] += 1
        yield pair
