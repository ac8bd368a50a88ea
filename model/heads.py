"""Heads: from an encoder's vector to sense probabilities at three levels, and their losses."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from augment.discourse import senses
from augment.model.hierarchy import LEVELS, membership
from augment.model.settings import Settings

IMPOSSIBLE = -1e4
"""A logit whose probability is zero, and which a zero target can still be multiplied by."""
NO_CONNECTIVE = -100
AROUND = 4
"""How many vectors `Settings.around` adds: each argument's mean, and the mask's two neighbours."""


class Targets(NamedTuple):
    level1: Tensor
    level2: Tensor
    level3: Tensor
    weight: Tensor
    stripped: Tensor
    connective: Tensor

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

    def measure(self, vectors: Tensor) -> None:
        """Take the scale of the inputs from `vectors`. One that is scaled down is learnt less."""
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_((vectors - self.mean).square().mean(0).sqrt() + 1e-2)
        if self.settings.around:
            masks = len(self.settings.layers)
            self.spread[len(self.spread) * masks // (masks + AROUND) :] /= self.settings.around

    def standardise(self, vectors: Tensor) -> Tensor:
        return (vectors[:, : len(self.mean)] - self.mean) / self.spread

    def sense_logits(self, vectors: Tensor) -> Tensor:
        logits: Tensor = self.sense(self.standardise(vectors))
        return logits

    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        inputs = self.dropout(self.standardise(vectors))
        direction = self.direction_loss(self.direction(inputs), targets)
        return self._sense_loss(self.sense(inputs), targets) + direction

    def direction_loss(self, logits: Tensor, targets: Targets) -> Tensor:
        return -(targets.level3 * self._among_siblings(logits)).sum(1)

    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        correction = self.settings.prior_correction * self.log_prior
        sense = (self.sense_logits(vectors) / self.temperature - correction).softmax(1)
        direction = self._among_siblings(self.direction(self.standardise(vectors))).exp()
        return self._from_leaves(sense @ self.to_level2.T * direction)

    def _sense_loss(self, logits: Tensor, targets: Targets) -> Tensor:
        logits = logits + targets.stripped[:, None] * self.stripped_bias
        return F.cross_entropy(logits, targets.level2, reduction="none")

    def _among_siblings(self, logits: Tensor) -> Tensor:
        siblings = logits[:, :, None] + (1 - self.to_level2) * IMPOSSIBLE
        return F.log_softmax(siblings, dim=1).mul(self.to_level2).sum(2)


class VerbalHead(TreeHead):
    """Also reads the word that the language model would put in the gap, which ends each vector.

    The two readings are trained apart and averaged, since they make different mistakes. The
    word also has a second task: to be the relation's connective.
    """

    connectives: Tensor
    connective_bias: Tensor

    def __init__(self, settings: Settings, width: int, word_width: int) -> None:
        super().__init__(settings, width)
        self.verbal = nn.Linear(word_width, self.sense.out_features)
        self.register_buffer("connectives", torch.zeros(1, word_width), persistent=False)
        self.register_buffer("connective_bias", torch.zeros(1), persistent=False)

    def sense_logits(self, vectors: Tensor) -> Tensor:
        verbal: Tensor = self.verbal(vectors[:, len(self.mean) :])
        return (super().sense_logits(vectors) + verbal) / 2

    def loss(self, vectors: Tensor, targets: Targets) -> Tensor:
        word = vectors[:, len(self.mean) :]
        logits = F.linear(word, self.connectives, self.connective_bias)
        connective = F.cross_entropy(
            logits, targets.connective, ignore_index=NO_CONNECTIVE, reduction="none"
        )
        sense = self._sense_loss(self.verbal(self.dropout(word)), targets)
        return super().loss(vectors, targets) + sense + self.settings.connective_weight * connective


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
