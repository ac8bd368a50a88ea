"""Finding the pairs that a model would pick, without having it read them all.

Every pair is skimmed once: the words nearest its gap, through two thirds of a frozen encoder. That
gives a sketch, which is small enough to keep and serves any later model. A ridge regression from
the sketches to the model's answers on some pairs says which others are worth reading in full.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from augment.discourse.relation import Relation
from augment.model import ridge
from augment.model.encoding.encoder import Encoder
from augment.model.hierarchy import Matrix
from augment.model.settings import PRESETS, Settings

Sketches = NDArray[np.uint8]
"""A row a pair, of 8-bit floating-point numbers."""
Rows = NDArray[np.intp]

TOKENS, LAYER = 28, 0.67
PENALTY = 0.7
"""The regression's, for each dimension."""
_NUMBERS = torch.float8_e4m3fn
_VALUES = torch.arange(256, dtype=torch.uint8).view(_NUMBERS).float().numpy()


@dataclass(frozen=True)
class Skimmer:
    """It can be sent to another machine, which then loads the encoder once."""

    encoder: str
    revision: str | None

    @classmethod
    def serving(cls, settings: Settings) -> Self:
        """For a model with these settings. The large default encoder is served by the small one."""
        if settings.encoder == PRESETS["full"].encoder:
            settings = PRESETS["fast"]
        return cls(settings.encoder, settings.revision)

    def __call__(self, pairs: Sequence[Relation]) -> Sketches:
        rows = [self._loaded.tokenise(pair).shortened(TOKENS) for pair in pairs]
        vectors = self._loaded.halved(rows).clamp(-400, 400)
        return vectors.to(_NUMBERS).view(torch.uint8).numpy()

    def __reduce__(self) -> tuple[type, tuple[str, str | None]]:
        return type(self), (self.encoder, self.revision)

    @property
    def identity(self) -> str:
        return f"{self._loaded.identity}-{TOKENS}"

    @cached_property
    def _loaded(self) -> Encoder:
        reading = Settings(
            encoder=self.encoder, revision=self.revision, layers=(LAYER,), around=0, context=0
        )
        return Encoder(reading)


def guesses(sketches: Sketches, answers: Matrix, count: int) -> Iterator[Matrix]:
    """Some tables of probabilities that a full read might give. Unread rows of `answers` are zero.

    Each is the regression's prediction, plus errors that it really made on pairs left out of it.
    """
    rows = np.flatnonzero(answers.any(1))
    logits = torch.from_numpy(answers[rows] + 1e-6).log().float()
    predict, errors = _regression(_values(sketches[rows]), logits - logits.mean(1, keepdim=True))
    blocks = np.array_split(sketches, 1 + len(sketches) // 256)
    expected = torch.cat([predict(_values(block)) for block in blocks])
    rng = np.random.default_rng(len(rows))
    for _ in range(count):
        guess = (
            (expected + errors[rng.integers(len(errors), size=len(expected))]).softmax(1).numpy()
        )
        guess[rows] = answers[rows]
        yield guess


def _values(sketches: Sketches) -> Tensor:
    """Looking them up takes half the time that torch's own conversion does."""
    return torch.from_numpy(_VALUES.take(sketches))


def _regression(inputs: Tensor, outputs: Tensor) -> tuple[Callable[[Tensor], Tensor], Tensor]:
    """The prediction for any inputs, and each row's error when it is left out."""
    centre, spread, level = inputs.mean(0), inputs.std(0, correction=0) + 1e-2, outputs.mean(0)
    inputs, outputs, penalty = (inputs - centre) / spread, outputs - level, PENALTY * len(centre)
    weights, errors = ridge.fitted(inputs.T @ inputs, inputs.T @ outputs, penalty, inputs, outputs)
    weights /= spread[:, None]
    return partial(F.linear, weight=weights.T, bias=level - centre @ weights), errors
