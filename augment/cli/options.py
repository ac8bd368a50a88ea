"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from augment.discourse.errors import UserError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value instead.")]
Corpus = Annotated[str, typer.Option(help="An imported corpus.")]
Corpora = Annotated[list[str], typer.Option("--corpus", help="An imported corpus. Repeat to mix.")]
OptionalCorpora = Annotated[
    list[str] | None, typer.Option("--corpus", help="An imported corpus. Repeat to mix.")
]
Output = Annotated[Path, typer.Option(help="The file to write.", dir_okay=False)]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A trained model's name, or starter.")]
Name = Annotated[str | None, typer.Option(help="A name for the run.")]
Preset = Annotated[str, typer.Option(help="fast, full, tuned, costa-multi, costa-single or cai.")]
Encoder = Annotated[str | None, typer.Option(help="A Hugging Face encoder, by name or folder.")]
Seeds = Annotated[int, typer.Option(min=1, max=100, help="How many seeds to train with.")]
Test = Annotated[bool, typer.Option("--test", help="Score on test data too. Do that once, last.")]
Policy = Annotated[
    Literal["adjudicated", "unanimous", "majority", "soft", "weighted", "scoring"] | None,
    typer.Option(help="How votes become a label. See the manual for each default."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a training setting. Repeat for more."),
]


def changed(assignments: list[str] | None, **flags: object) -> dict[str, Any]:
    """Training settings from `--set` and from flags."""
    changes: dict[str, Any] = {}
    for assignment in assignments or []:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UserError(f"--set {assignment} has no value. Write it as NAME=VALUE.")
        changes[name.replace("-", "_")] = value.split(",") if name == "layers" else value
    return changes | {name: value for name, value in flags.items() if value is not None}
