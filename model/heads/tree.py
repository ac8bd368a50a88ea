"""Hierarchical softmax (Morin and Bengio, 2005): P(sense) times P(direction | sense).

Level 1 is the sum of level 2. Priors are corrected by post-hoc logit adjustment (Menon et al.,
2021). A fine-tuned head may also read the word that the language model would put in the gap, as a
verbaliser does (Schick and Schütze, 2021). The two readings make different mistakes, so their
logits are averaged.
"""

from typing import Self

import numpy as np

from augment.model import hierarchy
from augment.model.heads.base import Head
from augment.model.hierarchy import ByLevel, Matrix
from augment.model.settings import Settings

UNSEEN = -10.0
"""The log prior of a sense that a head was not trained for."""


class TreeHead(Head):
    def probabilities(self, vectors: Matrix) -> ByLevel:
        labels = self.settings.labels
        logits = self.linear("direction", self.standardise(vectors))
        direction = hierarchy.softmax(logits, hierarchy.siblings(labels))
        parent = self.level2(vectors) @ hierarchy.membership(labels, 3, 2).T
        return hierarchy.from_leaves(parent * direction, labels)

    def level2(self, vectors: Matrix) -> Matrix:
        skew = (self.settings.prior_correction or 0) * self.tensors["log_prior"]
        return hierarchy.softmax(self.logits(vectors) - skew)

    def logits(self, vectors: Matrix) -> Matrix:
        """Return the senses' calibrated logits, (n_pairs, n_senses), with their priors."""
        scaled = self._raw_logits(vectors) / self.tensors["temperature"]
        return np.asarray(scaled + self.tensors.get("calibration_bias", 0))

    def no_relation(self, vectors: Matrix) -> Matrix | None:
        inputs = self.standardise(vectors)
        if "no_relation.weight" in self.tensors:
            odds = self.linear("no_relation", inputs)[:, 0]
        elif self.tensors.get("knows_no_relation"):  # In format 2 it is a class beside the senses.
            rivals = np.logaddexp.reduce(self._raw_logits(vectors), 1)
            odds = self.linear("unrelated", inputs)[:, 0] - rivals
        else:
            return None
        return np.asarray((1 + np.tanh(odds / 2)) / 2)

    def standardise(self, vectors: Matrix) -> Matrix:
        """Scale an encoder's features. Principal components come scaled already."""
        if (mean := self.tensors.get("mean")) is None:
            return vectors
        return np.asarray((vectors[:, : len(mean)] - mean) / self.tensors["spread"])

    def calibrated(self, scale: float, bias: Matrix) -> Self:
        """Return the head whose logits are `scale` times this one's, plus `bias`."""
        temperature = np.asarray(self.tensors["temperature"] / scale, np.float32)
        bias = scale * self.tensors.get("calibration_bias", np.zeros_like(bias)) + bias
        return self.with_tensors({"temperature": temperature, "calibration_bias": bias})

    def with_settings(self, settings: Settings) -> Self:
        """Return the same head under other settings. Senses that are new to it are improbable."""
        tensors = dict(self.tensors)
        for level, names, absent in (
            (2, ("sense.weight",), 0),
            (2, ("sense.bias", "log_prior"), UNSEEN),
            (2, ("calibration_bias",), 0),
            (3, ("direction.weight", "direction.bias"), 0),
        ):
            same = np.equal.outer(settings.labels.at(level), self.settings.labels.at(level))
            for name in set(names) & set(tensors):
                tensors[name] = same.astype(np.float32) @ tensors[name]
                tensors[name][~same.any(1)] = absent
        return type(self)(settings, tensors)

    def _raw_logits(self, vectors: Matrix) -> Matrix:
        logits = self.linear("sense", self.standardise(vectors))
        if "verbal.weight" in self.tensors:
            word = vectors[:, len(self.tensors["mean"]) :]
            return np.asarray((logits + self.linear("verbal", word)) / 2)
        return logits
