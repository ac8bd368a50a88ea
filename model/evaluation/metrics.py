"""Scores of predictions against gold labels.

A prediction is right if it is one of the gold label's top senses: either sense of a two-sense
relation, or any of those tied for the most votes. A wrong one counts against the first of them.
Macro-F1 is the mean over the senses that the gold labels hold.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import jensenshannon
from scipy.stats import hypergeom

from augment.discourse.relation import Relation
from augment.discourse.senses import LabelSet
from augment.model import hierarchy
from augment.model.hierarchy import ByLevel, Matrix

RESAMPLES = 2000
Interval = tuple[float, float]
Indices = NDArray[np.intp]


class SenseScore(msgspec.Struct):
    """A sense with no gold item has no scores, rather than zeros."""

    support: int
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None


class Score(msgspec.Struct):
    n: int
    accuracy: float
    macro_f1: float
    weighted_f1: float
    js: float
    """Mean Jensen-Shannon distance, base 2, between the gold and the predicted distribution."""
    js_shifted: float
    """The same as Costa and Kosseim's code has it: see `shifted`."""
    calibration_error: float
    accuracy_interval: Interval | None
    macro_f1_interval: Interval | None
    """95% bootstrap intervals over documents; None with only one document."""
    senses: dict[str, SenseScore]


def evaluate(
    relations: Sequence[Relation], predicted: ByLevel, labels: LabelSet
) -> dict[str, Score | None]:
    """`level1` to `level3`, each over the relations whose label reaches that level, if any do."""
    documents = np.array([relation.document for relation in relations])
    scores: dict[str, Score | None] = {}
    for level, gold in hierarchy.targets(relations, labels).items():
        known = gold.sum(1) > 0
        scores[f"level{level}"] = (
            _score(gold[known], predicted[level][known], documents[known], labels.at(level))
            if known.any()
            else None
        )
    return scores


def decisions(gold: Matrix, predicted: Matrix) -> tuple[Indices, Indices]:
    """For each row, the gold sense that it is scored against and the predicted sense."""
    choice = predicted.argmax(1)
    accepted = np.isclose(gold, gold.max(1, keepdims=True))
    return np.where(accepted[np.arange(len(gold)), choice], choice, accepted.argmax(1)), choice


def accuracy(gold: Matrix, predicted: Matrix) -> float:
    return float(np.equal(*decisions(gold, predicted)).mean())


def top_k_agreement(soft: Matrix, reference: Matrix, k: int) -> float:
    """How often a top sense of `reference` is among the k senses with the most of `soft`.

    A sense with no share is never among them. Senses tied for the last places share those
    places: the result is the mean over all ways of breaking the tie.
    """
    accepted = np.isclose(reference, reference.max(1, keepdims=True))
    best = np.where(accepted, soft, 0).max(1, keepdims=True)
    tied = soft == best
    places = np.clip(k - (soft > best).sum(1), 0, tied.sum(1))
    hit = hypergeom.sf(0, tied.sum(1), (tied & accepted).sum(1), places)
    return float(np.where((best[:, 0] > 0) & (places > 0), hit, 0).mean())


class Tally(msgspec.Struct):
    """Counts with senses on the last axis. Any axes before it are documents or resamples."""

    right: Matrix
    gold: Matrix
    predicted: Matrix

    @classmethod
    def by_document(cls, gold: Matrix, predicted: Matrix, documents: Sequence[str]) -> "Tally":
        truth, choice = decisions(gold, predicted)
        names, document = np.unique(documents, return_inverse=True)
        counts = np.zeros((3, len(names), gold.shape[1]))
        np.add.at(counts[0], (document, truth), truth == choice)
        np.add.at(counts[1], (document, truth), 1)
        np.add.at(counts[2], (document, choice), 1)
        return cls(*counts)

    def total(self) -> "Tally":
        return Tally(self.right.sum(0), self.gold.sum(0), self.predicted.sum(0))

    def resampled(self) -> "Tally":
        """Documents drawn with replacement. The draws are fixed, so two tallies are paired."""
        n = len(self.gold)
        draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES)
        return Tally(draws @ self.right, draws @ self.gold, draws @ self.predicted)

    @property
    def accuracy(self) -> Matrix:
        return np.asarray(self.right.sum(-1) / self.gold.sum(-1))

    @property
    def f1(self) -> Matrix:
        """NaN for a sense with no gold item."""
        return 2 * self.right / np.where(self.gold > 0, self.gold + self.predicted, np.nan)

    @property
    def macro_f1(self) -> Matrix:
        return np.asarray(np.nanmean(self.f1, -1))

    @property
    def weighted_f1(self) -> Matrix:
        return np.asarray(np.nansum(self.f1 * self.gold, -1) / self.gold.sum(-1))


def interval(resampled: Matrix) -> Interval:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def calibration_error(gold: Matrix, predicted: Matrix, bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over equal-width bins of confidence."""
    confidence = predicted.max(1)
    gaps = np.equal(*decisions(gold, predicted)) - confidence
    by_bin = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), gaps)
    return float(np.abs(by_bin).sum() / len(gold))


def shifted(predicted: Matrix) -> Matrix:
    """Raw outputs less their minimum, scaled to sum to one, and smoothed by 0.001."""
    raw = np.log(np.where(predicted > 0, predicted, np.nan))
    above = np.nan_to_num(raw - np.nanmin(raw, 1, keepdims=True))
    return np.asarray(above / np.maximum(above.sum(1, keepdims=True), 1e-12) + 0.001)


def _js(gold: Matrix, predicted: Matrix) -> float:
    with np.errstate(invalid="ignore"):  # Rounding can take a distance of zero just below it.
        return float(np.nan_to_num(jensenshannon(gold, predicted, 2, axis=1)).mean())


def _score(
    gold: Matrix, predicted: Matrix, documents: NDArray[np.str_], names: Sequence[str]
) -> Score:
    by_document = Tally.by_document(gold, predicted, list(documents))
    total, resampled = by_document.total(), by_document.resampled()
    several = len(by_document.gold) > 1
    return Score(
        n=len(gold),
        accuracy=float(total.accuracy),
        macro_f1=float(total.macro_f1),
        weighted_f1=float(total.weighted_f1),
        js=_js(gold, predicted),
        js_shifted=_js(gold, shifted(predicted)),
        calibration_error=calibration_error(gold, predicted),
        accuracy_interval=interval(resampled.accuracy) if several else None,
        macro_f1_interval=interval(resampled.macro_f1) if several else None,
        senses={
            name: SenseScore(
                support=int(support),
                predicted=int(chosen),
                precision=float(right / chosen) if support and chosen else None,
                recall=float(right / support) if support else None,
                f1=float(f1) if support else None,
            )
            for name, right, support, chosen, f1 in zip(
                names, total.right, total.gold, total.predicted, total.f1, strict=True
            )
        },
    )
