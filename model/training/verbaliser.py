"""Telling a language model's head which words stand for each sense, before it is fine-tuned."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from augment.discourse import senses
from augment.discourse.relation import Relation
from augment.model.encoding.encoder import Encoder
from augment.model.heads.base import NO_CONNECTIVE
from augment.model.heads.verbal import VerbalHead

WORDS = {
    "Synchronous": "meanwhile while simultaneously",
    "Asynchronous": "then previously later",
    "Cause": "because so therefore thus",
    "Cause+Belief": "since thus",
    "Condition": "if",
    "Purpose": "to",
    "Concession": "but however although",
    "Contrast": "whereas conversely but",
    "Similarity": "similarly likewise",
    "Conjunction": "and also moreover",
    "Disjunction": "or alternatively",
    "Equivalence": "indeed namely",
    "Instantiation": "example instance",
    "Level-of-detail": "specifically particularly namely",
    "Manner": "by thereby",
    "Substitution": "instead rather",
}
LEAST_USES = 5
SAMPLE = 256


def connectives(relations: Sequence[Relation]) -> tuple[list[str], Tensor]:
    """The connectives that are common enough to predict, and each relation's number among them."""
    uses = Counter(relation.connective for relation in relations if relation.connective.strip())
    common = [connective for connective, count in uses.items() if count >= LEAST_USES]
    numbers = {connective: number for number, connective in enumerate(common)}
    return common, torch.tensor([numbers.get(r.connective, NO_CONNECTIVE) for r in relations])


def prime(head: VerbalHead, encoder: Encoder, train: Sequence[Relation]) -> None:
    """Start each output from the embeddings of its words, less the odds they have in any gap."""
    typical = encoder.vectors(train[:: 1 + len(train) // SAMPLE])[:, encoder.width :].mean(0)
    groups = [WORDS[senses.short(sense)].split() for sense in head.settings.labels.level2]
    head.verbal.weight.data = encoder.embed(groups)
    head.verbal.bias.data = head.log_prior - head.verbal.weight.data @ typical
    if common := connectives(train)[0]:
        # The last word says most: "for instance", "as a result".
        head.connectives = encoder.embed([connective.split()[-1:] for connective in common])
        head.connective_bias = -head.connectives @ typical
