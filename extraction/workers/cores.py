"""Working on every core. Unlike `multiprocessing`, loky never runs the user's script again."""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import loky

from augment.discourse.errors import UserError
from augment.extraction.workers import window

Task = TypeVar("Task")
Result = TypeVar("Result")

IDLE = 60
"""Seconds after which a worker with nothing to do leaves, as it must if we were killed."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_work: Callable[[Any], Any]


def results(work: Callable[[Task], Result], tasks: Iterator[Task]) -> Iterator[Result]:
    workers = 1 if multiprocessing.current_process().daemon else loky.cpu_count()
    if workers == 1:
        yield from map(work, tasks)
        return
    options = {"initializer": _start, "initargs": (work,), "timeout": IDLE, "env": _ONE_THREAD}
    try:
        with loky.ProcessPoolExecutor(workers, **options) as pool:
            futures = (pool.submit(_do, task) for task in tasks)
            yield from (future.result() for future in window.ahead(futures, workers))
    except loky.BrokenProcessPool:
        raise UserError(
            "A mining process was stopped, most likely for lack of memory. Run the command again, "
            "with LOKY_MAX_CPU_COUNT=1 in the environment to use one core."
        ) from None


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.set_threshold(100_000)  # Mining makes many small objects, and no cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer.


def _do(task: Any) -> Any:
    return _work(task)
