"""Whether one way of training beats another, on the same relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

from augment.discourse.relation import Relation
from augment.discourse.senses import LabelSet
from augment.model import hierarchy
from augment.model.evaluation.metrics import LEAST_DOCUMENTS, Interval, Tally, accepted, interval
from augment.model.hierarchy import Matrix

Verdict = Literal["better", "worse", "not distinguishable"]
LEAST_ITEMS = 10
"""With fewer, a sense's F1 is mostly chance, and it stays out of the macro-F1 that decides."""
DECIDING = "macro_f1_of_counted"
"""A measure beside those of `Tally`: macro-F1 over the senses that have enough items."""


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
    """95%, of after less before; None if there are too few items or documents."""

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
    """Over the senses that have enough items."""
    f1: dict[str, Change | None]
    """None for a sense that the relations do not hold."""

    @property
    def verdict(self) -> Verdict:
        """By macro-F1, where rare senses count. A gain is void if accuracy clearly pays for it."""
        if self.macro_f1.verdict == "better" and self.accuracy.verdict == "worse":
            return "not distinguishable"
        return self.macro_f1.verdict


@dataclass(frozen=True)
class Gold:
    """The level-2 labels of the relations that models are compared on."""

    relations: Sequence[Relation]
    labels: LabelSet

    @cached_property
    def matrix(self) -> Matrix:
        return hierarchy.targets(self.relations, self.labels)[2]

    @cached_property
    def support(self) -> dict[str, int]:
        return dict(zip(self.labels.level2, accepted(self.matrix).sum(0).tolist(), strict=True))

    @cached_property
    def counted(self) -> list[str]:
        """The senses in the macro-F1. None if these relations are too few to decide anything."""
        enough = [sense for sense, items in self.support.items() if items >= LEAST_ITEMS]
        documents = {relation.document for relation in self.relations}
        return enough if len(enough) > 1 and len(documents) >= LEAST_DOCUMENTS else []

    def arm(self, predicted: Sequence[Matrix]) -> "Arm":
        """From one matrix of level-2 probabilities for each seed."""
        return Arm([Tally.by_document(self.relations, self.matrix, p) for p in predicted], self)


@dataclass(frozen=True)
class Arm:
    """The level-2 results of one way of training, for each of its seeds."""

    seeds: list[Tally]
    gold: Gold

    def totals(self, measure: str) -> Matrix:
        return np.array([self._measured(tally.total(), measure) for tally in self.seeds])

    def resampled(self, measure: str) -> Matrix:
        """Each resample draws documents, the same for every arm, and seeds."""
        values = np.array([self._measured(tally, measure) for tally in self._resamples])
        seeds, resamples = values.shape[:2]
        drawn = np.random.default_rng(1).integers(seeds, size=(seeds, resamples))
        return np.asarray(values[drawn, np.arange(resamples)].mean(0))

    @property
    def merit(self) -> float:
        """What models are chosen by."""
        return float(self.totals(DECIDING).mean())

    @cached_property
    def _resamples(self) -> list[Tally]:
        return [tally.resampled() for tally in self.seeds]

    def _measured(self, tally: Tally, measure: str) -> Matrix:
        if measure != DECIDING:
            return np.asarray(getattr(tally, measure))
        senses = self.gold.labels.level2
        return tally.mean_f1(np.isin(senses, self.gold.counted or senses))


def compare(before: Arm, after: Arm) -> Comparison:
    """A paired bootstrap over documents."""
    gold, documents = before.gold, before.seeds[0].gold > 0

    def parts(measure: str) -> tuple[Matrix, Matrix, Matrix]:
        differences = after.resampled(measure) - before.resampled(measure)
        return before.totals(measure), after.totals(measure), differences

    def change(old: Matrix, new: Matrix, differences: Matrix, *, enough: bool) -> Change:
        bounds = interval(differences) if enough else None
        return Change(float(old.mean()), float(new.mean()), bounds)

    by_sense = parts("f1")
    return Comparison(
        accuracy=change(*parts("accuracy"), enough=bool(gold.counted)),
        macro_f1=change(*parts(DECIDING), enough=bool(gold.counted)),
        f1={
            sense: change(
                *(part[:, i] for part in by_sense),
                enough=sense in gold.counted and documents[:, i].sum() >= LEAST_DOCUMENTS,
            )
            if items
            else None
            for i, (sense, items) in enumerate(gold.support.items())
        },
    )
