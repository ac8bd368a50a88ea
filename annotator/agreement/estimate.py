"""A statistic with its n and interval, or with the reason that it is undefined."""

from collections.abc import Callable

import msgspec
import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
Array = NDArray[np.float64]


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int
    """Items with at least two labels."""
    reason: str | None = None

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined: {self.reason}"
        if self.low is None:
            return f"{self.value:.3f}"
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def bootstrap(terms: Array, weights: Array, statistic: Callable[[Array], Array]) -> Estimate:
    """A statistic of the column sums of `terms`, with a 95% percentile interval over items.

    Each row of `terms` stands for as many alike items as its weight says, so the cost depends on
    how many kinds of item there are and not on how many items.
    """
    n = int(weights.sum())
    if n == 0:
        return Estimate(n=0, reason="no item has been labelled by two people")
    rng = np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(weights @ terms))
        sums = [rng.multinomial(n, weights / n, RESAMPLES // 10) @ terms for _ in range(10)]
        resampled = statistic(np.vstack(sums))
    if not np.isfinite(value):
        return Estimate(n=n, reason="every label is the same, so chance would agree just as well")
    resampled = resampled[np.isfinite(resampled)]
    if np.ptp(resampled) < 1e-12:
        return Estimate(value=value, n=n, reason="every resample is alike, so there is no interval")
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(value=value, low=float(low), high=float(high), n=n)
