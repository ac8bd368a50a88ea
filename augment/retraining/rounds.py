"""A round of retraining: the same model with and without the added pairs, and a verdict."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import select

from augment.annotator.store.tables import REAL, Pair
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.experiments.grids import cross_validation
from augment.model import hierarchy
from augment.model.classifier import Classifier
from augment.model.evaluation.comparison import Arm, Comparison, Spread, Verdict, compare
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer, is_main_process
from augment.retraining import datasets, runs
from augment.retraining.trial import CONTROL, RETRAINED, CaisFigures, Trial, cais_protocol
from augment.selection import ordering
from augment.workspace import Workspace

CURRENT = "current"
TITLES = {
    "baseline": "the baseline",
    "corrected": "the baseline corrected for priors",
    "random": "the control (as many random unreviewed pairs)",
    "shuffled": "the control (the same pairs, labels shuffled)",
    "retrained": "the retrained model",
    "current": "the model that was current",
}


class ArmScores(msgspec.Struct):
    accuracy: Spread
    macro_f1: Spread


class Round(msgspec.Struct, kw_only=True):
    run: str
    finished: datetime | None = None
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
    control: Literal["random", "shuffled"] = "random"
    arms: dict[str, ArmScores]
    against: dict[str, Comparison]
    """The retrained model against each other arm."""
    reference: str
    """The arm that the verdict is against."""
    verdict: Verdict
    cai: CaisFigures | None = None
    dev: dict[str, Comparison] = {}
    """The kept model on dev, against the reference and against the model that was current."""
    promoted: bool = False

    @property
    def scored_on(self) -> str:
        where = f"in folds by {self.folds}" if self.folds else "of the test part"
        return f"{self.n:,} natural implicit relations {where}"

    def title(self, arm: str) -> str:
        return TITLES[self.control if arm == CONTROL else arm]


def retrain(
    workspace: Workspace,
    corpus: str,
    settings: Settings | None = None,
    *,
    seeds: int = 3,
    weak: bool = False,
    by: Literal["document", "section"] | None = None,
    cai: bool = False,
    name: str | None = None,
    track: Track = silent,
) -> Round:
    """Curate, train every arm for every seed, compare them, and rank the queue again.

    They are compared on natural implicit relations: the corpus's test part, or with `by` all of
    it, in folds. Merely correcting for class priors lifts macro-F1, and rare pairs can do the
    same by shifting the priors. So where the model allows it, the baseline is corrected too.
    """
    settings = (settings or runs.settings_for(workspace, "fast", {})).for_rare_senses()
    base = runs.gather(workspace, [corpus], settings)
    if not (base.test or by):
        raise UserError(f"{corpus} has no implicit test relations to compare on. Try --folds.")
    target = workspace.runs.new(name or runs.free_name(workspace, "round"))
    run = workspace.current_run
    rivals = {CURRENT: Classifier.load(workspace.runs.find(run))} if run else {}
    dataset, pairs, mined = _additions(workspace, weak)
    data = base.plus(hierarchy.in_label_set(pairs, settings.labels), dataset)
    added = data.train[len(base.train) :]
    if not added:
        raise UserError("There are no pairs to add. Queue some with `augment extract`.")
    spare = [] if weak else [pair for pair in mined if pair not in base.guard]
    pool = hierarchy.in_label_set(spare, settings.labels)

    trainer = Trainer(workspace.cache, track)
    trial = Trial(trainer, settings, seeds, added, None if len(pool) < len(added) else pool)
    if by:
        for fold in track(list(cross_validation(workspace, [corpus], settings, by)), "Folds"):
            trial.run(fold)
        before, after = (trainer.train(settings, part.train, part.dev) for part in (base, data))
    else:
        before, after = trial.run(base)

    result = _compared(trial, target.name, dataset, by)
    if cai:
        everything = base.train + base.dev + base.test
        result.cai = cais_protocol(trainer, settings, everything, added, track)
    result.dev = _on_dev(trainer, base.dev, after, {trial.reference: before} | rivals)
    result.promoted = bool(result.dev) and all(c.ahead for c in result.dev.values())
    result.finished = datetime.now(UTC)
    runs.save(target, after, data, trainer, round=result)

    if is_main_process():
        chosen = target.name if result.promoted else workspace.current_run
        if not chosen:
            chosen = runs.free_name(workspace, "baseline")
            runs.save(workspace.runs.new(chosen), before, base, trainer)
        ordering.rank(workspace, chosen, track)
    return result


def _compared(trial: Trial, run: str, dataset: str | None, folds: str | None) -> Round:
    arms, labels = trial.arms(), trial.settings.labels
    against = {arm: compare(arms[arm], arms[RETRAINED]) for arm in arms if arm != RETRAINED}
    reviewed = list(filter(None, (pair.origins for pair in trial.added)))
    gold = hierarchy.targets(trial.tested, labels)[2]
    return Round(
        run=run,
        dataset=dataset,
        added=Counter(pair.main_sense for pair in trial.added),
        curated=len(reviewed),
        simulated=sum("simulated" in origins for origins in reviewed),
        unreviewed=len(trial.added) - len(reviewed),
        seeds=trial.seeds,
        folds=folds,
        n=len(trial.tested),
        support=dict(zip(labels.level2, (gold > 0).sum(0).tolist(), strict=True)),
        control="random" if trial.pool else "shuffled",
        arms={
            name: ArmScores(Spread.of(arm.totals("accuracy")), Spread.of(arm.totals("macro_f1")))
            for name, arm in arms.items()
        },
        against=against,
        reference=trial.reference,
        verdict=against[trial.reference].verdict,
    )


def _on_dev(
    trainer: Trainer, dev: Sequence[Relation], model: Classifier, rivals: dict[str, Classifier]
) -> dict[str, Comparison]:
    """`model` against those of `rivals` that have the same senses."""
    if not dev:
        return {}
    labels = model.settings.labels

    def arm(one: Classifier) -> Arm:
        return Arm.of(dev, [one.probabilities(dev, trainer.cache, trainer.track)[2]], labels)

    ours = arm(model)
    return {n: compare(arm(r), ours) for n, r in rivals.items() if r.settings.labels == labels}


class _Additions(NamedTuple):
    dataset: str | None
    pairs: list[Relation]
    """The dataset's, and with `weak` also the mined ones that nobody has answered."""
    mined: list[Relation]
    """The queue, under its connectives' senses. A suggested pair has only a model's own guess."""


def _additions(workspace: Workspace, weak: bool) -> _Additions:
    with workspace.reading() as session:
        rows = session.scalars(select(Pair).where(Pair.stream.in_(REAL)).order_by(Pair.key)).all()
    mined = [(pair, row.answers) for row in rows if not (pair := row.relation).suggested]
    unreviewed = [pair for pair, answers in mined if weak and not answers]
    queue = [pair for pair, _ in mined]
    try:
        dataset = datasets.curate(workspace).id
    except datasets.NothingCurated as error:
        if weak:
            return _Additions(None, unreviewed, queue)
        raise UserError(f"{error} Or add --weak, to train on unreviewed pairs.") from None
    return _Additions(dataset, datasets.load(workspace, dataset) + unreviewed, queue)
