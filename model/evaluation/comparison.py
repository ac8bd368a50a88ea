"""Whether one way of training beats another, on the same relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from augment.discourse.relation import Relation
from augment.discourse.senses import LabelSet
from augment.model import hierarchy
from augment.model.evaluation.metrics import Interval, Tally, interval
from augment.model.hierarchy import Matrix

Verdict = Literal["better", "worse", "not distinguishable"]
LEAST_DOCUMENTS = 5
"""A bootstrap over fewer documents gives intervals that are far too narrow."""
ACCURACY_TO_SPARE = 0.01


class Spread(msgspec.Struct):
    mean: float
    deviation: float | None
    """The sample standard deviation; None for a single value."""

    @classmethod
    def of(cls, values: Sequence[float] | Matrix) -> "Spread":
        return cls(
            float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None
        )

    def __format__(self, style: str) -> str:
        """To three places, or with the style `%` in percent to one."""
        figures = [self.mean] if self.deviation is None else [self.mean, self.deviation]
        return " ± ".join(f"{100 * x:.1f}" if style == "%" else f"{x:.3f}" for x in figures)


class Change(msgspec.Struct):
    before: float
    after: float
    interval: Interval | None
    """95%, of after less before; None if there are too few documents."""

    @property
    def gain(self) -> float:
        return self.after - self.before

    @property
    def bounds(self) -> str:
        """The interval in points."""
        return " to ".join(f"{100 * bound:+.1f}" for bound in self.interval or ()) or "too few"

    @property
    def verdict(self) -> Verdict:
        if self.interval and self.interval[0] > 0:
            return "better"
        return "worse" if self.interval and self.interval[1] < 0 else "not distinguishable"


class Comparison(msgspec.Struct):
    accuracy: Change
    macro_f1: Change
    f1: dict[str, Change | None]
    """None for a sense that the relations do not hold."""

    @property
    def verdict(self) -> Verdict:
        """By macro-F1, where rare senses count. A gain is void if accuracy clearly pays for it."""
        if self.macro_f1.verdict == "better" and self.accuracy.verdict == "worse":
            return "not distinguishable"
        return self.macro_f1.verdict

    @property
    def ahead(self) -> bool:
        """Enough to choose between two models by, though not to claim that they differ."""
        return self.macro_f1.gain > 0 and self.accuracy.gain >= -ACCURACY_TO_SPARE


@dataclass(frozen=True)
class Arm:
    """The level-2 results of one way of training, for each of its seeds."""

    seeds: list[Tally]
    labels: LabelSet

    @classmethod
    def of(
        cls, relations: Sequence[Relation], predicted: Sequence[Matrix], labels: LabelSet
    ) -> "Arm":
        gold = hierarchy.targets(relations, labels)[2]
        documents = [relation.document for relation in relations]
        return cls([Tally.by_document(gold, matrix, documents) for matrix in predicted], labels)

    def totals(self, measure: str) -> Matrix:
        return np.array([getattr(tally.total(), measure) for tally in self.seeds])

    def resampled(self, measure: str) -> Matrix:
        """Each resample draws documents, the same for every arm, and seeds."""
        values = np.array([getattr(tally.resampled(), measure) for tally in self.seeds])
        seeds, resamples = values.shape[:2]
        drawn = np.random.default_rng(1).integers(seeds, size=(seeds, resamples))
        return np.asarray(values[drawn, np.arange(resamples)].mean(0))


def compare(before: Arm, after: Arm) -> Comparison:
    """A paired bootstrap over documents."""
    documents = before.seeds[0].gold

    def change(old: Matrix, new: Matrix, differences: Matrix, found_in: int) -> Change:
        enough = found_in >= LEAST_DOCUMENTS
        return Change(
            float(old.mean()), float(new.mean()), interval(differences) if enough else None
        )

    def parts(measure: str) -> tuple[Matrix, Matrix, Matrix]:
        differences = after.resampled(measure) - before.resampled(measure)
        return before.totals(measure), after.totals(measure), differences

    old, new, differences = parts("f1")
    return Comparison(
        accuracy=change(*parts("accuracy"), len(documents)),
        macro_f1=change(*parts("macro_f1"), len(documents)),
        f1={
            sense: None
            if np.isnan(old[:, i] + new[:, i]).any()
            else change(old[:, i], new[:, i], differences[:, i], int((documents[:, i] > 0).sum()))
            for i, sense in enumerate(before.labels.level2)
        },
    )
