"""Fit the span scorer: `python -m augment.extraction.explicit.fitting CORPUS SPLITS`."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.neural_network import MLPClassifier

from augment.discourse.formats import pdtb
from augment.discourse.formats.reading import Reading
from augment.discourse.relation import Relation
from augment.discourse.splits import splitter
from augment.discourse.text import is_withheld
from augment.extraction import passages
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import boundaries, features, matching, reranker
from augment.extraction.explicit.arguments import Part
from augment.extraction.explicit.boundaries import CandidateSpans, Network
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts.documents import Document

EXACT = 0.85
LEAST_SEEN = 5
COMPONENTS = 160
NETWORKS = 4
LEAD_IN = 12
"""How many characters, such as "just", a gold Arg2 may have before its infinitive or participle."""


class Example(NamedTuple):
    document: str
    spans: CandidateSpans
    labels: NDArray[np.bool_]
    """For each proposal: whether it is right, whether it is exact, and whether there is a relation
    at its occurrence at all. The third is only learnt, since it helps with the other two."""


def examples(corpus: Reading, documents: Sequence[str]) -> Iterator[Example]:
    miner, gold = Miner(lexicon.load(), "", everything=True, clauses=True), defaultdict(list)
    for relation in corpus.relations:
        gold[relation.document].append(relation)
    for name in documents:
        for passage in passages.read(Document(name, corpus.documents[name], spoken=False)):
            for spans in miner.occurrences(passage):
                connective = spans[0].connective
                matched = [r for r in gold[name] if _stands_at(r, connective, passage.offset)][-1:]
                overlaps = np.array(
                    [
                        matching.overlap(p.arg1.text, p.arg2.text, *matched) if matched else 0
                        for p in spans
                    ]
                )
                levels = [matching.RIGHT, EXACT, 0 if matched else np.inf]
                yield Example(name, spans, overlaps[:, None] >= levels)


def _stands_at(relation: Relation, connective: Part, offset: int) -> bool:
    sentence = connective.sentence
    start = sentence.offsets[connective.start][0] + offset
    if connective.words:
        # The "then" of "if ... then" makes no relation by itself.
        return relation.connective_spans == ((start, connective.span[1] + offset),)
    return (
        relation.type == "Implicit"
        and 0 <= start - relation.arg2_spans[0][0] <= LEAD_IN
        and relation.arg1_spans[0][0] - offset in range(*sentence.span)
    )


def fit_scorer(fitted_on: Sequence[Example], passes: int = 4) -> boundaries.SpanScorer:
    rows = [
        [*features.of_occurrence(proposal), *features.of_arguments(proposal)]
        for example in fitted_on
        for proposal in example.spans
    ]
    # A feature counts once an occurrence, however many proposals share it.
    numbers = np.repeat(np.arange(len(fitted_on)), [len(e.spans) for e in fitted_on]).tolist()
    distinct = {(n, name) for n, names in zip(numbers, rows, strict=True) for name in names}
    seen = Counter(name for _, name in distinct if name)
    vectoriser = DictVectorizer(dtype=np.float32)
    inputs = vectoriser.fit_transform(
        {name: 1 for name in names if seen[name] >= LEAST_SEEN} for names in rows
    )
    fitted = network(inputs, fitted_on, width=16, passes=passes, alpha=0.05)
    padded = fitted._replace(hidden=np.pad(fitted.hidden, [(0, 1), (0, 0)]))
    return boundaries.SpanScorer(
        {n: row for row, n in enumerate(vectoriser.feature_names_)}, padded
    )


def fit_reranker(fitted_on: Sequence[Example], read: reranker.Read) -> reranker.Reranker:
    occurrences = [example.spans for example in fitted_on]
    words = reranker.vectors(occurrences, read)
    sample = np.vstack(words[:: 1 + len(words) // 1000])
    centre, spread = sample.mean(0), sample.std(0)
    pca = PCA(min(COMPONENTS, *sample.shape), random_state=0).fit((sample - centre) / spread)
    # Halfway to whitening, and at a scale at which Adam's default rate suits the network.
    projection = (pca.components_ / spread).T / pca.explained_variance_**0.25 / 10
    inputs = reranker.inputs(occurrences, words, centre, projection)
    return reranker.Reranker(
        centre, projection, network(inputs, fitted_on, 32, passes=8, alpha=0.3)
    )


def network(
    inputs: Any, fitted_on: Sequence[Example], width: int, passes: int, alpha: float
) -> Network:
    """Fit several small networks and average them into one, which is steadier than any."""
    labels = np.vstack([example.labels for example in fitted_on])
    fitted = []
    for seed in range(NETWORKS):
        mlp, states = MLPClassifier([width], alpha=alpha, random_state=seed), []
        for _ in range(passes):
            mlp.partial_fit(inputs, labels, classes=[0, 1, 2])
            states.append([array.copy() for array in (*mlp.coefs_, *mlp.intercepts_)])
        # Adam never settles, so the weights are the mean of the later passes'.
        fitted.append([np.mean(arrays, 0) for arrays in zip(*states[passes // 2 :], strict=True)])
    hidden, output, hidden_bias, output_bias = zip(*fitted, strict=True)
    return Network(
        np.hstack(hidden),
        np.hstack(hidden_bias),
        np.vstack(output)[:, :2] / NETWORKS,
        np.mean(output_bias, 0)[:2],
    )


def training_examples(folder: str, splits: str) -> list[Example]:
    corpus, split = pdtb.read(Path(folder)), splitter(splits)
    texts = corpus.documents.items()
    return list(
        examples(corpus, [n for n, t in texts if split(n) == "train" and not is_withheld(t)])
    )


if __name__ == "__main__":
    fit_scorer(training_examples(*sys.argv[1:])).save(boundaries.WEIGHTS)
