"""The span scorer: a small network that scores proposals from their features.

It has two outputs. *Right* is the chance that there is a relation with about these arguments, and
becomes a pair's confidence. *Exact* is the chance that the boundaries are the gold ones, and
chooses between proposals. `fitting` makes the weights.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from augment.extraction.explicit import features
from augment.extraction.explicit.arguments import Proposal

WEIGHTS = Path(__file__).with_name("boundaries.npz")

CandidateSpans = Sequence[Proposal]
"""The proposals for one connective occurrence."""
Matrix = NDArray[np.float32]


class Network(NamedTuple):
    hidden: Matrix
    hidden_bias: Matrix
    output: Matrix
    output_bias: Matrix

    def logits(self, sums: Matrix) -> Matrix:
        """Finish the forward pass. `sums` is the input times `hidden`."""
        return np.asarray(np.maximum(sums + self.hidden_bias, 0) @ self.output + self.output_bias)

    @classmethod
    def of(cls, arrays: np.lib.npyio.NpzFile) -> "Network":
        return cls(*(arrays[name].astype(np.float32) for name in cls._fields))

    def save(self, path: Path, **others: Any) -> None:
        fp16: dict[str, Any] = {n: a.astype(np.float16) for n, a in self._asdict().items()}
        np.savez_compressed(path, **fp16, **others)


class SpanScorer(NamedTuple):
    rows: dict[str, int]
    """Each known feature's row of `hidden`. A last row of zeros stands for any other."""
    network: Network

    def __call__(self, occurrences: Sequence[CandidateSpans]) -> Matrix:
        """Score each occurrence's proposals: logits of *right* and *exact*, (n_proposals, 2)."""
        shared = self._sums([features.of_occurrence(spans[0]) for spans in occurrences])
        specific = self._sums([features.of_arguments(p) for spans in occurrences for p in spans])
        return self.network.logits(specific + shared.repeat(list(map(len, occurrences)), axis=0))

    def save(self, path: Path) -> None:
        self.network.save(path, features=np.array(list(self.rows)))

    def _sums(self, names: list[list[str]]) -> Matrix:
        rows = map(self.rows.get, chain.from_iterable(names), repeat(-1))
        columns = np.fromiter(rows, np.intp).reshape(len(names), -1).T
        return np.asarray(sum(self.network.hidden[column] for column in columns))


@cache
def load(path: Path = WEIGHTS) -> SpanScorer:
    with np.load(path) as arrays:
        rows = {name: row for row, name in enumerate(arrays["features"].tolist())}
        return SpanScorer(rows, Network.of(arrays))
