"""Cross-validation folds."""

from collections.abc import Iterator, Sequence
from typing import Literal

from augment.discourse import splits
from augment.discourse.errors import UserError
from augment.discourse.relation import SPLITS, Relation, digest

Unit = Literal["document", "section", "example"]
Fold = tuple[list[Relation], ...]
"""Train, dev and test."""


def folds(relations: Sequence[Relation], by: Unit, count: int = 10) -> Iterator[Fold]:
    """Fold k tests on part k and has the next part as dev. By section, these are Kim's twelve."""
    if by == "section":
        for number in range(1, splits.KIM_FOLDS + 1):
            split_of = splits.splitter(f"kim{number}")
            fold = tuple([r for r in relations if split_of(r.document) == s] for s in SPLITS)
            if not all(fold):
                raise UserError("Folds by section need all the PDTB's wsj_NNNN documents.")
            yield fold
        return
    units = [r.document if by == "document" else f"{r.document}/{r.id}" for r in relations]
    part = {unit: i % count for i, unit in enumerate(sorted(set(units), key=digest))}
    if len(part) < count:
        raise UserError(f"{count} folds need as many {by}s, but there are only {len(part)}.")
    for k in range(count):
        roles = [{k: "test", (k + 1) % count: "dev"}.get(part[unit], "train") for unit in units]
        yield tuple(
            [r for r, role in zip(relations, roles, strict=True) if role == s] for s in SPLITS
        )
