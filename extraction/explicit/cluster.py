"""Mining on a Dask cluster, with the output of mining here."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts.documents import Document

BATCH = 25


def mine(miner: Miner, documents: Iterable[Document], scheduler: str) -> Iterator[list[Relation]]:
    """Each document's pairs, in order. Only a few batches a worker are in flight at a time."""
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise UserError('--scheduler needs Dask: pip install ".[dask]".') from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    with client:
        shared = client.scatter(miner, broadcast=True, hash=False)
        window = 3 * max(1, sum(client.nthreads().values()))
        source = iter(documents)
        batches = iter(lambda: list(islice(source, BATCH)), [])
        futures = (client.submit(_mine_batch, shared, batch, pure=False) for batch in batches)
        pending = deque(islice(futures, window))
        while pending:
            yield from pending.popleft().result()
            pending.extend(islice(futures, 1))


def _mine_batch(miner: Miner, documents: list[Document]) -> list[list[Relation]]:
    return [miner(document) for document in documents]
