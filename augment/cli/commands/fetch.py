import shlex
from typing import Annotated, Literal

import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say
from augment.workspace import Workspace


def fetch(
    context: typer.Context,
    corpus: Literal["ted", "gdtb", "ted-mdb", "discogem"],
    mirror: Annotated[str | None, typer.Option(help="Another copy of its git repository.")] = None,
    as_json: Json = False,
) -> None:
    """Download an open corpus into the workspace's data folder."""
    from augment.corpus import fetching

    folder, remote = fetching.fetch(context.obj, corpus, mirror), fetching.REMOTES[corpus]
    result = {"path": folder, "commit": remote.commit, "licence": remote.licence}
    where = [] if context.obj.path == Workspace().path else ["-w", str(context.obj.path)]
    arguments = (word.format(folder) for word in remote.next_step.split())
    next_step = shlex.join(["augment", *where, *arguments])
    emit(
        result,
        as_json,
        lambda _: say(f"{corpus} is in {folder}.\n{remote.licence}\nNext: {next_step}"),
    )
