"""Training the models that a round compares."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model.classifier import Classifier
from augment.model.evaluation import folds
from augment.model.evaluation.comparison import Arm, Spread
from augment.model.hierarchy import Matrix
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer
from augment.retraining import runs

BASELINE, CORRECTED, CONTROL, RETRAINED = "baseline", "corrected", "control", "retrained"


@dataclass
class Trial:
    """Trains every arm on one part of the data after another, and pools their predictions."""

    trainer: Trainer
    settings: Settings
    seeds: int
    added: list[Relation]
    pool: list[Relation] | None
    """What the control draws from. With none, it has the added pairs with their labels shuffled."""
    tested: list[Relation] = field(default_factory=list)
    _predicted: dict[str, dict[int, list[Matrix]]] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        correctable = self.settings.architecture == "mask"
        return CORRECTED if correctable else BASELINE

    def run(self, part: runs.Data) -> tuple[Classifier, Classifier]:
        """Returns the first seed's models, without and with the added pairs."""
        self.tested += part.test
        first = self.settings.seed
        before = self._train(self.reference, first, part, [])
        after = self._train(RETRAINED, first, part, self.added)
        for seed in range(first, first + self.seeds):
            # A frozen encoder's head is the same for every seed: only the control's draw varies.
            if seed != first and self.settings.epochs:
                self._train(self.reference, seed, part, [])
                self._train(RETRAINED, seed, part, self.added)
            self._train(CONTROL, seed, part, self._control(random.Random(seed)))
        return before, after

    def arms(self) -> dict[str, Arm]:
        return {
            arm: Arm.of(self.tested, [np.vstack(p) for p in seeds.values()], self.settings.labels)
            for arm in (BASELINE, CORRECTED, CONTROL, RETRAINED)
            if (seeds := self._predicted.get(arm))
        }

    def _control(self, rng: random.Random) -> list[Relation]:
        if self.pool:
            return rng.sample(self.pool, len(self.added))
        others = rng.sample(self.added, len(self.added))
        return [
            msgspec.structs.replace(pair, senses=other.senses, connective=other.connective)
            for pair, other in zip(self.added, others, strict=True)
        ]

    def _train(self, arm: str, seed: int, part: runs.Data, pairs: list[Relation]) -> Classifier:
        # Pairs mined from the corpus's training documents meet their documents again in folds.
        scored = {r.document for r in part.test} - {r.document for r in part.train}
        data = part.plus([pair for pair in pairs if pair.document not in scored])
        model = self.trainer.train(replace(self.settings, seed=seed), data.train, data.dev)
        vectors = model.encoder.vectors(part.test, self.trainer.cache, self.trainer.track)
        self._note(arm, seed, model.classify(vectors)[2])
        if arm == CORRECTED:
            self._note(BASELINE, seed, model.corrected(0).classify(vectors)[2])
        return model

    def _note(self, arm: str, seed: int, level2: Matrix) -> None:
        self._predicted.setdefault(arm, {}).setdefault(seed, []).append(level2)


class CaisFigures(msgspec.Struct):
    """Level-2 macro-F1 over ten folds. `after` is scored on the added pairs too."""

    before: Spread
    after: Spread


def cais_protocol(
    trainer: Trainer,
    settings: Settings,
    corpus: Sequence[Relation],
    added: Sequence[Relation],
    track: Track = silent,
) -> CaisFigures:
    """Folds by example with no guard, no prior correction, and added pairs as ordinary ones."""
    settings = replace(settings, prior_correction=0)
    ordinary = [msgspec.structs.replace(pair, stripped=False) for pair in added]

    def macro_f1(relations: Sequence[Relation]) -> Spread:
        scores = []
        for train, dev, test in track(list(folds.folds(relations, "example")), "Cai's folds"):
            predicted = trainer.train(settings, train, dev).probabilities(test, trainer.cache)
            scores += Arm.of(test, [predicted[2]], settings.labels).totals("macro_f1").tolist()
        return Spread.of(scores)

    return CaisFigures(macro_f1(corpus), macro_f1([*corpus, *ordinary]))
