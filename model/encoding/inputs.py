"""Relations into token ids, and token ids into batches."""

import random
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import BatchSampler
from transformers.trainer_pt_utils import get_length_grouped_indices

from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.discourse.text import normalise
from augment.model.settings import Settings

SENTENCE_BREAK = re.compile(r"(?<=[.?!])\s+")


class Tokens(NamedTuple):
    ids: list[int]
    gap: int
    """The position between the arguments, where the mask architecture has its mask."""
    cut: bool

    def shortened(self, most: int) -> "Tokens":
        """The `most` tokens nearest to a mask. Each argument keeps its last, its punctuation."""
        first, second, room = self.ids[1 : self.gap], self.ids[self.gap + 1 : -1], most - 3
        if len(self.ids) <= most:
            return self
        first = first[-max(room // 2, room - len(second)) :]
        second = second[:-1][: room - len(first) - 1] + second[-1:]
        ids = [self.ids[0], *first, self.ids[self.gap], *second, self.ids[-1]]
        return Tokens(ids, len(first) + 1, cut=True)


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
        self.context = settings.context if settings.architecture == "mask" else 0
        self.limit = min(settings.max_tokens, (pretrained.model_max_length - 4) // 2)
        self.between = {
            "mask": [pretrained.mask_token_id],
            "costa": [],
            # As many separators as this encoder puts between two texts.
            "cai": [pretrained.sep_token_id] * (pretrained.num_special_tokens_to_add(True) - 2),
        }[settings.architecture]
        special = (pretrained.cls_token_id, pretrained.sep_token_id, pretrained.pad_token_id)
        if None in (*self.between, *special):
            raise UserError(
                f"{settings.encoder!r} is not a masked language model. Use one such as RoBERTa."
            )
        # A round trains many models on nearly the same pairs.
        self._remembered = lru_cache(maxsize=20_000)(self._tokens)
        self._ids = lru_cache(maxsize=2000)(self._split)  # Neighbours share sentences.

    def __call__(self, relation: Relation) -> Tokens:
        return self._remembered(*self.text(relation))

    def text(self, relation: Relation) -> tuple[str, str, bool, str]:
        """All of a relation that is read."""
        before = relation.before if self.context and not relation.stripped else ""
        return relation.arg1, relation.arg2, relation.arg2_first, before

    def _tokens(self, arg1: str, arg2: str, arg2_first: bool, before: str) -> Tokens:
        first, second = normalise(arg1), normalise(arg2)
        if self.architecture == "mask":
            first, second = self._around_a_connective(first, second, arg2_first)
        earlier = normalise(SENTENCE_BREAK.split(before.strip())[-1])
        left, right = self._ids(f" {first}" if earlier else first), self._ids(f" {second}")
        context = self._ids(earlier)[-self.context :] if earlier else []
        start = [self.pretrained.cls_token_id, *(context + left)[-self.limit :]]
        return Tokens(
            ids=[*start, *self.between, *right[: self.limit], self.pretrained.sep_token_id],
            gap=len(start),
            cut=max(len(left), len(right)) > self.limit,
        )

    def batch(self, rows: Sequence[Tokens], width: int = 0) -> Batch:
        """Pad to `width`, or without one to the longest row."""
        pad = self.pretrained.pad_token_id
        ids = pad_sequence([torch.tensor(row.ids) for row in rows], True, pad)
        ids = F.pad(ids, (0, max(0, width - ids.shape[1])), value=pad)
        lengths, gaps = torch.tensor([(len(row.ids), row.gap) for row in rows]).T
        return Batch(ids, (torch.arange(ids.shape[1]) < lengths[:, None]).long(), gaps)

    def whole_words(self, words: Sequence[str]) -> list[int]:
        """The tokens that spell one of `words`, as it is within a sentence or as it starts one."""
        spellings = (self._ids(f" {form}") for word in words for form in (word, word.capitalize()))
        return [ids[0] for ids in spellings if len(ids) == 1] or [self.pretrained.unk_token_id]

    def _split(self, text: str) -> list[int]:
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


def by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Batches of row numbers that need the least padding."""
    return _batches(sorted(range(len(lengths)), key=lengths.__getitem__), size)


def of_one_length(lengths: Sequence[int], tokens: int = 400) -> list[list[int]]:
    """Batches of row numbers that need no padding, and stay in a processor's cache."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    alike = groupby(order, lengths.__getitem__)
    return [b for length, rows in alike for b in _batches(list(rows), max(1, tokens // length))]


def shuffled(
    rows: Mapping[int, Tokens], size: int, rng: random.Random, bucket: int
) -> list[list[int]]:
    """Random batches, sorted by length within each `bucket` of batches to spare padding."""
    numbers, lengths = list(rows), [len(row.ids) for row in rows.values()]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    order = get_length_grouped_indices(lengths, size, bucket, generator)
    batches = _batches([numbers[i] for i in order], size)
    return rng.sample(batches, len(batches))


def _batches(order: list[int], size: int) -> list[list[int]]:
    return list(BatchSampler(order, size, drop_last=False))
