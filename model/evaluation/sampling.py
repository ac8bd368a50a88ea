"""Drawing a test set in which rare senses have enough items, with known chances.

Weighting each item by one over its chance (Horvitz and Thompson, 1952) makes its counts unbiased,
however wrong the model that set the chances.
"""

import numpy as np
from scipy.optimize import brentq

from augment.model.hierarchy import Matrix

EVEN = 0.3
"""The share of the draws that ignores the model, which bounds the weights."""


def chances(predicted: Matrix, size: int) -> list[float]:
    """Each row's chance, such that `size` are drawn and the predicted senses get like shares."""
    if size >= len(predicted):
        return [1.0] * len(predicted)
    # The 1 keeps a sense that the model hardly ever sees from claiming a share of noise.
    rarity = predicted @ (1 / (1 + predicted.sum(0, dtype=float)))
    wish = EVEN / len(predicted) + (1 - EVEN) * rarity / rarity.sum()
    scale = brentq(lambda scale: np.minimum(1, scale * wish).sum() - size, 0, 1 / wish.min())
    return list(np.minimum(1, scale * wish).tolist())


def systematic(chances: list[float], seed: int = 0) -> list[int]:
    """Rows drawn with exactly these chances, as many as they sum to (Madow, 1949)."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(chances))
    reached = np.floor(np.cumsum(np.array(chances)[order]) + rng.random())
    return sorted(order[np.diff(reached, prepend=0) > 0].tolist())
