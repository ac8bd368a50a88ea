"""Relations that are encoded once, for experiments that fit hundreds of heads on parts of them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from augment.discourse.relation import Relation
from augment.model.heads.tree import TreeHead
from augment.model.hierarchy import Matrix
from augment.model.settings import Settings
from augment.model.training import probe
from augment.model.training.trainer import targets_for


@dataclass(frozen=True)
class FeatureTable:
    """Everything here names a relation by its row."""

    relations: Sequence[Relation]
    vectors: Tensor
    settings: Settings

    def __getitem__(self, rows: Sequence[int]) -> list[Relation]:
        return [self.relations[row] for row in rows]

    def some_documents(self, rows: list[int], share: float, rng: random.Random) -> list[int]:
        """The rows of a random `share` of the documents that `rows` come from."""
        documents = sorted({relation.document for relation in self[rows]})
        kept = set(rng.sample(documents, max(1, round(share * len(documents)))))
        return [row for row in rows if self.relations[row].document in kept]

    def fit(self, rows: list[int]) -> TreeHead:
        head = TreeHead(self.settings, self.vectors.shape[1])
        targets = targets_for(self[rows], self.settings)
        probe.fit(head, self.vectors[rows], targets, directions=False)
        return head

    @torch.no_grad()
    def level2(self, head: TreeHead, rows: list[int]) -> Matrix:
        return head.probabilities(self.vectors[rows])[1].numpy()
