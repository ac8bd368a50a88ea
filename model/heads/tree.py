"""P(sense) times P(direction | sense), summed upwards, so that the levels cannot disagree.

This is a hierarchical softmax (Morin and Bengio, 2005). Priors are corrected by post-hoc logit
adjustment (Menon et al., 2021).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from augment.model.heads.base import Head, Targets
from augment.model.settings import AROUND, Settings

BLOCK = 128
"""This many vectors stay in a processor's cache."""


class TreeHead(Head):
    mean: Tensor
    spread: Tensor
    temperature: Tensor
    log_prior: Tensor
    knows_no_relation: Tensor

    def __init__(self, settings: Settings, width: int) -> None:
        super().__init__(settings)
        n_leaves, n_senses = self.to_level2.shape
        self.sense = nn.Linear(width, n_senses)
        self.direction = nn.Linear(width, n_leaves)
        self.stripped_bias = nn.Parameter(torch.zeros(n_senses))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.register_buffer("temperature", torch.ones(()))
        self.register_buffer("log_prior", torch.zeros(n_senses))
        if settings.no_relation:
            with torch.random.fork_rng([]):  # The senses' model is the same with or without it.
                self.unrelated = nn.Linear(width, 1).requires_grad_(False)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("knows_no_relation", torch.tensor(False), settings.no_relation)

    def measure(self, vectors: Tensor) -> None:
        """Take the scale of the inputs from `vectors`. One that is scaled down is learnt less."""
        blocks = vectors.split(BLOCK)
        self.mean.copy_(
            torch.stack([block.float().sum(0) for block in blocks]).sum(0) / len(vectors)
        )
        squares = torch.stack([(block - self.mean).square().sum(0) for block in blocks])
        self.spread.copy_((squares.sum(0) / len(vectors)).sqrt() + 1e-2)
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
        return sense_loss(self.sense(inputs), self.stripped_bias, targets) + direction

    def direction_loss(self, logits: Tensor, targets: Targets) -> Tensor:
        return -(targets.level3 * self._among_siblings(logits)).sum(1)

    def probabilities(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sense = self.corrected(self.sense_logits(vectors), self.settings.prior_correction)
        direction = self._among_siblings(self.direction(self.standardise(vectors))).exp()
        return self._from_leaves(sense @ self.to_level2.T * direction)

    def corrected(self, logits: Tensor, strength: float | None) -> Tensor:
        """The senses' probabilities, with that much of the training set's skew taken out."""
        return (logits / self.temperature - (strength or 0) * self.log_prior).softmax(1)

    def no_relation(self, vectors: Tensor) -> Tensor | None:
        """One more class beside the senses, fitted after them so that it cannot disturb them."""
        if not self.knows_no_relation:
            return None
        logits: Tensor = self.unrelated(self.standardise(vectors))[:, 0]
        return (logits - self.sense_logits(vectors).logsumexp(1)).sigmoid()

    def _among_siblings(self, logits: Tensor) -> Tensor:
        """Log-softmax within each sense."""
        logits = (logits - logits.amax(1, keepdim=True).detach()).clamp(min=-80)
        return logits - (logits.exp() @ self.to_level2 @ self.to_level2.T).log()


def sense_loss(logits: Tensor, stripped_bias: Tensor, targets: Targets) -> Tensor:
    """Cross-entropy a row. Stripped pairs get a bias, so that their priors stay their own."""
    logits = logits + targets.stripped[:, None] * stripped_bias
    return F.cross_entropy(logits, targets.level2, reduction="none")
