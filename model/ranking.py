"""The order in which labelling some pairs would teach a model most."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import jensenshannon

from augment.discourse.relation import Relation
from augment.discourse.senses import Distribution, LabelSet
from augment.model import hierarchy
from augment.model.heads.base import Head
from augment.model.hierarchy import Matrix

SMOOTHING = 5
"""Added to every count, so that a sense with one example does not outweigh all the others."""
STRIPPED_WORTH = 0.1
"""What a label on a stripped pair teaches, against one on a natural pair."""
RECENT, TURNS = 30, 4
"""Over about this many pairs, and this strictly, mined senses and connectives take turns."""
SHIFTED_SHARE = 0.2
HORIZON = 1000
"""Later pairs are simply sorted: the queue will be ranked again before anyone reaches them."""
BLOCK = 4096
"""This many vectors stay in a processor's cache."""


class Ranking(NamedTuple):
    order: list[int]
    shift: Matrix
    """For each pair as it was given, from 0 to 1; NaN if it never had a connective."""


def expected_labels(head: Head, vectors: Matrix) -> Matrix:
    """Give the chance of each level-2 sense for natural pairs. The rest is that of no relation."""
    blocks = []
    for block in np.array_split(vectors, 1 + len(vectors) // BLOCK):
        block = block.astype(np.float32)
        unrelated = head.no_relation(block)
        blocks.append(head.level2(block) * (1 if unrelated is None else 1 - unrelated[:, None]))
    return np.vstack(blocks)


def rank(
    pairs: Sequence[Relation],
    predicted: Matrix,
    vectors: Matrix,
    labels: LabelSet,
    have: Mapping[str, float],
    wanted: Collection[str],
    horizon: int = HORIZON,
    expected: Sequence[Distribution] | None = None,
) -> Ranking:
    """By need for each wanted sense, doubt about that sense, and unlikeness to earlier pairs.

    `predicted` is the model's level 2. `expected` is what labels will probably say of each pair
    that a connective or a kind of clause stands behind, and empty for the others. By default it
    is a stripped pair's senses. A natural pair's own senses are never looked at.
    """
    counts = np.array([have.get(sense, 0) for sense in labels.level2], np.float32) + SMOOTHING
    stripped = np.array([pair.stripped for pair in pairs])
    signalled = hierarchy.matrix([p.senses if p.stripped else {} for p in pairs], labels, 2)
    shift = meaning_shift(signalled, predicted / counts)

    cued = signalled if expected is None else _level2(expected, labels)
    # A model cannot tell a sense that it has hardly seen, so a connective's word is taken for it.
    trust = cued.any(1, keepdims=True) * np.where(stripped, 1, 0.5)[:, None]
    likelihood = trust * cued + (1 - trust) * predicted
    likelihood *= np.isin(labels.level2, list(wanted))
    groups = _groups(pairs, cued)
    worth = np.where(stripped, STRIPPED_WORTH, 1) * _relative_confidence(pairs, groups[:, 0])
    # A label teaches most where the model is in doubt. A stripped pair's sense is known already.
    teaching = likelihood * np.where(stripped[:, None], 1, 1 - predicted)
    back = _most_shifted(shift, signalled.argmax(1))
    ahead = np.flatnonzero(~back)
    chosen = _greedy(
        likelihood[ahead],
        (teaching * worth[:, None])[ahead],
        _sketch(vectors)[ahead],
        groups[ahead],
        counts,
        horizon,
    )
    behind = sorted(np.flatnonzero(back).tolist(), key=shift.__getitem__)
    return Ranking(ahead[chosen].tolist() + behind, shift)


def meaning_shift(signalled: Matrix, evidence: Matrix) -> Matrix:
    """How far what a pair says without its connective is from what the connective said.

    `evidence` must be free of class priors, or every pair of a rare sense would seem to move.
    """
    with np.errstate(invalid="ignore"):
        return np.asarray(jensenshannon(signalled, evidence, 2, axis=1))


def _level2(shares: Sequence[Distribution], labels: LabelSet) -> Matrix:
    """Rows that need not sum to one."""
    return np.array([[row.get(sense, 0) for sense in labels.level2] for row in shares], np.float32)


def _groups(pairs: Sequence[Relation], cued: Matrix) -> np.ndarray:
    """Numbers for each pair's expected sense and for what signals it, or -1 if nothing does."""
    cues = [pair.connective or pair.provenance.get("suggested_by", "") for pair in pairs]
    numbers = np.stack([cued.argmax(1), np.unique(cues, return_inverse=True)[1]], 1)
    return np.where(cued.any(1, keepdims=True), numbers, -1)


def _relative_confidence(pairs: Sequence[Relation], sense: np.ndarray) -> Matrix:
    """Against the surest of its sense: the miner is less sure of connectives that it seldom saw."""
    confidence = np.where(sense >= 0, [pair.confidence or 1.0 for pair in pairs], 1)
    for column in np.unique(sense):
        confidence[sense == column] /= confidence[sense == column].max()
    return confidence


def _most_shifted(shift: Matrix, sense: Matrix) -> np.ndarray:
    """Sense by sense, since the model knows some far better than others."""
    worst = np.zeros(len(shift), bool)
    for column in np.unique(sense):
        rows = np.flatnonzero((sense == column) & ~np.isnan(shift))
        worst[rows[np.argsort(-shift[rows])][: int(SHIFTED_SHARE * len(rows))]] = True
    return worst


def _sketch(vectors: Matrix) -> Matrix:
    short = vectors - vectors.mean(0)
    return np.asarray(short / np.linalg.norm(short, axis=1, keepdims=True).clip(1e-9))


def _greedy(
    likelihood: Matrix,
    worth: Matrix,
    sketch: Matrix,
    groups: np.ndarray,
    counts: Matrix,
    horizon: int,
) -> list[int]:
    """Each choice lowers the need for its likely senses, and the worth of pairs like it.

    A group loses worth for as long as it has a large share of the recent choices.
    """
    recent = np.zeros(groups.shape)
    novelty, waiting = np.ones(len(worth)), np.ones(len(worth), bool)

    def value() -> Matrix:
        turn = ((1 - recent[:, 0]) * (1 - recent[:, 1])) ** TURNS
        return np.where(waiting, worth @ counts**-0.5 * novelty * turn, -1)

    order = []
    for _ in range(min(horizon, len(worth))):
        order.append(best := int(value().argmax()))
        waiting[best] = False
        recent += (((groups == groups[best]) & (groups >= 0)) - recent) / RECENT
        counts = counts + likelihood[best]
        novelty = np.minimum(novelty, (1 - np.clip(sketch @ sketch[best], 0, 1) ** 2) ** 2)
    return [*order, *np.argsort(-value(), kind="stable")[: waiting.sum()].tolist()]
