"""Cohen's kappa for each two annotators.

Cohen (1960), "A Coefficient of Agreement for Nominal Scales".
"""

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from augment.annotator.agreement.estimate import Array, Estimate, bootstrap

MOST_COUPLES = 100


class AnnotatorPair(msgspec.Struct):
    annotators: tuple[str, str]
    kappa: Estimate


def couples(table: pd.DataFrame) -> list[AnnotatorPair]:
    """The couples that share most items, in that order."""
    columns = table[["item", "annotator", "label"]]
    both = columns.merge(columns, on="item").query("annotator_x < annotator_y")
    groups = both.groupby(["annotator_x", "annotator_y"])
    busiest = groups.size().sort_values(ascending=False, kind="stable").index[:MOST_COUPLES]
    shared = ((names, groups.get_group(names)) for names in busiest)
    return [AnnotatorPair(names, kappa(rows["label_x"], rows["label_y"])) for names, rows in shared]


def kappa(first: "pd.Series[str]", second: "pd.Series[str]") -> Estimate:
    codes, labels = pd.factorize(pd.concat([first, second]), sort=True)
    size = len(labels)
    cells, items = np.unique(codes[: len(first)] * size + codes[len(first) :], return_counts=True)

    def terms(one: NDArray[np.intp], other: NDArray[np.intp]) -> Array:
        return np.column_stack([one == other, np.eye(size)[one], np.eye(size)[other]])

    def statistic(sums: Array) -> Array:
        shares = sums / sums[..., 1 : size + 1].sum(-1, keepdims=True)
        chance = (shares[..., 1 : size + 1] * shares[..., size + 1 :]).sum(-1)
        return np.asarray((shares[..., 0] - chance) / (1 - chance))

    each = np.arange(size)
    extremes = np.vstack([terms(each, np.roll(each, step)) for step in (-1, 0, 1)])
    return bootstrap(terms(*np.divmod(cells, size)), items.astype(float), extremes, statistic)
