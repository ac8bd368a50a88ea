"""A round of retraining: the same model with and without the added pairs, and a verdict."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import select

from annotator.tables import REAL, Pair
from augment import curation, datasets, runs, service
from augment.experiments import cross_validation
from augment.workspace import Workspace
from discourse.errors import UserError
from discourse.progress import Track, silent
from discourse.relation import Relation
from model import hierarchy
from model.classifier import Classifier
from model.comparison import Arm, Comparison, Spread, Verdict, compare
from model.hierarchy import Matrix
from model.settings import Settings
from model.training import Trainer

PRIOR_CORRECTION = 0.4
BASELINE, CORRECTED, CONTROL, RETRAINED = "baseline", "corrected", "control", "retrained"


class ArmScores(msgspec.Struct):
    accuracy: Spread
    macro_f1: Spread


class Round(msgspec.Struct, kw_only=True):
    run: str
    dataset: str | None
    added: dict[str, int]
    curated: int
    simulated: int
    """Of the curated pairs, those whose labels were simulated."""
    unreviewed: int
    seeds: int
    folds: str | None
    n: int
    support: dict[str, int]
    arms: dict[str, ArmScores]
    against: dict[str, Comparison]
    """The retrained model against each other arm."""
    reference: str
    """The arm that the verdict is against."""
    verdict: Verdict


def retrain(
    workspace: Workspace,
    corpus: str,
    settings: Settings | None = None,
    *,
    seeds: int = 3,
    weak: bool = False,
    by: Literal["document", "section"] | None = None,
    name: str | None = None,
    track: Track = silent,
) -> Round:
    """Curate, train every arm for every seed, and compare them on natural implicit relations.

    Those are the corpus's test part, or with `by` all of it, in folds. Merely correcting for class
    priors lifts macro-F1, and rare pairs can do the same by shifting the priors. So where the model
    allows it, the verdict is against a corrected baseline.
    """
    settings = settings or runs.settings_for(workspace, "fast", {})
    base = runs.gather(workspace, [corpus], settings)
    if not (base.test or by):
        raise UserError(f"{corpus} has no implicit test relations to compare on. Try --folds.")
    target = workspace.runs.new(name or runs.free_name(workspace, "round"))
    dataset, pairs, queue = _additions(workspace, weak)
    data = base.plus(hierarchy.in_label_set(pairs, settings.labels), dataset)
    added = data.train[len(base.train) :]
    if not added:
        raise UserError("There are no pairs to add. Queue some with `augment extract`.")
    pool = hierarchy.in_label_set((p for p in queue if p not in base.guard), settings.labels)
    if settings.architecture == "mask":
        settings = replace(settings, prior_correction=settings.prior_correction or PRIOR_CORRECTION)

    trial = _Trial(Trainer(workspace.cache, track), settings, seeds, added, pool)
    if by:
        for fold in track(list(cross_validation(workspace, [corpus], settings, by)), "Folds"):
            trial.run(fold)
        kept = trial.trainer.train(settings, data.train, data.dev)
    else:
        kept = trial.run(base)

    arms = trial.arms()
    against = {arm: compare(arms[arm], arms[RETRAINED]) for arm in arms if arm != RETRAINED}
    reviewed = list(filter(None, map(curation.origins, added)))
    gold = hierarchy.targets(trial.tested, settings.labels)[2]
    result = Round(
        run=target.name,
        dataset=dataset,
        added=Counter(pair.main_sense for pair in added),
        curated=len(reviewed),
        simulated=sum("simulated" in origins for origins in reviewed),
        unreviewed=len(added) - len(reviewed),
        seeds=seeds,
        folds=by,
        n=len(trial.tested),
        support=dict(zip(settings.labels.level2, (gold > 0).sum(0).tolist(), strict=True)),
        arms={
            arm: ArmScores(
                Spread.of(scores.totals("accuracy")), Spread.of(scores.totals("macro_f1"))
            )
            for arm, scores in arms.items()
        },
        against=against,
        reference=trial.reference,
        verdict=against[trial.reference].verdict,
    )
    runs.save(target, kept, data, trial.trainer, round=result)
    return result


@dataclass
class _Trial:
    """Trains every arm on one part of the data after another, and pools their predictions."""

    trainer: Trainer
    settings: Settings
    seeds: int
    added: list[Relation]
    pool: list[Relation]
    """What the control draws from."""
    tested: list[Relation] = field(default_factory=list)
    _predicted: dict[str, dict[int, list[Matrix]]] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        correctable = self.settings.architecture == "mask"
        return CORRECTED if correctable else BASELINE

    def run(self, part: runs.Data) -> Classifier:
        """Returns the retrained model of the first seed."""
        self.tested += part.test
        first = self.settings.seed
        retrained = self._train(RETRAINED, first, part, self.added)
        for seed in range(first, first + self.seeds):
            # A frozen encoder's head is the same for every seed: only the control's draw varies.
            if seed == first or self.settings.epochs:
                self._train(self.reference, seed, part, [])
            if seed != first and self.settings.epochs:
                self._train(RETRAINED, seed, part, self.added)
            if len(self.pool) > len(self.added):
                shuffled = random.Random(seed).sample(self.pool, len(self.pool))
                self._train(CONTROL, seed, part, shuffled[: len(self.added)])
        return retrained

    def arms(self) -> dict[str, Arm]:
        return {
            arm: Arm.of(self.tested, [np.vstack(p) for p in seeds.values()], self.settings.labels)
            for arm in (BASELINE, CORRECTED, CONTROL, RETRAINED)
            if (seeds := self._predicted.get(arm))
        }

    def _train(self, arm: str, seed: int, part: runs.Data, pairs: list[Relation]) -> Classifier:
        # Pairs mined from the corpus's training documents meet their documents again in folds.
        scored = {r.document for r in part.test} - {r.document for r in part.train}
        data = part.plus([pair for pair in pairs if pair.document not in scored])
        model = self.trainer.train(replace(self.settings, seed=seed), data.train, data.dev)
        vectors = model.encoder.vectors(part.test, self.trainer.cache, self.trainer.track)
        self._note(arm, seed, model.classify(vectors)[2])
        if arm == CORRECTED:
            model.head.settings = replace(model.settings, prior_correction=0)
            self._note(BASELINE, seed, model.classify(vectors)[2])
        return model

    def _note(self, arm: str, seed: int, level2: Matrix) -> None:
        self._predicted.setdefault(arm, {}).setdefault(seed, []).append(level2)


class _Additions(NamedTuple):
    dataset: str | None
    pairs: list[Relation]
    """The dataset's, and with `weak` also those that nobody has answered."""
    queue: list[Relation]


def _additions(workspace: Workspace, weak: bool) -> _Additions:
    with service.reading(workspace) as session:
        pairs = session.scalars(select(Pair).where(Pair.stream.in_(REAL)).order_by(Pair.key)).all()
    queue = [pair.relation for pair in pairs]
    unreviewed = [pair.relation for pair in pairs if weak and not pair.answers]
    try:
        dataset = datasets.curate(workspace).id
    except datasets.NothingCurated as error:
        if weak:
            return _Additions(None, unreviewed, queue)
        raise UserError(f"{error} Or add --weak, to train on unreviewed pairs.") from None
    return _Additions(dataset, datasets.load(workspace, dataset) + unreviewed, queue)
