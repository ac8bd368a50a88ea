from typing import TYPE_CHECKING

import msgspec
import typer

from augment.commands.options import Json
from augment.terminal import emit, say, table
from discourse import senses

if TYPE_CHECKING:
    from annotator.progress import Progress


def status(context: typer.Context, as_json: Json = False) -> None:
    """Show, for each sense, what the corpora have and how far labelling has come."""
    from annotator import progress
    from augment import service

    workspace = context.obj
    with service.reading(workspace) as session:
        work = progress.by_sense(session, service.rules(workspace))
    shelves = {name: getattr(workspace, name).names() for name in ("corpora", "datasets", "runs")}
    current = workspace.current_run
    result = msgspec.structs.asdict(work) | shelves | {"current": current}
    emit(result, as_json, lambda _: show(work, shelves, current))


def show(work: "Progress", shelves: dict[str, list[str]], current: str | None) -> None:
    rows = ([senses.short(s), *msgspec.structs.astuple(row)] for s, row in work.senses.items())
    table(["sense", "have", "want", "queued", "labelled", "curated"], rows)
    say(f"Labels: {work.labels:,} given, {work.labels_left:,} to go.")
    say(f"Pairs not curated: {work.disputed:,} disputed, {work.rejected:,} rejected.")
    if work.hours_left is not None:
        say(f"At {work.seconds_per_label:.1f} s a label, {work.hours_left:.1f} hours are left.")
    for kind, names in shelves.items():
        say(f"{kind.capitalize()}: {', '.join(names) or 'none'}")
    say(f"Current model: {current or 'none'}")
