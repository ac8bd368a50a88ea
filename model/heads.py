"""Heads: from an encoder's vector to sense probabilities at three levels, and their losses."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from discourse import senses
from model.hierarchy import LEVELS, membership
from model.settings import Settings

IMPOSSIBLE = -1e4
"""A logit whose probability is zero, and which a zero target can still be multiplied by."""


class Targets(NamedTuple):
    level1: Tensor
    level2: Tensor
    level3: Tensor
    weight: Tensor
    stripped: Tensor

    def rows(self, index: list[int], device: torch.device) -> "Targets":
        return Targets(*(tensor[index].to(device) for tensor in self))


class Head(nn.Module, ABC):
    to_level1: Tensor
    to_level2: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.dropout = nn.Dropout(settings.dropout)
        for name, lower in (("to_level1", 2), ("to_level2", 3)):
            sums = torch.from_numpy(membership(settings.labels, lower, lower - 1))
            self.register_buffer(name, sums, persistent=False)

    @abstractmethod
    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        """One loss a row."""

    @abstractmethod
    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]: ...

    def _from_leaves(self, level3: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        level2 = level3 @ self.to_level2
        return level2 @ self.to_level1, level2, level3


class TreeHead(Head):
    """P(sense) times P(direction | sense), summed upwards, so that the levels cannot disagree."""

    mean: Tensor
    spread: Tensor
    temperature: Tensor
    log_prior: Tensor

    def __init__(self, settings: Settings, width: int) -> None:
        super().__init__(settings)
        n_leaves, n_senses = self.to_level2.shape
        self.sense = nn.Linear(width, n_senses)
        self.direction = nn.Linear(width, n_leaves)
        # Stripped pairs have class priors of their own, which must not become the model's.
        self.stripped_bias = nn.Parameter(torch.zeros(n_senses))
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.register_buffer("temperature", torch.ones(()))
        self.register_buffer("log_prior", torch.zeros(n_senses))

    def standardise(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.spread

    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        inputs = self.dropout(self.standardise(vectors))
        return self.sense_loss(inputs, targets) + self.direction_loss(inputs, targets)

    def sense_loss(self, inputs: Tensor, targets: Targets) -> Tensor:
        logits = self.sense(inputs) + targets.stripped[:, None] * self.stripped_bias
        return F.cross_entropy(logits, targets.level2, reduction="none")

    def direction_loss(self, inputs: Tensor, targets: Targets) -> Tensor:
        return -(targets.level3 * self._log_direction(inputs)).sum(1)

    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs = self.standardise(vectors)
        correction = self.settings.prior_correction * self.log_prior
        sense = (self.sense(inputs) / self.temperature - correction).softmax(1)
        return self._from_leaves(sense @ self.to_level2.T * self._log_direction(inputs).exp())

    def _log_direction(self, inputs: Tensor) -> Tensor:
        logits = self.direction(inputs)
        siblings = logits[:, :, None] + (1 - self.to_level2) * IMPOSSIBLE
        return F.log_softmax(siblings, dim=1).mul(self.to_level2).sum(2)


class CostaHead(Head):
    """Costa and Kosseim (2025): a shared linear layer, then one independent output a level."""

    # Their 22 level-3 outputs leave these out: DiscoGeM's workers never chose them.
    UNUSED = ("NegResult", "Arg1-as-subst")

    def __init__(self, settings: Settings, width: int) -> None:
        super().__init__(settings)
        self.columns = [
            [i for i, name in enumerate(names) if senses.short(name) not in self.UNUSED]
            for names in map(settings.labels.at, LEVELS)
        ]
        self.shared = nn.Linear(width, width)
        self.outputs = nn.ModuleList(nn.Linear(width, len(kept)) for kept in self.columns)

    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        total = torch.zeros_like(targets.weight)
        for raw, shares, kept in zip(self._raw(vectors), targets[:3], self.columns, strict=True):
            labelled = shares[:, kept].sum(1) > 0
            target = F.normalize(shares[:, kept], p=1)
            if self.settings.majority:
                target = F.one_hot(target.argmax(1), len(kept)).float()
            total = total + labelled * self._distance(raw, target)
        return total

    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        level1, level2, used = (raw.softmax(1) for raw in self._raw(vectors))
        level3 = used.new_zeros(len(used), len(self.to_level2))
        level3[:, self.columns[2]] = used
        return level1, level2, level3

    def _raw(self, vectors: Tensor) -> list[Tensor]:
        shared = self.dropout(self.shared(vectors))
        return [output(shared) for output in self.outputs]

    def _distance(self, raw: Tensor, target: Tensor) -> Tensor:
        if self.settings.loss == "ce":
            return F.cross_entropy(raw, target, reduction="none")
        # The authors' code takes these on the raw outputs, not on their softmax.
        if self.settings.loss == "huber":
            return F.huber_loss(raw, target, reduction="none").mean(1)
        return (raw - target).abs().pow(1 if self.settings.loss == "mae" else 2).mean(1)


class CaiHead(Head):
    """Cai (2025): one linear layer for one level. Lower levels follow the training counts."""

    leaf_counts: Tensor

    def __init__(self, settings: Settings, width: int) -> None:
        super().__init__(settings)
        self.output = nn.Linear(width, len(settings.labels.at(settings.level)))
        self.register_buffer("leaf_counts", torch.ones(len(self.to_level2)))

    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        logits = self.output(self.dropout(vectors))
        return F.cross_entropy(logits, targets[self.settings.level - 1], reduction="none")

    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        owners = self._from_leaves(self.leaf_counts.diag())[self.settings.level - 1]
        return self._from_leaves(self.output(vectors).softmax(1) @ F.normalize(owners.T, p=1))


HEADS: dict[str, Callable[[Settings, int], Head]] = {
    "mask": TreeHead,
    "costa": CostaHead,
    "cai": CaiHead,
}
