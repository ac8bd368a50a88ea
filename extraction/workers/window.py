"""Only a few tasks a worker are in flight, so that memory does not grow with the input."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
PER_WORKER = 2


def ahead(submissions: Iterator[T], workers: int) -> Iterator[T]:
    """The same items, each taken from `submissions` some time before it is asked for."""
    pending = deque(islice(submissions, PER_WORKER * max(1, workers)))
    while pending:
        yield pending.popleft()
        pending.extend(islice(submissions, 1))
