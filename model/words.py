"""What a pretrained encoder makes of each word of a passage, for checking a pair's boundaries."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from augment.model.encoding.encoder import Encoder
from augment.model.encoding.inputs import Tokens
from augment.model.settings import Settings


class WordReader:
    def __init__(self, encoder: str, share: float) -> None:
        """It reads the layer at that `share` of the encoder's depth."""
        self._encoder = Encoder(Settings(encoder=encoder, layers=(share,)))
        self._tokeniser = self._encoder.tokenise.pretrained
        self._tokeniser.truncation_side = "left"

    def __call__(self, passages: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
        """For each passage, a row a word. A word brings the space before it, if it has one.

        A word is the mean of its tokens, and zero if the passage was too long to hold it.
        """
        options = {"is_split_into_words": True, "split_special_tokens": True, "truncation": True}
        tokens = self._tokeniser(list(map(list, passages)), **options)
        found = {}
        for number, states in self._encoder.states(
            [Tokens(ids, 0, False) for ids in tokens.input_ids]
        ):
            word_of = np.array([-1 if word is None else word for word in tokens.word_ids(number)])
            inside = (np.arange(len(passages[number]))[:, None] == word_of).astype(np.float32)
            found[number] = inside @ states.numpy() / np.maximum(inside.sum(1)[:, None], 1)
        return [found[number] for number in range(len(passages))]
