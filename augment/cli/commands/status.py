from typing import TYPE_CHECKING

import msgspec
import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.annotator.queue.progress import Progress


def status(context: typer.Context, as_json: Json = False) -> None:
    """Show, for each sense, what the corpora have and how far labelling has come."""
    from augment.annotator.queue import progress
    from augment.selection import quotas

    workspace = context.obj
    with workspace.reading() as session:
        work = progress.by_sense(session, quotas.rules(workspace))
    contents = {name: getattr(workspace, name).names() for name in ("corpora", "datasets", "runs")}
    current = workspace.current_run
    result = msgspec.structs.asdict(work) | contents | {"current": current}
    emit(result, as_json, lambda _: show(work, contents, current))


def show(work: "Progress", contents: dict[str, list[str]], current: str | None) -> None:
    rows = ([senses.short(s), *msgspec.structs.astuple(row)] for s, row in work.senses.items())
    table(["sense", "have", "want", "queued", "labelled", "curated", "by models"], rows)
    say(f"Labels: {work.labels:,} given, {work.labels_left:,} to go.")
    say(f"Pairs not curated: {work.disputed:,} disputed, {work.rejected:,} rejected.")
    if work.hours_left is not None:
        say(f"At {work.seconds_per_label:.1f} s a label, {work.hours_left:.1f} hours are left.")
    for kind, names in contents.items():
        say(f"{kind.capitalize()}: {', '.join(names) or 'none'}")
    say(f"Current model: {current or 'none'}")
