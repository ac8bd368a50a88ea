from collections import Counter
from typing import TYPE_CHECKING, Any

import msgspec
import typer

from augment.cli.options import Json
from augment.cli.terminal import emit, say, table
from augment.discourse import senses

if TYPE_CHECKING:
    from augment.annotator.queue.progress import Progress

KEPT = ("corpora", "datasets", "runs")


def status(context: typer.Context, as_json: Json = False) -> None:
    """Show, for each sense, what the corpora have and how far labelling has come."""
    from augment.annotator import usable
    from augment.annotator.queue import batches, reserved
    from augment.selection import quotas, texts

    workspace, rules = context.obj, quotas.rules(context.obj)
    with workspace.reading() as session:
        work = usable.counted(session, rules)
        for_rounds = usable.pairs(session, rules, "scoring").relations if work.disputed else None
        contents = {
            "split_votes": len(for_rounds) - _pairs(work) if for_rounds else 0,
            "batches": batches.listed(session),
            "reserved_documents": Counter(reserved.documents(session).values()),
            **{name: getattr(workspace, name).names() for name in KEPT},
            "current": workspace.current_run,
        }
    contents["read"] = texts.progress(workspace)
    emit(msgspec.structs.asdict(work) | contents, as_json, lambda _: show(work, contents))


def _pairs(work: "Progress") -> int:
    return sum(row.curated + row.by_model for row in work.senses.values())


def show(work: "Progress", contents: dict[str, Any]) -> None:
    by_sense = {**work.senses, "no expected sense": work.unsorted}
    rows = ([senses.short(s), *msgspec.structs.astuple(row)] for s, row in by_sense.items())
    table(["sense", "have", "want", "queued", "labelled", "curated", "by models"], rows)
    if batches := contents["batches"]:
        rows = ([b.name + " (withdrawn)" * b.withdrawn, b.pairs, b.labels] for b in batches)
        table(["batch", "pairs", "labels"], rows)
    say(f"Labels: {work.labels:,} given, {work.labels_left:,} to go.")
    if work.model_labels:
        say(f"Models have given another {work.model_labels:,}.")
    say(f"A dataset curated now would have {_pairs(work):,} pairs.")
    for reason, pairs in work.left_out.items():
        say(f"Left out, {reason}: {pairs:,}")
    if split := contents["split_votes"]:
        say(f"A round also learns from {split:,} of the disputed pairs, as split votes.")
    if work.hours_left is not None:
        say(f"At {work.seconds_per_label:.1f} s a label, {work.hours_left:.1f} hours are left.")
    for split, documents in contents["reserved_documents"].items():
        say(f"Documents reserved as {split} data: {documents:,}")
    for kind in KEPT:
        say(f"{kind.capitalize()}: {', '.join(contents[kind]) or 'none'}")
    say(f"Current model: {contents['current']}")
    say(str(contents["read"]))
