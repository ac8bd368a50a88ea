"""What labels would buy: a gold corpus stands in for the annotators."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import msgspec
import numpy as np
from msgspec.structs import replace

from augment.corpus import corpora
from augment.discourse import stripping
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model import hierarchy, ranking
from augment.model.evaluation.comparison import Gold, Spread
from augment.model.heads.tree import TreeHead
from augment.model.hierarchy import Matrix
from augment.model.settings import Settings
from augment.model.training.features import FeatureTable
from augment.model.training.trainer import Trainer
from augment.retraining.data import development_folds, gather
from augment.retraining.settings import quick_settings
from augment.selection import mining, quotas
from augment.workspace import Workspace

ROUNDS = (1 / 15, 2 / 15, 1 / 5, 1 / 3, 2 / 3, 1)
"""When the model is retrained and scored, as shares of the budget."""
RANKED, CAI, RANDOM = "ranked", "cai", "random"


class Point(msgspec.Struct):
    labels: int
    """The mean number spent. It stops growing when a strategy runs out of pairs."""
    accuracy: Spread
    macro_f1: Spread


class Simulation(msgspec.Struct):
    corpus: str
    n: int
    seeds: int
    start: int
    """How many relations a model has before any label is spent."""
    curves: dict[str, list[Point]]
    rival: str
    """The better of the other strategies, with the whole budget."""
    labels_to_match: int | None
    """What ranking needs to reach its macro-F1, by interpolation; None if it never does."""


def simulate(
    workspace: Workspace,
    corpus: str,
    *,
    budget: int = 1500,
    seeds: int = 3,
    start: float = 0.33,
    track: Track = silent,
) -> Simulation:
    """Replay a gold corpus as the annotators, to see what each way of choosing pairs would buy.

    In each fold, a model starts from some of the documents and buys labels from the others. The
    corpus's test part is left alone.

    Args:
        workspace: Where the corpus is.
        corpus: An imported corpus.
        budget: The most labels to spend.
        seeds: How many times to repeat it.
        start: The share of the documents that is labelled already.
        track: Shows progress.

    Returns:
        Each strategy's accuracy and macro-F1 against the labels spent.

    Example:
        >>> simulate(Workspace(), "gdtb", budget=300).curves["ranked"][-1].labels
        300
    """
    settings = quick_settings(workspace)
    natural = gather(workspace, [corpus], settings.labels).development
    folds = list(development_folds(natural))
    mined, gold = stripped(workspace, corpus, {r.document for r in natural}, settings)
    vectors = Trainer(workspace.cache, track).vectors(settings, natural + mined)
    features = FeatureTable(natural + gold, vectors, settings)
    totals = [0, *sorted({max(1, round(share * budget)) for share in ROUNDS})]

    found: dict[tuple[str, int], list[tuple[int, Matrix]]] = defaultdict(list)
    sizes = []
    for seed, (train, test) in track(list(product(range(seeds), folds)), "Simulating"):
        replay = Replay.of(workspace, features, natural + mined, train, start, random.Random(seed))
        sizes.append(len(replay.start))
        for strategy, step, spent, head in replay.play(totals):
            found[strategy, step].append((spent, features.level2(head, test)))

    tested = features[[row for _, test in folds for row in test]]
    curves = {
        strategy: [_point(found[strategy, s], tested, seeds, settings) for s in range(len(totals))]
        for strategy in (RANKED, CAI, RANDOM)
    }
    rival = max((CAI, RANDOM), key=lambda strategy: curves[strategy][-1].macro_f1.mean)
    needed = labels_to_reach(curves[RANKED], curves[rival][-1].macro_f1.mean)
    return Simulation(corpus, len(tested), seeds, round(np.mean(sizes)), curves, rival, needed)


def labels_to_reach(curve: Sequence[Point], macro_f1: float) -> int | None:
    for earlier, point in zip([curve[0], *curve], curve, strict=False):
        if (over := point.macro_f1.mean - macro_f1) >= 0:
            rise = point.macro_f1.mean - earlier.macro_f1.mean
            return round(point.labels - (point.labels - earlier.labels) * over / (rise or 1))
    return None


@dataclass
class Replay:
    """One fold and seed. Pairs are rows of `features`, which has their gold senses."""

    features: FeatureTable
    unlabelled: list[Relation]
    """The same rows as a strategy may see them: a stripped pair has its connective's senses."""
    start: list[int]
    natural: list[int]
    stripped: list[int]
    """Those that would be queued: of wanted senses, omissible connectives first."""
    wanted: list[str]

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        features: FeatureTable,
        unlabelled: list[Relation],
        train: list[int],
        share: float,
        rng: random.Random,
    ) -> "Replay":
        start = features.some_documents(train, share, rng)
        have = Counter(relation.main_sense for relation in features[start])
        want = quotas.wanted(have, features.settings.labels, workspace.config.quota)
        natural = sorted(set(train) - set(start))
        documents = {relation.document for relation in features[natural]}
        stripped = [
            row
            for row, pair in enumerate(unlabelled)
            if pair.stripped and want.get(pair.main_sense)
            if pair.document in documents
        ]
        lexicon = mining.connectives(workspace).entries
        rng.shuffle(natural)
        rng.shuffle(stripped)
        stripped.sort(key=lambda row: not lexicon[unlabelled[row].connective].default)
        return cls(features, unlabelled, start, natural, stripped, [s for s in want if want[s]])

    def play(self, totals: Sequence[int]) -> Iterator[tuple[str, int, int, TreeHead]]:
        """Each strategy's model at each total, with the step's number and the labels spent."""
        strategies: dict[str, Callable[[TreeHead, list[int], int], list[int]]] = {
            RANKED: lambda head, bought, total: bought + self._best(head, bought, total),
            CAI: lambda head, bought, total: self.stripped[:total],
            RANDOM: lambda head, bought, total: self.natural[:total],
        }
        first = self.features.fit(self.start)
        for strategy, buy in strategies.items():
            head, bought = first, list[int]()
            for step, total in enumerate(totals):
                if total and (more := buy(head, bought, total)) != bought:
                    head, bought = self.features.fit(self.start + more), more
                yield strategy, step, len(bought), head

    def _best(self, head: TreeHead, bought: list[int], total: int) -> list[int]:
        if not (rows := sorted({*self.natural, *self.stripped} - set(bought))):
            return []
        order, _ = ranking.rank(
            [self.unlabelled[row] for row in rows],
            self.features.level2(head, rows),
            self.features.vectors[rows].numpy(),
            self.features.settings.labels,
            have=Counter(relation.main_sense for relation in self.features[self.start + bought]),
            wanted=self.wanted,
            horizon=total - len(bought),
        )
        return [rows[i] for i in order[: total - len(bought)]]


def stripped(
    workspace: Workspace, corpus: str, documents: set[str], settings: Settings
) -> tuple[list[Relation], list[Relation]]:
    """The explicit relations, stripped: under their connectives' senses, and under their own."""
    entries = mining.connectives(workspace).entries
    mined, gold = [], []
    for relation in hierarchy.in_label_set(corpora.load(workspace, corpus), settings.labels):
        entry = entries.get(relation.connective)
        if entry and relation.type == "Explicit" and relation.document in documents:
            gold.append(pair := stripping.tidied(relation, finite=entry.finite))
            mined.append(replace(pair, senses=entry.senses))
    return mined, gold


def _point(
    found: Sequence[tuple[int, Matrix]], tested: list[Relation], seeds: int, settings: Settings
) -> Point:
    """`found` is in the order of seeds, and within each in the order of folds."""
    spent, predicted = zip(*found, strict=True)
    arm = Gold(tested, settings.labels).arm(np.split(np.vstack(predicted), seeds))
    scores = (Spread.of(arm.totals(measure)) for measure in ("accuracy", "macro_f1"))
    return Point(round(np.mean(spent)), *scores)
