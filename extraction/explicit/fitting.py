"""Fit the judge's weights: `python -m augment.extraction.explicit.fitting CORPUS SPLITS`."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.neural_network import MLPClassifier

from augment.discourse.formats import pdtb
from augment.discourse.formats.reading import Reading
from augment.discourse.splits import splitter
from augment.discourse.text import cut, is_withheld
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import boundaries, matching
from augment.extraction.explicit.miner import proposals
from augment.extraction.transcripts import sentences
from augment.extraction.transcripts.documents import Document

EXACT = 0.85
LEAST_SEEN = 5


def examples(corpus: Reading, documents: list[str]) -> Iterator[tuple[list[str], float]]:
    """Each proposal's features, and its overlap with the gold relation at its connective."""
    connectives = lexicon.load()
    gold = {
        (relation.document, span): relation
        for relation in corpus.relations
        if relation.type == "Explicit"
        for span in relation.connective_spans
    }
    for name in documents:
        text, runs = sentences.segment(Document(name, corpus.documents[name], spoken=False))
        for proposal in proposals(text, runs, connectives, everything=True):
            relation = gold.get((name, proposal.connective.span))
            arguments = cut(text, [proposal.arg1.span]), cut(text, [proposal.arg2.span])
            overlap = matching.overlap(arguments[0], arguments[1], relation) if relation else 0.0
            yield boundaries.features(proposal), overlap


def fit(corpus: Reading, documents: list[str], path: Path, passes: int = 4) -> None:
    features, overlaps = zip(*examples(corpus, documents), strict=True)
    seen = Counter(name for names in features for name in names)
    vectoriser = DictVectorizer(dtype=np.float32)
    inputs = vectoriser.fit_transform(
        {name: 1 for name in names if seen[name] >= LEAST_SEEN} for names in features
    )
    labels = np.array(overlaps)[:, None] >= [matching.RIGHT, EXACT]
    # Several small networks, averaged, are one wide one and steadier than any of them.
    networks = [MLPClassifier([16], alpha=0.1, random_state=seed) for seed in range(4)]
    for network in networks:
        for _ in range(passes):
            network.partial_fit(inputs, labels, classes=[0, 1])
    hidden = np.hstack([network.coefs_[0] for network in networks])
    np.savez_compressed(
        path,
        features=np.array(vectoriser.feature_names_),
        hidden=np.pad(hidden, [(0, 1), (0, 0)]).astype(np.float16),
        hidden_bias=np.hstack([network.intercepts_[0] for network in networks]),
        output=np.vstack([network.coefs_[1] for network in networks]) / len(networks),
        output_bias=np.mean([network.intercepts_[1] for network in networks], axis=0),
    )


if __name__ == "__main__":
    corpus, split = pdtb.read(Path(sys.argv[1])), splitter(sys.argv[2])
    texts = corpus.documents.items()
    fit(
        corpus,
        [n for n, t in texts if split(n) == "train" and not is_withheld(t)],
        boundaries.WEIGHTS,
    )
