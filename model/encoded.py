"""Relations that are encoded once, for experiments that fit hundreds of heads on parts of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from discourse.relation import Relation
from model import probe
from model.heads import TreeHead
from model.hierarchy import Matrix
from model.settings import Settings
from model.training import targets_for


@dataclass(frozen=True)
class Encoded:
    """Everything here names a relation by its row."""

    relations: Sequence[Relation]
    vectors: Tensor
    settings: Settings

    def __getitem__(self, rows: Sequence[int]) -> list[Relation]:
        return [self.relations[row] for row in rows]

    def fit(self, rows: list[int]) -> TreeHead:
        head = TreeHead(self.settings, self.vectors.shape[1])
        targets = targets_for(self[rows], self.settings)
        probe.fit(head, self.vectors[rows], targets, directions=False)
        return head

    @torch.no_grad()
    def level2(self, head: TreeHead, rows: list[int]) -> Matrix:
        return head.probabilities(self.vectors[rows])[1].numpy()
