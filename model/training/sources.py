"""What a training pair counts for, by where it comes from.

The team's natural pairs count for one. Every other source starts from a rule. It is then weighed
by how well a small stand-in model predicts each of the team's pairs without having seen it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from augment.discourse.relation import Relation
from augment.model import hierarchy, ridge
from augment.model.settings import Settings

OWN, STRIPPED = "your natural pairs", "stripped pairs"
HALVES_A_CORPUS = 50
"""With this many natural pairs labelled by the team, a corpus's relation counts for half."""
LEAST_TO_WEIGH, MOST_TO_WEIGH = 50, 3000
FACTORS = (0.1, 0.3, 3.0)
"""What is tried beside the rule's weight. One of them must win by `SURE` standard errors."""
SURE = 2.5
WIDTH, PENALTY, THRIFT = 256, 500, 0.3
"""The stand-in is a ridge regression. It is small, so it wants only `THRIFT` of a real weight."""


def of(relation: Relation) -> str:
    if relation.stripped:
        return STRIPPED
    return OWN if relation.natural and relation.origins else relation.source


def by_rule(relations: Sequence[Relation], settings: Settings) -> dict[str, float]:
    """The papers, or a lack of natural pairs, make every pair an ordinary example."""
    counts = Counter(map(of, relations))
    if settings.architecture != "mask" or len(counts) == 1:
        return dict.fromkeys(counts, 1.0)
    stripped = max(1, counts[STRIPPED])
    fair_share = settings.added_share * (len(relations) - stripped) / stripped
    special = {OWN: 1.0, STRIPPED: min(settings.added_weight, fair_share)}
    return {source: special.get(source, of_a_corpus(settings, counts[OWN])) for source in counts}


def of_a_corpus(settings: Settings, own_pairs: int) -> float:
    return max(settings.corpus_weight, 1 / (1 + own_pairs / HALVES_A_CORPUS))


def weighed(relations: Sequence[Relation], vectors: Tensor, settings: Settings) -> dict[str, float]:
    """Only training pairs have a say, so a round's verdict owes nothing to the choice."""
    weights, sources = by_rule(relations, settings), np.array(list(map(of, relations)))
    if not settings.weigh_sources or (sources == OWN).sum() < LEAST_TO_WEIGH:
        return weights
    labels = torch.from_numpy(hierarchy.targets(relations, settings.labels)[2])
    model = _StandIn(vectors, labels, sources)
    for source in sorted(weights.keys() - {OWN}):
        tried = [weights | {source: min(1.0, weights[source] * factor)} for factor in FACTORS]
        gains = model.errors(weights) - torch.stack(list(map(model.errors, tried)))
        is_sure = gains.mean(1) > SURE * gains.std(1) / gains.shape[1] ** 0.5
        if is_sure.any():
            weights = tried[int((gains.mean(1) * is_sure).argmax())]
    return weights


class _StandIn:
    def __init__(self, vectors: Tensor, labels: Tensor, sources: np.ndarray) -> None:
        some = vectors[:, :WIDTH].float()
        inputs = F.pad((some - some.mean(0)) / (some.std(0) + 1e-2), (0, 2), value=10.0)
        inputs[sources != STRIPPED, -1] = 0  # Stripped pairs have priors of their own.
        parts = {name: sources == name for name in dict.fromkeys(sources.tolist())}
        both = torch.cat([inputs, labels], 1)
        self._products = {name: inputs[rows].T @ both[rows] for name, rows in parts.items()}
        self._inputs, self._labels = (x[parts[OWN]][:MOST_TO_WEIGH] for x in (inputs, labels))

    def errors(self, weights: dict[str, float]) -> Tensor:
        """The squared error on each of the team's pairs, when it is left out."""
        width = self._inputs.shape[1]
        parts = (weights[s] * (1 if s == OWN else THRIFT) * p for s, p in self._products.items())
        gram, moments = torch.stack(list(parts)).sum(0).tensor_split([width], 1)
        _, errors = ridge.fitted(gram, moments, PENALTY, self._inputs, self._labels)
        return errors.square().sum(1)
