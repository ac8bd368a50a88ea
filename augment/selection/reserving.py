"""Setting documents aside as a test set to publish."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from augment.annotator.queue import intake, reserved
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.provenance import Provenance
from augment.discourse.relation import Relation, draw
from augment.model.evaluation import sampling
from augment.model.hierarchy import Matrix
from augment.selection import enqueueing, leakage, mining
from augment.workspace import Workspace, connected

SHARE, PAIRS, SCAN = 0.2, 600, 3000


class Reservation(msgspec.Struct):
    batch: str | None
    documents: int
    pairs: int
    candidates: int
    """The pairs that those were drawn from."""
    stratified_by: str | None
    """The run whose guesses gave rare senses better chances. With none, all had the same."""


@connected
def reserve(
    workspace: Workspace,
    paths: Sequence[Path] = (),
    source: Literal["ted", "text"] = "ted",
    *,
    share: float = SHARE,
    pairs: int = PAIRS,
    scan: int = SCAN,
    track: Track = silent,
) -> Reservation:
    """Set documents aside at random, and queue some of their natural pairs as a test set.

    Nothing from those documents trains or chooses anything from then on. A document that already
    has a label is passed over. Pairs that the current model takes for a rare sense get better
    chances, and a weight that keeps scores unbiased.

    Args:
        workspace: Whose queue to add to.
        paths: The text. With none, the natural pairs that `extract` drew at random stand for it.
        source: What the paths hold.
        share: The share of the documents to set aside.
        pairs: How many pairs to queue.
        scan: How many pairs to draw those from.
        track: Shows progress.

    Returns:
        How many documents were set aside, and how many pairs were queued.

    Example:
        >>> reserve(Workspace(), [Path("transcripts.csv")], pairs=400).pairs
        400
    """
    with workspace.reading() as session:
        if "test" in reserved.documents(session).values():
            raise UserError("This workspace has a test set already. `augment status` shows it.")
        taken = reserved.started(session) | set(reserved.documents(session))
        queued = reserved.sample(session)
    documents = set()

    def is_chosen(document: str) -> bool:
        if chosen := document not in taken and draw(document, "reserve") < share:
            documents.add(document)
        return chosen

    if paths:
        job = mining.Mining(workspace, source, track=track)
        natural = job.natural_pairs(paths, max(scan, pairs), is_chosen)
    else:
        natural = [pair for pair in queued if is_chosen(pair.document)]
    guard = leakage.guard(workspace)
    if not (candidates := [pair for pair in natural if pair not in guard]):
        raise UserError(
            "No unlabelled document with a natural pair was drawn. Name more text, as in "
            "`augment reserve transcripts.csv`, or raise --share."
        )
    run = workspace.current_run if len(candidates) > pairs else None
    chances = sampling.chances(_predicted(workspace, run, candidates, track), pairs)
    test_set = [
        replace(pair, split="test", provenance=pair.provenance | drawn)
        for row in sampling.systematic(chances)
        for pair, drawn in [(candidates[row], Provenance(drawn="random", weight=1 / chances[row]))]
    ]
    with workspace.writing() as session:
        reserved.set_aside(session, dict.fromkeys(documents, "test"), {p.id for p in test_set})
        entries = (intake.Entry(pair, reserved=True) for pair in test_set)
        batch = enqueueing.free_name(workspace, session, "test")
        added = enqueueing.add_batch(workspace, session, entries, batch, enqueueing.Summary())
    return Reservation(added.batch, len(documents), added.queued, len(candidates), run)


def _predicted(
    workspace: Workspace, run: str | None, pairs: Sequence[Relation], track: Track
) -> Matrix:
    if not run:
        return np.ones((len(pairs), 1))
    return workspace.model(run).probabilities(pairs, workspace.cache, track)[2]
