"""Labels and predictions as matrices, one for each level of the sense hierarchy."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from augment.discourse import senses
from augment.discourse.relation import Relation
from augment.discourse.senses import LabelSet

LEVELS = (1, 2, 3)
Matrix = NDArray[np.floating]
ByLevel = dict[int, Matrix]
"""For each level, one row a relation and one column a sense of `LabelSet.at(level)`."""


def membership(labels: LabelSet, lower: int, upper: int) -> Matrix:
    """Multiply by this to sum the shares at the `lower` level into their `upper` ancestors."""
    ancestors = [senses.at_level(sense, upper) for sense in labels.at(lower)]
    return np.equal.outer(ancestors, labels.at(upper)).astype(np.float32)


def targets(relations: Sequence[Relation], labels: LabelSet) -> ByLevel:
    """The relations' labels. A label that stops at level 2 has no share at level 3."""
    # Thousands of relations have a few dozen labels between them.
    distinct: dict[tuple[tuple[str, float], ...], int] = {}
    rows = [distinct.setdefault(tuple(r.senses.items()), len(distinct)) for r in relations]
    restricted = [labels.restrict(dict(shares)) for shares in distinct]
    return {level: matrix(restricted, labels, level)[rows] for level in LEVELS}


def matrix(distributions: Sequence[senses.Distribution], labels: LabelSet, level: int) -> Matrix:
    names = labels.at(level)
    rolled = (senses.roll_up(distribution, level) for distribution in distributions)
    rows = [[shares.get(name, 0.0) for name in names] for shares in rolled]
    return np.array(rows, dtype=np.float32).reshape(-1, len(names))


def in_label_set(relations: Iterable[Relation], labels: LabelSet) -> list[Relation]:
    return [relation for relation in relations if labels.restrict(relation.senses)]
