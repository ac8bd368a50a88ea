"""Mining on a Dask cluster, with the output of mining here."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from copy import copy
from itertools import islice
from typing import Any

from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts.documents import Document

BATCH = 25
ATTEMPTS = 3


def mine(miner: Miner, documents: Iterable[Document], scheduler: str) -> Iterator[list[Relation]]:
    """Each document's pairs, in order. Only a few batches a worker are in flight at a time."""
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise UserError('--scheduler needs Dask: pip install ".[dask]".') from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None

    shared: Any = None

    def submit(batch: list[Document]) -> tuple[list[Document], Any]:
        nonlocal shared
        if shared is None or shared.status not in ("pending", "finished", "lost"):
            # The scheduler can run a task again on new workers. What is scattered dies with them.
            shared = client.submit(copy, miner, pure=False)
        return batch, client.submit(_mine_batch, shared, batch, pure=False)

    def result(batch: list[Document], future: Any) -> list[list[Relation]]:
        for _ in range(ATTEMPTS):
            try:
                return list(future.result())
            except (KilledWorker, CancelledError, OSError):
                if client.status != "running":
                    break
                _, future = submit(batch)
        raise UserError(
            f"The Dask cluster at {scheduler} has stopped, or keeps losing its workers. See its "
            "log, or leave out --scheduler."
        )

    with client:
        window = 3 * max(1, sum(client.nthreads().values()))
        source = iter(documents)
        submitted = map(submit, iter(lambda: list(islice(source, BATCH)), []))
        pending = deque(islice(submitted, window))
        while pending:
            yield from result(*pending.popleft())
            pending.extend(islice(submitted, 1))


def _mine_batch(miner: Miner, documents: list[Document]) -> list[list[Relation]]:
    return [miner(document) for document in documents]
