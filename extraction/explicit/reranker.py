"""A second opinion on proposals, from what a pretrained encoder makes of their words.

The encoder is frozen and is handed in, as a `Read`. The small network on top of it was fitted on
GDTB's training documents. Its logits are averaged with the span scorer's.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from augment.discourse.relation import Relation
from augment.extraction.connectives.lexicon import Kind
from augment.extraction.explicit.arguments import MAX_TOKENS, Proposal, Sentence, Shape
from augment.extraction.explicit.boundaries import CandidateSpans, Matrix, Network
from augment.extraction.explicit.miner import Candidate, Miner

WEIGHTS = Path(__file__).with_name("reranker.npz")
ENCODER, LAYER = "FacebookAI/roberta-base", 8 / 12

Read = Callable[[Sequence[Sequence[str]]], Sequence[Matrix]]
"""From passages, as words with the space before them, to a vector for each word."""


class Reranker(NamedTuple):
    centre: Matrix
    projection: Matrix
    """With `centre`, takes a word's vector to its principal components."""
    network: Network

    def __call__(self, miner: Miner, read: Read, candidates: Sequence[Candidate]) -> list[Relation]:
        """Rerank each candidate's spans, and return the pairs that are still good enough."""
        occurrences = [candidate.occurrence(miner) for candidate in candidates]
        if not (proposals := [occurrence.spans for occurrence in occurrences]):
            return []
        rows = inputs(proposals, vectors(proposals, read), self.centre, self.projection)
        logits = self.network.logits(rows @ self.network.hidden)
        return list(filter(None, miner.choose(occurrences, (logits + miner.scorer(proposals)) / 2)))

    def save(self, path: Path) -> None:
        self.network.save(path, centre=self.centre, projection=self.projection.astype(np.float16))


@cache
def load(path: Path = WEIGHTS) -> Reranker:
    with np.load(path) as arrays:
        projection = arrays["projection"].astype(np.float32)
        return Reranker(arrays["centre"], projection, Network.of(arrays))


def vectors(occurrences: Sequence[CandidateSpans], read: Read) -> list[Matrix]:
    """Encode each occurrence's sentence after those before it: (n_words, width) for each."""
    passages = [
        tuple(word for sentence in _window(spans[0]) for word in _written(sentence))
        for spans in occurrences
    ]
    distinct = list(dict.fromkeys(passages))
    by_passage = dict(zip(distinct, read(distinct), strict=True))
    return [by_passage[passage] for passage in passages]


def inputs(
    occurrences: Sequence[CandidateSpans],
    words: Sequence[Matrix],
    centre: Matrix,
    projection: Matrix,
) -> Matrix:
    """Build the network's input, (n_proposals, n_features)."""
    reduced = ((rows - centre) @ projection for rows in words)
    rows = [
        _row(p, vectors) for spans, vectors in zip(occurrences, reduced, strict=True) for p in spans
    ]
    return np.array(rows, np.float32)


def _row(proposal: Proposal, words: Matrix) -> Matrix:
    """Join the vectors at the connective and the arguments' edges, and each argument's mean."""
    entry, (_, start, end), _, shape, arg1, arg2 = proposal
    window = _window(proposal)
    parts = np.split(words, np.cumsum([len(sentence.words) for sentence in window[:-1]], dtype=int))
    first = parts[window.index(arg1.sentence)][arg1.start : arg1.end]
    second = parts[-1][arg2.start : arg2.end]
    padded = np.vstack([parts[-1], np.zeros_like(words[:1])])  # Beyond either end are zeros.
    means = first.mean(0), second.mean(0)
    cosine = means[0] @ means[1] / np.linalg.norm(means, axis=1).prod()
    shapes = np.equal(get_args(Shape), shape)
    return np.hstack(
        [
            *padded[[start - 1, start, max(end, start + 1), arg2.end]],
            *first[[0, -1]],
            *second[[0, -1]],
            *means,
            shapes,
            shapes * cosine * 3,
            np.equal(get_args(Kind), entry.kind),
            start == end,
        ]
    )


def _window(proposal: Proposal) -> list[Sentence]:
    return [s for s in proposal.arg2.sentence.with_previous() if len(s.words) <= MAX_TOKENS]


def _written(sentence: Sentence) -> list[str]:
    """Spell the words alike in prose and in tokenised text."""
    words = (sentence.text[start:end].replace(" ", "") for start, end in sentence.offsets)
    return [word if word in ".,;:?!)%" else f" {word}" for word in words]
