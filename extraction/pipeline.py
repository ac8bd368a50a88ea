"""The one pass over the text, which mines it and draws the sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from augment.discourse import parallel
from augment.discourse.relation import Relation
from augment.extraction import natural, passages
from augment.extraction.explicit.miner import Miner
from augment.extraction.passages import Passage, Piece
from augment.extraction.transcripts.documents import Document

FEW = 12
"""This many batches are mined here in less time than workers take to start."""


@dataclass(frozen=True)
class _Task:
    pieces: list[Piece]
    floor: str | None
    """The sample's, when the task was made. An older one costs time and changes no result."""


@dataclass(frozen=True)
class _Work:
    miner: Miner
    mine: bool

    def __call__(self, task: _Task) -> tuple[list[Relation], list[natural.Lot]]:
        read, miner = list(map(Passage.of, task.pieces)), self.miner
        lots: list[natural.Lot] = []
        if task.floor is not None:
            for passage in read:
                lots += natural.lots(passage, miner.lexicon, miner.source, task.floor)
        return miner(read) if self.mine else [], lots


def pairs(
    miner: Miner,
    documents: Iterable[Document],
    drawn: natural.Sample | None = None,
    scheduler: str | None = None,
) -> Iterator[Relation]:
    """The mined pairs, in one order however many workers there are. `drawn` fills on the way."""
    return _run(_Work(miner, mine=True), documents, drawn, scheduler)


def sample(miner: Miner, documents: Iterable[Document], size: int) -> list[Relation]:
    """The sample alone."""
    drawn = natural.Sample(size)
    list(_run(_Work(miner, mine=False), documents, drawn, None))
    return drawn.pairs()


def every(miner: Miner, documents: Iterable[Document]) -> Iterator[Relation]:
    """All the pairs that a sample is drawn from, in the order of the text."""
    found = map(_Work(miner, mine=False), (_Task(batch, "") for batch in _batches(documents)))
    return (pair for _, lots in found for _, pair in lots)


def _run(
    work: _Work, documents: Iterable[Document], drawn: natural.Sample | None, scheduler: str | None
) -> Iterator[Relation]:
    batches = _batches(documents)
    first = list(islice(batches, FEW + 1))
    tasks = (_Task(batch, drawn.floor if drawn else None) for batch in chain(first, batches))
    if scheduler:
        results = parallel.on_cluster(work, tasks, scheduler)
    else:
        results = parallel.on_cores(work, tasks) if len(first) > FEW else map(work, tasks)
    for found, lots in results:
        if drawn:
            drawn.add(lots)
        yield from found


def _batches(documents: Iterable[Document]) -> Iterator[list[Piece]]:
    batch, size = [], 0
    for document in documents:
        for piece in passages.pieces(document):
            batch.append(piece)
            if (size := size + len(piece.document.text)) >= passages.PIECE:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
