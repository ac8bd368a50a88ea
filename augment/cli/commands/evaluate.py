from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from augment.cli.options import Json, RunName
from augment.cli.terminal import emit, figure, say, table, track
from augment.discourse import senses
from augment.discourse.relation import Split

if TYPE_CHECKING:
    from augment.model.evaluation.metrics import Score
    from augment.runs.evaluating import Evaluation


def evaluate(
    context: typer.Context,
    run: RunName,
    corpus: Annotated[
        str | None, typer.Option(help="An imported corpus. If none, the reserved pairs.")
    ] = None,
    split: Annotated[Split, typer.Option(help="The part to score on.")] = "test",
    as_json: Json = False,
) -> None:
    """Score a run on a corpus's implicit relations, or on the reserved pairs."""
    from augment.runs import evaluating

    result = evaluating.evaluate(context.obj, run, corpus, split, track)
    emit(result, as_json, lambda _: show(result, split))


def show(result: "Evaluation", split: str) -> None:
    levels = {"level1": result.level1, "level2": result.level2, "level3": result.level3}
    trivial = {f"level2, {name}": scores["level2"] for name, scores in result.baselines.items()}
    show_levels(split, levels | trivial)
    if score := result.level2:
        rows = (
            [senses.short(name), s.support or "absent", *map(figure, (s.precision, s.recall, s.f1))]
            for name, s in score.senses.items()
        )
        table(["sense", "support", "precision", "recall", "F1"], rows)
        intervals = {"accuracy": score.accuracy_interval, "macro-F1": score.macro_f1_interval}
        for name, bounds in intervals.items():
            if bounds:
                say(f"Level-2 {name}, 95% over documents: {bounds[0]:.3f} to {bounds[1]:.3f}")
    say(f"Not scored, because outside the label set: {result.outside_label_set:,}")
    say(f"Not scored, because their text was trained on: {result.seen_in_training:,}")
    for warning in result.warnings:
        say(warning)


def show_levels(split: str, levels: Mapping[str, "Score | None"]) -> None:
    rows = (
        [
            name,
            s.n,
            *map(figure, (s.accuracy, s.macro_f1, s.weighted_f1, s.js, s.calibration_error)),
        ]
        for name, s in levels.items()
        if s
    )
    table([split, "n", "accuracy", "macro-F1", "weighted F1", "JS", "ECE"], rows)
