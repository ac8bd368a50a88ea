"""Cai (2025): one linear layer for one level. Lower levels follow the training counts."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from augment.model.heads.base import Head, Targets
from augment.model.settings import Settings


class CaiHead(Head):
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
