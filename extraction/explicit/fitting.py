"""Training the span scorer."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.neural_network import MLPClassifier

from augment.discourse.formats import pdtb
from augment.discourse.splits import splitter
from augment.discourse.text import is_withheld
from augment.extraction.explicit import boundaries, examples, features
from augment.extraction.explicit.boundaries import Network
from augment.extraction.explicit.examples import Example

LEAST_SEEN = 5
NETWORKS = 4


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
        examples.of_corpus(
            corpus, [n for n, t in texts if split(n) == "train" and not is_withheld(t)]
        )
    )
