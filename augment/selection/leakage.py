"""Keeping text that models are scored on out of what they are trained on."""

from collections.abc import Collection, Iterable
from itertools import groupby
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np

from augment.corpus import corpora
from augment.discourse.relation import Relation
from augment.discourse.text import words
from augment.workspace import Workspace

SHINGLE = 4
RUN = 8


class TextIndex:
    """Knows some text by hashes of its words, whatever its case, spacing or punctuation.

    A relation is in it if one argument shares eight words in a row with that text, or if both
    arguments are wholly in it.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._shingles = {shingle for text in texts for shingle in _shingles(text)}

    @classmethod
    def of(cls, relations: Iterable[Relation]) -> Self:
        return cls(text for relation in relations for text in (relation.arg1, relation.arg2))

    @classmethod
    def load(cls, path: Path) -> Self:
        index = cls()
        index._shingles = set(np.load(path).tolist())
        return index

    def save(self, path: Path) -> None:
        np.save(path, np.array(sorted(self._shingles), dtype=np.uint32))

    def __ior__(self, other: Self) -> Self:
        self._shingles |= other._shingles
        return self

    def __contains__(self, relation: Relation) -> bool:
        arg1, arg2 = (
            [shingle in self._shingles for shingle in _shingles(text)]
            for text in (relation.arg1, relation.arg2)
        )
        runs = (len(list(run)) for hit, run in groupby([*arg1, False, *arg2]) if hit)
        return all(arg1 + arg2) or any(length > RUN - SHINGLE for length in runs)


def held_out(workspace: Workspace, but: Collection[str] = ()) -> TextIndex:
    """The dev and test text of every imported corpus, `but` those that are being split anew."""
    texts: list[str] = []
    for name in set(workspace.corpora.names()) - set(but):
        texts += corpora.held_out_documents(workspace, name).values()
        for relation in corpora.load(workspace, name):
            texts += (relation.arg1, relation.arg2) if relation.split != "train" else ()
    return TextIndex(texts)


def _shingles(text: str) -> list[int]:
    parts = words(text)
    starts = range(max(1, len(parts) - SHINGLE + 1))
    return [crc32(" ".join(parts[i : i + SHINGLE]).encode()) for i in starts]
