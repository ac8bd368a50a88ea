"""Costa and Kosseim (2025): a shared linear layer, then one independent output a level."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from augment.discourse import senses
from augment.model.heads.base import Head, Targets
from augment.model.hierarchy import LEVELS
from augment.model.settings import Settings


class CostaHead(Head):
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
