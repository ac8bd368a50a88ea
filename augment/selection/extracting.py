"""From a source to the queue, in one step."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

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

if TYPE_CHECKING:
    from augment.selection.suggestions import Suggester

Source = Literal["ted", "text", "pdtb", "pairs"]
SAMPLE = 1000


def extract(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path] = (),
    *,
    sample: int = SAMPLE,
    implicit: bool | None = None,
    scan: int | None = None,
    track: Track = silent,
    **options: Any,
) -> admission.Intake:
    """Queue a source's pairs as one batch. The queue is not ranked again.

    Args:
        workspace: Whose queue to add to.
        source: `ted`, `text` or `pdtb` to mine, or `pairs` for files of your own pairs.
        paths: The files and folders.
        sample: How many natural pairs to draw at random, for rounds to be judged on.
        implicit: Also queue the natural pairs that the current model suggests, and turn on
            `clauses`. By default, if there is a model.
        scan: How many natural pairs it chooses from. By default, all.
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
    if implicit is None:
        implicit = source != "pdtb" and bool(workspace.current_run)
    if options.get("check") is None:
        options["check"] = checking.is_at_hand(workspace)
    job = _job(workspace, source, paths, implicit, track, options)
    suggester = _suggester(job) if implicit else None
    result = admission.Intake()

    def mined() -> Iterator[Relation]:
        drawn = natural.Sample(2 * sample) if sample else None
        yield from job.candidates(drawn)
        pairs = drawn.pairs() if drawn else []
        # Of a short text, the model is left half. People can start on these while the rest is read.
        size = len(pairs) // 2 if implicit else sample
        admission.enqueue_sample(workspace, pairs[:size], source, result)

    admission.enqueue(workspace, mined(), source, job.checked if options["check"] else None, result)
    if suggester:
        suggester.scan(job.neighbours(scan), result, source, job.options.scheduler)
    return result


def listed(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path],
    implicit: bool = False,
    scan: int | None = None,
    track: Track = silent,
    **options: Any,
) -> Iterable[Relation]:
    """What `extract` would choose from, less the random sample."""
    if source == "pairs":
        return _own(paths, implicit, options)
    job = _job(workspace, source, paths, implicit, track, options)
    return chain(job.pairs(), _suggester(job).among(job.neighbours(scan)) if implicit else ())


def _suggester(job: mining.Mining) -> "Suggester":
    from augment.selection.suggestions import Suggester  # Only this needs torch.

    return Suggester.of(job.workspace, ordering.current_model(job.workspace), job.track)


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


def _own(paths: Sequence[Path], implicit: bool | None, options: dict[str, Any]) -> list[Relation]:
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
