"""From a source to the queue, in one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from augment.annotator.queue import batches
from augment.discourse.errors import UserError
from augment.discourse.formats import pairs as pair_files
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.extraction import natural
from augment.extraction.passages import pair_id
from augment.selection import admission, checking, mining, ordering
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
        implicit: Also queue the natural pairs that the current model suggests. Turns on `clauses`.
        scan: How many pairs it reads to find those.
        track: Shows progress.
        **options: As for `mine`. `check` is on if the current model is built on RoBERTa-base, and
            reads only the pairs that are about to be queued.

    Returns:
        The batch's name, and how many pairs of each kind and sense were queued.

    Example:
        >>> extract(Workspace(), "ted", [Path("demo/talks")]).batch
        'ted-1'
    """
    if source == "pairs":
        return admission.enqueue_own(workspace, _own(paths, implicit, options), sample)
    if options.get("check") is None:
        options["check"] = checking.is_at_hand(workspace)
    job = _job(workspace, source, paths, implicit, track, options)
    offered = _offered(job, job.candidates, sample, scan * implicit)
    return admission.enqueue(workspace, offered, source, job.checked if options["check"] else None)


def listed(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path],
    scan: int,
    track: Track = silent,
    **options: Any,
) -> Iterable[Relation]:
    """What `extract` would offer to the queue, less the random sample."""
    if source == "pairs":
        return _own(paths, bool(scan), options)
    job = _job(workspace, source, paths, bool(scan), track, options)
    return _offered(job, job.pairs, 0, scan)


def _job(
    workspace: Workspace,
    source: mining.Source,
    paths: Sequence[Path],
    implicit: bool,
    track: Track,
    options: dict[str, Any],
) -> mining.Mining:
    given = {name: value for name, value in options.items() if value is not None}
    chosen = mining.Options(**{"clauses": implicit, **given})
    return mining.Mining(workspace, source, paths, chosen, track)


def _offered(
    job: mining.Mining,
    mine: Callable[[natural.Sample | None], Iterable[Relation]],
    sample: int,
    scan: int,
) -> Iterator[Relation]:
    """The mined pairs, `sample` natural ones at random, and the suggestions among `scan` more."""
    run = ordering.current_model(job.workspace) if scan else None
    drawn = natural.Sample(sample + scan) if sample + scan else None
    yield from mine(drawn)
    if drawn:
        pairs = drawn.pairs()
        # Of a short text, the model is left its share.
        cut = min(sample, round(len(pairs) * sample / (sample + scan)))
        yield from map(admission.at_random, pairs[:cut])
        if run:
            from augment.selection.suggestions import suggest  # Only this needs torch.

            yield from suggest(job.workspace, run, pairs[cut:], job.track)


def _own(paths: Sequence[Path], implicit: bool, options: dict[str, Any]) -> list[Relation]:
    if implicit or options.get("clauses"):
        raise UserError("--implicit and --clauses read plain text, not pairs. Leave them out.")
    return own_pairs(paths)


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
