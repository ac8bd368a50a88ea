"""A tree head that also reads the word that the language model would put in the gap.

That word's vector ends each input, and is read as by a verbaliser (Schick and Schütze, 2021). The
two readings are trained apart and averaged, since they make different mistakes. The word also has
a second task: to be the relation's connective (Zhou et al., 2022).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from augment.model.heads.base import NO_CONNECTIVE, Targets
from augment.model.heads.tree import TreeHead, sense_loss
from augment.model.settings import Settings


class VerbalHead(TreeHead):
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
        sense = sense_loss(self.verbal(self.dropout(word)), self.stripped_bias, targets)
        return super().loss(vectors, targets) + sense + self.settings.connective_weight * connective
