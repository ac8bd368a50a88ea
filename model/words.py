"""What a pretrained encoder makes of each word of a passage, for checking a pair's boundaries."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from augment.model.encoding import pretrained
from augment.model.settings import Settings

BATCH_SIZE = 16


class WordReader:
    def __init__(self, encoder: str, layer: int) -> None:
        source = pretrained.Source(encoder)
        config = source.config()
        config.num_hidden_layers = layer
        halved = pretrained.uses_bfloat16(Settings(encoder=encoder))
        network = source.network(config, with_head=False).eval()
        self._network = network.to(pretrained.device(), torch.bfloat16 if halved else None)
        self._tokeniser = source.tokeniser()
        self._tokeniser.truncation_side = "left"

    def __call__(self, passages: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
        """For each passage, a row a word. A word brings the space before it, if it has one."""
        order = sorted(range(len(passages)), key=lambda i: len(passages[i]))
        found: dict[int, NDArray[np.float32]] = {}
        for start in range(0, len(order), BATCH_SIZE):
            batch = order[start : start + BATCH_SIZE]
            found.update(zip(batch, self._read([passages[i] for i in batch]), strict=True))
        return [found[i] for i in range(len(passages))]

    @torch.no_grad()
    def _read(self, passages: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
        """A word is the mean of its tokens, and zero if the passage was too long to hold it."""
        tokens = self._tokeniser(
            list(map(list, passages)),
            is_split_into_words=True,
            split_special_tokens=True,
            truncation=True,
            padding=True,
            return_tensors="pt",
        )
        states = self._network(**tokens.to(pretrained.device())).last_hidden_state.float().cpu()
        rows = []
        for number, words in enumerate(passages):
            word_of = np.array([-1 if word is None else word for word in tokens.word_ids(number)])
            inside = (np.arange(len(words))[:, None] == word_of).astype(np.float32)
            rows.append(inside @ states[number].numpy() / np.maximum(inside.sum(1)[:, None], 1))
        return rows
