"""What every head is trained on, and what it must be able to do."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from augment.model.hierarchy import membership
from augment.model.settings import Settings

NO_CONNECTIVE = -100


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

    def no_relation(self, vectors: Tensor) -> Tensor | None:
        """The probability that a pair has no relation at all, if the head has learnt that."""
        return None

    def _from_leaves(self, level3: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        level2 = level3 @ self.to_level2
        return level2 @ self.to_level1, level2, level3
