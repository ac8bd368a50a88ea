from typing import TYPE_CHECKING, Annotated, Literal

import typer

from augment.commands.options import Changes, Corpus, Encoder, Json, Name, Preset, Seeds, changed
from augment.terminal import emit, say, table, track
from discourse import senses

if TYPE_CHECKING:
    from augment.rounds import Round
    from model.comparison import Change

ARMS = {
    "baseline": "the baseline",
    "corrected": "the baseline corrected for priors",
    "control": "the control (as many random unreviewed pairs)",
    "retrained": "the retrained model",
}


def retrain(
    context: typer.Context,
    corpus: Corpus,
    preset: Preset = "fast",
    seeds: Seeds = 3,
    weak: Annotated[
        bool,
        typer.Option("--weak", help="Also add unreviewed pairs, under their connective's sense."),
    ] = False,
    folds: Annotated[
        Literal["document", "section"] | None,
        typer.Option(help="Compare by cross-validation over the whole corpus, by this unit."),
    ] = None,
    encoder: Encoder = None,
    changes: Changes = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Curate, train with and without the added pairs, and compare."""
    from augment import rounds, runs

    settings = runs.settings_for(context.obj, preset, changed(changes, encoder=encoder))
    result = rounds.retrain(
        context.obj, corpus, settings, seeds=seeds, weak=weak, by=folds, name=name, track=track
    )
    emit(result, as_json, show)


def show(result: "Round") -> None:
    say(f"Added {result.curated:,} curated and {result.unreviewed:,} unreviewed pairs.")
    if result.simulated:
        say(f"{result.simulated:,} of the curated pairs have simulated labels.")
    where = f"in folds by {result.folds}" if result.folds else "of the test part"
    say(f"Level 2, in percent, on {result.n:,} natural implicit relations {where}.\n")
    scores = ([ARMS[arm], f"{s.accuracy:%}", f"{s.macro_f1:%}"] for arm, s in result.arms.items())
    table(["model", "accuracy", "macro-F1"], scores)

    main = result.against[result.reference]
    say(f"Before is {ARMS[result.reference]}; after is {ARMS['retrained']}.\n")
    rows = [
        [senses.short(sense), result.added.get(sense, 0), result.support[sense], *_cells(change)]
        for sense, change in main.f1.items()
    ]
    rows.append(["macro-F1", sum(result.added.values()), result.n, *_cells(main.macro_f1)])
    rows.append(["accuracy", "", "", *_cells(main.accuracy)])
    table(["F1", "added", "test", "before", "after", "change", "95% interval"], rows)
    if control := result.against.get("control"):
        say(f"Against {ARMS['control']}: {control.verdict}.")
    say(f"Verdict, against {ARMS[result.reference]}: {result.verdict}.")
    say(f"The retrained model is the run {result.run}.")


def _cells(change: "Change | None") -> list[str]:
    if change is None:
        return ["absent", "", "", ""]
    before, after = 100 * change.before, 100 * change.after
    bounds = [f"{100 * bound:+.1f}" for bound in change.interval or ()]
    return [
        f"{before:.1f}",
        f"{after:.1f}",
        f"{after - before:+.1f}",
        " to ".join(bounds) or "too few",
    ]
