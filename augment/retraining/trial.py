"""Training the models that a round compares, so that none has seen a pair that it is scored on."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from augment.discourse.relation import Relation
from augment.model.classifier import Classifier
from augment.model.encoding.pretrained import on_every_core
from augment.model.evaluation import folds
from augment.model.evaluation.comparison import Arm
from augment.model.hierarchy import Matrix
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer
from augment.retraining.data import Data
from augment.retraining.gold import GoldSet
from augment.retraining.results import (
    BASELINE,
    CONTROL,
    CORRECTED,
    RETRAINED,
    UNREVIEWED,
    Result,
    judge,
)
from augment.selection import leakage

FOLDS, FINE_TUNED_FOLDS = 5, 3
STRENGTHS = tuple(tenths / 10 for tenths in range(11))
ByStrength = dict[float | None, Matrix]
"""Level-2 probabilities for each strength of prior correction that was tried."""
_Job = tuple[str, int, list[Relation]]
"""An arm, a seed and the pairs to add."""


class Fold(NamedTuple):
    rows: Sequence[int]
    """The gold pairs that it scores."""
    training: Callable[[list[Relation]], Data | None]
    """What may be learnt from, given the added pairs. None if that is everything."""


class Exam(NamedTuple):
    gold: GoldSet
    folds: list[Fold]

    @classmethod
    def unseen(cls, gold: GoldSet) -> "Exam":
        """For pairs that no model trains on."""
        return cls(gold, [Fold(range(len(gold.relations)), lambda pairs: None)])

    @classmethod
    def on_sample(cls, gold: GoldSet, base: Data, settings: Settings) -> "Exam":
        """The sample also teaches, so each fold leaves out its documents' labelled pairs."""

        def training(scored: leakage.TextIndex, pairs: list[Relation]) -> Data | None:
            kept = [pair for pair in pairs if not (pair.origins and pair in scored)]
            return replace(base, train=base.train + kept) if len(kept) < len(pairs) else None

        documents = len({relation.document for relation in gold.relations})
        count = min(documents, FINE_TUNED_FOLDS if settings.epochs else FOLDS)
        everything = [list(range(len(gold.relations)))]
        parts = folds.parts(gold.relations, "document", count) if count > 1 else everything
        held_out = ([gold.relations[row] for row in rows] for rows in parts)
        indexes = (leakage.TextIndex.of(rs, (r.document for r in rs)) for rs in held_out)
        made = zip(parts, indexes, strict=True)
        return cls(gold, [Fold(rows, partial(training, index)) for rows, index in made])

    @classmethod
    def in_folds(cls, parts: Sequence[Data], by: str, *, test: bool) -> "Exam":
        """Over a corpus. Pairs that were mined from it meet their documents again."""

        def training(part: Data, pairs: list[Relation]) -> Data:
            scored = {relation.document for relation in part.test}
            return part.plus([pair for pair in pairs if pair.document not in scored])

        relations, made = list[Relation](), []
        for part in parts:
            rows = range(len(relations), len(relations) + len(part.test))
            made.append(Fold(rows, partial(training, part)))
            relations += part.test
        title = f"relations of {', '.join(parts[0].corpora)} in folds by {by}"
        return cls(GoldSet(relations, parts[0].labels, "folds", title, test), made)


class Entrant(NamedTuple):
    """One way of training, as it did on one exam."""

    arm: Arm
    predicted: Matrix
    """By its first seed."""
    strength: float | None


@dataclass
class Trial:
    """Trains each arm on all the data and on every fold that needs it."""

    trainer: Trainer
    settings: Settings
    base: Data
    added: list[Relation]
    exams: list[Exam]
    seeds: int
    models: dict[str, tuple[Classifier, list[Relation]]] = field(default_factory=dict)
    """Of each arm that could be kept, the first seed's model and its added pairs."""
    _predicted: dict[tuple[str, str], list[ByStrength]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _entrants: dict[str, dict[str, Entrant]] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        """The arm that the verdict is against. The papers' architectures correct no priors."""
        if not self.base.train:
            return CONTROL
        return CORRECTED if self.settings.architecture == "mask" else BASELINE

    def fit(self) -> "Trial":
        unreviewed = [pair for pair in self.added if not pair.origins]
        arms: dict[str, list[Relation]] = {self.reference: []} if self.base.train else {}
        arms[RETRAINED] = self.added
        if 0 < len(unreviewed) < len(self.added):
            arms[UNREVIEWED] = unreviewed
        jobs: list[_Job] = []
        for n, seed in enumerate(range(self.settings.seed, self.settings.seed + self.seeds)):
            # This arm has folds, so it starts first.
            jobs.append((CONTROL, seed, shuffled(self.added, random.Random(seed))))
            # A frozen encoder's head is the same for every seed: only the shuffle varies.
            jobs += [(arm, seed, arms[arm]) for arm in arms if self.settings.epochs or not n]
        shown = self.trainer.track(jobs, "Training the models to compare")
        for (arm, _, pairs), (model, found) in zip(shown, self._sittings(jobs), strict=True):
            if arm != CONTROL:
                self.models.setdefault(arm, (model, pairs))
            for exam, predicted in zip(self.exams, found, strict=True):
                self._predicted[exam.gold.name, arm].append(predicted)
        self._entrants = {exam.gold.name: self._entered(exam.gold) for exam in self.exams}
        return self

    def entrants(self, gold: GoldSet) -> dict[str, Entrant]:
        return self._entrants[gold.name]

    def _entered(self, gold: GoldSet) -> dict[str, Entrant]:
        """The baselines get the prior correction that suits them best here, in hindsight."""

        def entrant(arm: str, strength: float | None) -> Entrant:
            seeds = [predicted[strength] for predicted in self._predicted[gold.name, arm]]
            return Entrant(gold.arm(seeds), seeds[0], strength)

        found = {BASELINE: entrant(CORRECTED, 0)} if self.reference == CORRECTED else {}
        for arm in (self.reference, UNREVIEWED, CONTROL, RETRAINED):
            if seeds := self._predicted.get((gold.name, arm)):
                found[arm] = max((entrant(arm, s) for s in seeds[0]), key=lambda e: e.arm.merit)
        return found

    def result(self, gold: GoldSet) -> Result:
        entrants = self.entrants(gold)
        arms = {name: entrant.arm for name, entrant in entrants.items()}
        return judge(gold, arms, self.reference, entrants[self.reference].strength)

    def _sittings(self, jobs: Sequence[_Job]) -> Iterator[tuple[Classifier, list[ByStrength]]]:
        """Frozen models are fitted side by side, once all their pairs have been read."""
        if self.settings.epochs:
            return map(self._sit, jobs)
        scored = [relation for exam in self.exams for relation in exam.gold.relations]
        everything = self.base.train + self.added + self.base.dev + scored
        self.trainer.encode(self.trainer.frozen(self.settings), everything)
        return on_every_core(self._sit, jobs)

    def _sit(self, job: _Job) -> tuple[Classifier, list[ByStrength]]:
        """The model of all the data, and what the arm predicts on each exam."""
        arm, seed, pairs = job
        settings, answers = replace(self.settings, seed=seed), []
        train = partial(self.trainer.train, settings)
        whole = train(self.base.train + pairs, self.base.dev, directions=arm != CONTROL)
        is_rival = arm in (CORRECTED, UNREVIEWED) and settings.architecture == "mask"
        for gold, parts in self.exams:
            strengths = STRENGTHS if is_rival else [settings.prior_correction]
            predicted: ByStrength = {s: np.zeros_like(gold.matrix) for s in strengths}
            for rows, training in parts:
                data = training(pairs)
                model = train(data.train, data.dev, directions=False) if data else whole
                scored = [gold.relations[row] for row in rows]
                found = self.trainer.level2(model, scored, strengths)
                for matrix, part in zip(predicted.values(), found, strict=True):
                    matrix[rows] = part
            answers.append(predicted)
        return whole, answers


def shuffled(pairs: Sequence[Relation], rng: random.Random) -> list[Relation]:
    """The same pairs, with their labels dealt out anew among pairs of the same kind."""
    result = list(pairs)
    for stripped in (True, False):
        rows = [row for row, pair in enumerate(pairs) if pair.stripped == stripped]
        for row, other in zip(rows, rng.sample(rows, len(rows)), strict=True):
            label = {"senses": pairs[other].senses, "connective": pairs[other].connective}
            result[row] = msgspec.structs.replace(pairs[row], **label)
    return result
