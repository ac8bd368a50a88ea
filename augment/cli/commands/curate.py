from typing import TYPE_CHECKING, Annotated, Literal

import typer

from augment.cli.options import Json, Policy
from augment.cli.terminal import emit, say, table
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.datasets import Manifest


def curate(
    context: typer.Context,
    policy: Policy = None,
    split: Annotated[
        Literal["train", "dev", "test"], typer.Option(help="dev and test are the reserved pairs.")
    ] = "train",
    as_json: Json = False,
) -> None:
    """Freeze the agreed labels as a dataset."""
    from augment import datasets

    emit(datasets.curate(context.obj, policy, split), as_json, show)


def show(dataset: "Manifest") -> None:
    table(["sense", "pairs"], ([senses.short(sense), n] for sense, n in dataset.senses.items()))
    say(f"Dataset {dataset.id} has {dataset.pairs:,} pairs.")
    if dataset.model_labelled:
        say(f"{dataset.model_labelled:,} of them are model-labelled.")
    for reason, pairs in dataset.left_out.items():
        say(f"Left out, {reason}: {pairs:,}")
