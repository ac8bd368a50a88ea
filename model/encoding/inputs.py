"""Relations into token ids, and token ids into batches."""

import random
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.discourse.text import normalise
from augment.model.settings import Settings


class Tokens(NamedTuple):
    ids: list[int]
    gap: int
    """The position between the arguments, where the mask architecture has its mask."""
    cut: bool


class Batch(NamedTuple):
    ids: Tensor
    attention: Tensor
    gaps: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))

    def arguments(self) -> Tensor:
        """For each row, the two sets of weights that average the tokens of Arg1 and of Arg2."""
        place = torch.arange(self.ids.shape[1], device=self.ids.device)
        gap, end = self.gaps[:, None], self.attention.sum(1, keepdim=True) - 1
        inside = torch.stack([(place > 0) & (place < gap), (place > gap) & (place < end)], 1)
        return inside / inside.sum(2, keepdim=True).clamp(min=1)


class Tokeniser:
    def __init__(self, pretrained: Any, settings: Settings) -> None:
        self.pretrained = pretrained
        self.architecture = settings.architecture
        self.limit = min(settings.max_tokens, (pretrained.model_max_length - 4) // 2)
        self.between = {
            "mask": [pretrained.mask_token_id],
            "costa": [],
            # As many separators as this encoder puts between two texts.
            "cai": [pretrained.sep_token_id] * (pretrained.num_special_tokens_to_add(True) - 2),
        }[settings.architecture]
        if None in (*self.between, pretrained.cls_token_id, pretrained.sep_token_id):
            raise UserError(
                f"{settings.encoder!r} is not a masked language model. Use one such as RoBERTa."
            )
        # A round trains many models on nearly the same pairs.
        self._remembered = lru_cache(maxsize=50_000)(self._tokens)

    def __call__(self, relation: Relation) -> Tokens:
        return self._remembered(relation.arg1, relation.arg2, relation.arg2_first)

    def _tokens(self, arg1: str, arg2: str, arg2_first: bool) -> Tokens:
        first, second = normalise(arg1), normalise(arg2)
        if self.architecture == "mask":
            first, second = self._around_a_connective(first, second, arg2_first)
        left, right = self._ids(first), self._ids(f" {second}")
        start = [self.pretrained.cls_token_id, *left[-self.limit :]]
        return Tokens(
            ids=[*start, *self.between, *right[: self.limit], self.pretrained.sep_token_id],
            gap=len(start),
            cut=max(len(left), len(right)) > self.limit,
        )

    def batch(self, rows: Sequence[Tokens], width: int = 0) -> Batch:
        """Pad to the longest row, or to `width` if that is more."""
        pad = self.pretrained.pad_token_id
        ids = pad_sequence([torch.tensor(row.ids) for row in rows], True, pad)
        ids = torch.nn.functional.pad(ids, (0, max(0, width - ids.shape[1])), value=pad)
        return Batch(ids, (ids != pad).long(), torch.tensor([row.gap for row in rows]))

    def whole_words(self, words: Sequence[str]) -> list[int]:
        """The tokens that spell one of `words`, as it is within a sentence or as it starts one."""
        spellings = (self._ids(f" {form}") for word in words for form in (word, word.capitalize()))
        return [ids[0] for ids in spellings if len(ids) == 1] or [self.pretrained.unk_token_id]

    def _ids(self, text: str) -> list[int]:
        # `<mask>` in a user's text is just text.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(self.pretrained(text, **options).input_ids)

    def _around_a_connective(self, arg1: str, arg2: str, arg2_first: bool) -> tuple[str, str]:
        """Punctuate as if a connective joined Arg1 to Arg2.

        Arg1 always goes first, since "Because B, A" says what "A because B" says. Corpora differ
        in whether an argument includes its full stop, so a missing one is restored.
        """
        if arg2_first:
            arg1 = arg1[:1].upper() + arg1[1:].rstrip(".!?,;: ")
        elif arg1[-1:].isalnum() and re.match(r"(?!I\b)[A-Z]", arg2):
            arg1 += "."
        arg2 = arg2.rstrip(",;:— ")
        word = re.match(r"(?!I\b)[A-Z][a-z]*\b", arg2)
        if word and len(self._ids(f" {word[0].lower()}")) == 1:
            arg2 = arg2[0].lower() + arg2[1:]
        return arg1, arg2 + "." * arg2[-1:].isalnum()


def by_length(rows: Sequence[Tokens], size: int) -> list[list[int]]:
    """Batches of row numbers that need the least padding."""
    return _chunks(sorted(range(len(rows)), key=lambda i: len(rows[i].ids)), size)


def shuffled(
    rows: Mapping[int, Tokens], size: int, rng: random.Random, bucket: int
) -> list[list[int]]:
    """Random batches, sorted by length within each `bucket` of batches to spare padding."""
    order = rng.sample(list(rows), len(rows))
    batches = [
        batch
        for pool in _chunks(order, size * bucket)
        for batch in _chunks(sorted(pool, key=lambda i: len(rows[i].ids)), size)
    ]
    return rng.sample(batches, len(batches))


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
