from typing import TYPE_CHECKING, Annotated, Literal

import typer

from augment.cli.options import Changes, Corpus, Encoder, Json, Name, Preset, Seeds, changed
from augment.cli.terminal import emit, say, table, track
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.model.evaluation.comparison import Change
    from augment.retraining.rounds import Round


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
    cai: Annotated[
        bool, typer.Option("--cai", help="Also give the figure by Cai's protocol.")
    ] = False,
    encoder: Encoder = None,
    changes: Changes = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Curate, train with and without the added pairs, and compare."""
    from augment.retraining import rounds, runs

    settings = runs.settings_for(context.obj, preset, changed(changes, encoder=encoder))
    result = rounds.retrain(
        context.obj,
        corpus,
        settings,
        seeds=seeds,
        weak=weak,
        by=folds,
        cai=cai,
        name=name,
        track=track,
    )
    emit(result, as_json, lambda _: show(result, context.obj.current_run))


def show(result: "Round", current: str | None) -> None:
    say(f"Added {result.curated:,} curated and {result.unreviewed:,} unreviewed pairs.")
    if result.simulated:
        say(f"{result.simulated:,} of the curated pairs have simulated labels.")
    say(f"Level 2, in percent, on {result.scored_on}.\n")
    rows = ([result.title(a), f"{s.accuracy:%}", f"{s.macro_f1:%}"] for a, s in result.arms.items())
    table(["model", "accuracy", "macro-F1"], rows)
    _show_senses(result)
    if cai := result.cai:
        say(f"By Cai's protocol, macro-F1 goes from {cai.before:%} to {cai.after:%}.")
        say("That also scores the added pairs, so it is not a gain on natural relations.\n")
    for rival, on_dev in result.dev.items():
        accuracy, macro_f1 = on_dev.accuracy, on_dev.macro_f1
        say(
            f"On dev, against {result.title(rival)}: macro-F1 {100 * macro_f1.gain:+.1f} "
            f"({macro_f1.bounds}), accuracy {100 * accuracy.gain:+.1f}."
        )
    if result.promoted:
        say(f"The retrained model, {result.run}, is ahead on dev and is now the current model.")
    else:
        why = "is not ahead on dev" if result.dev else "has no dev data to be chosen on"
        say(f"The retrained model, {result.run}, {why}. The current model is {current}.")
    say(f"\nAgainst {result.title('control')}: {result.against['control'].verdict}.")
    say(f"Verdict, against {result.title(result.reference)}: {result.verdict}.")


def _show_senses(result: "Round") -> None:
    main = result.against[result.reference]
    say(f"Before is {result.title(result.reference)}; after is the retrained model.\n")
    rows = [
        [senses.short(sense), result.added.get(sense, 0), result.support[sense], *_cells(change)]
        for sense, change in main.f1.items()
    ]
    rows.append(["macro-F1", sum(result.added.values()), result.n, *_cells(main.macro_f1)])
    rows.append(["accuracy", "", "", *_cells(main.accuracy)])
    table(["F1", "added", "test", "before", "after", "change", "95% interval"], rows)


def _cells(change: "Change | None") -> list[str]:
    if change is None:
        return ["absent", "", "", ""]
    before, after, gain = (100 * value for value in (change.before, change.after, change.gain))
    return [f"{before:.1f}", f"{after:.1f}", f"{gain:+.1f}", change.bounds]
