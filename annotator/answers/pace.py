"""Whether someone answers faster than they could read."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

FEWEST = 3
"""The timed answers that a median needs. A crowd's task may have little more."""
HASTY = 2.0
"""Someone is flagged who takes fewer seconds than this over half of their pairs."""


class Pace(NamedTuple):
    seconds: float | None
    """The median, if there are enough answers."""
    too_fast: bool


def measure(seconds: Iterable[float]) -> Pace:
    if len(times := list(seconds)) < FEWEST:
        return Pace(None, False)
    return Pace(median(times), median(times) < HASTY)
