"""The one pass over the text, which mines it and draws the sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from augment.discourse.relation import Relation
from augment.extraction import natural, passages
from augment.extraction.explicit.miner import Miner
from augment.extraction.passages import Passage, Piece
from augment.extraction.transcripts.documents import Document
from augment.extraction.workers import cluster, cores


@dataclass(frozen=True)
class _Task:
    pieces: list[Piece]
    mine: bool
    floor: str | None
    """The sample's, when the task was made. An older one costs time and changes no result."""


@dataclass(frozen=True)
class _Work:
    miner: Miner

    def __call__(self, task: _Task) -> tuple[list[Relation], list[natural.Lot]]:
        read, miner = list(map(Passage.of, task.pieces)), self.miner
        lots: list[natural.Lot] = []
        if task.floor is not None:
            for passage in read:
                lots += natural.lots(passage, miner.lexicon, miner.source, task.floor)
        return miner(read) if task.mine else [], lots


def pairs(
    miner: Miner,
    documents: Iterable[Document],
    drawn: natural.Sample | None = None,
    scheduler: str | None = None,
) -> Iterator[Relation]:
    """The mined pairs, in one order however many workers there are. `drawn` fills on the way."""
    work = _Work(miner)
    tasks = (_Task(batch, True, drawn.floor if drawn else None) for batch in _batches(documents))
    results = cluster.results(work, tasks, scheduler) if scheduler else cores.results(work, tasks)
    for found, lots in results:
        if drawn:
            drawn.add(lots)
        yield from found


def sample(miner: Miner, documents: Iterable[Document], size: int) -> list[Relation]:
    """The sample alone."""
    drawn = natural.Sample(size)
    tasks = (_Task(batch, False, drawn.floor) for batch in _batches(documents))
    for _, lots in cores.results(_Work(miner), tasks):
        drawn.add(lots)
    return drawn.pairs()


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
