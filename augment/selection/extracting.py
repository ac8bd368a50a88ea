"""From a source to the queue, in one step."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from augment.annotator.queue import batches
from augment.discourse.errors import UserError
from augment.discourse.formats import pairs as pair_files
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.extraction.explicit.miner import pair_id
from augment.selection import admission, mining, ordering
from augment.workspace import Workspace

Source = Literal["ted", "text", "pdtb", "pairs"]
SAMPLE, SCAN = 1000, 5000


def extract(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path] = (),
    *,
    sample: int = SAMPLE,
    implicit: bool = False,
    scan: int = SCAN,
    track: Track = silent,
    **options: Any,
) -> admission.Intake:
    """Queue a source's pairs as one batch. The queue is not ranked again.

    Args:
        workspace: Whose queue to add to.
        source: `ted`, `text` or `pdtb` to mine, or `pairs` for files of your own pairs.
        paths: The files and folders.
        sample: How many natural pairs to draw at random, for rounds to be judged on.
        implicit: Also queue the natural pairs that the current model suggests.
        scan: How many pairs it reads to find those.
        track: Shows progress.
        **options: As for `mine`.

    Returns:
        The batch's name, and how many pairs of each kind and sense were queued.

    Example:
        >>> extract(Workspace(), "ted", [Path("demo/talks")]).batch
        'ted-1'
    """
    if source == "pairs" and not implicit:
        return admission.enqueue_own(workspace, own_pairs(paths), sample)
    found = offered(workspace, source, paths, sample, scan * implicit, track, **options)
    return admission.enqueue(workspace, found, source)


def offered(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path],
    sample: int,
    scan: int,
    track: Track = silent,
    **options: Any,
) -> Iterator[Relation]:
    """The stripped pairs, `sample` natural ones at random, and the suggestions among `scan`."""
    if scan and source in ("pdtb", "pairs"):
        raise UserError(
            "--implicit reads plain text. A corpus's implicit relations are labelled already: "
            "bring them in with `augment import`."
        )
    if source == "pairs":
        return iter(own_pairs(paths))
    run = ordering.current_model(workspace) if scan else None
    stripped = mining.mine(workspace, source, paths, track=track, **options)
    if source == "pdtb" or not sample + scan:
        return stripped
    natural = mining.neighbours(workspace, source, paths, sample + scan, track)
    # Of a short text, the model is left its share.
    cut = min(sample, round(len(natural) * sample / (sample + scan)))
    drawn = list(map(admission.at_random, natural[:cut]))
    if run:
        from augment.selection.suggestions import suggest  # Only this needs torch.

        drawn += suggest(workspace, run, natural[cut:], track)
    return chain(stripped, drawn)


def own_pairs(paths: Sequence[Path]) -> list[Relation]:
    """A pair with no id is named by its words, and one with no document is its own."""
    if not paths:
        raise UserError("--source pairs needs a file: augment extract --source pairs FILE")
    found: dict[str, tuple[str, Relation]] = {}
    for place, pair in chain.from_iterable(pair_files.read(Path(path)) for path in paths):
        key = pair.id or pair_id(pair)
        pair = replace(pair, id=key, document=pair.document or key, source=pair.source or "pairs")
        first_place, first = found.setdefault(key, (place, pair))
        if (pair_id(first), first.split) != (pair_id(pair), pair.split):
            raise UserError(
                f"{place} has the id {key!r}, as {first_place} has, but other text or another "
                "split. Change or remove one of the two."
            )
    if not found:
        raise UserError(f"{', '.join(map(str, paths))} holds no pair. It needs arg1 and arg2.")
    return [pair for _, pair in found.values()]


def withdraw(workspace: Workspace, batch: str, *, undo: bool = False) -> batches.Batch:
    """Take the pairs of one `extract` out of the queue, of agreement and of later datasets.

    Args:
        workspace: Whose queue they are in.
        batch: The name that `extract` gave them.
        undo: Put them back, with their labels, which are never deleted.

    Returns:
        The batch, with how many pairs and labels it has.

    Example:
        >>> withdraw(Workspace(), "ted-1").withdrawn
        True
    """
    with workspace.reading() as session:
        batches.find(session, batch)
    with workspace.writing() as session:
        return batches.withdraw(session, batch, undo=undo)
