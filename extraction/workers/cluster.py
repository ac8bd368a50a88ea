"""Working on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from copy import copy
from operator import call
from typing import Any, TypeVar

from augment.discourse.errors import UserError
from augment.extraction.workers import window

Task = TypeVar("Task")
Result = TypeVar("Result")

ATTEMPTS = 3


def results(
    work: Callable[[Task], Result], tasks: Iterator[Task], scheduler: str
) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise UserError('--scheduler needs Dask: pip install ".[dask]".') from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None

    shared: Any = None

    def submit(task: Task) -> tuple[Task, Any]:
        nonlocal shared
        if shared is None or shared.status not in ("pending", "finished", "lost"):
            # The scheduler can run a task again on new workers. What is scattered dies with them.
            shared = client.submit(copy, work, pure=False)
        return task, client.submit(call, shared, task, pure=False)

    def result(task: Task, future: Any) -> Any:
        for _ in range(ATTEMPTS):
            try:
                return future.result()
            except (KilledWorker, CancelledError, OSError):
                if client.status != "running":
                    break
                _, future = submit(task)
        raise UserError(
            f"The Dask cluster at {scheduler} has stopped, or keeps losing its workers. See its "
            "log, or leave out --scheduler."
        )

    with client:
        for task, future in window.ahead(map(submit, tasks), sum(client.nthreads().values())):
            yield result(task, future)
