"""A round of retraining: the same model with and without the added pairs, and a verdict."""

import random
from collections import Counter, defaultdict
from dataclasses import replace

import msgspec
from sqlalchemy import select

from annotator.tables import REAL, Pair
from augment import curation, datasets, runs, service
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
    name: str | None = None,
    track: Track = silent,
) -> Round:
    """Curate, train every arm for every seed, and compare them on the corpus's test relations.

    Merely correcting for class priors lifts macro-F1, and rare pairs can do the same by shifting
    the priors. So where the model allows it, the verdict is against a corrected baseline. The
    control adds as many unreviewed pairs from the queue, drawn at random.
    """
    settings = settings or runs.settings_for(workspace, "fast", {})
    base = runs.gather(workspace, [corpus], settings)
    if not base.test:
        raise UserError(f"{corpus} has no implicit test relations to compare the models on.")
    target = workspace.runs.new(name or runs.free_name(workspace, "round"))
    dataset, curated, queue, unreviewed = _additions(workspace, weak)
    data = base.plus(hierarchy.in_label_set(curated + unreviewed, settings.labels), dataset)
    added = data.train[len(base.train) :]
    if not added:
        raise UserError("There are no pairs to add. Queue some with `augment extract`.")
    pool = hierarchy.in_label_set((p for p in queue if p not in base.guard), settings.labels)

    correctable = settings.architecture == "mask"
    if correctable:
        settings = replace(settings, prior_correction=settings.prior_correction or PRIOR_CORRECTION)
    reference = CORRECTED if correctable else BASELINE
    trainer = Trainer(workspace.cache, track)
    predicted: dict[str, list[Matrix]] = defaultdict(list)
    kept: Classifier | None = None
    for seed in range(settings.seed, settings.seed + seeds):
        sets = {reference: base, RETRAINED: data}
        if len(pool) > len(added):
            sets[CONTROL] = base.plus(random.Random(seed).sample(pool, len(pool))[: len(added)])
        for arm, rows in sets.items():
            if kept and arm != CONTROL and not settings.epochs:
                continue  # A frozen encoder's head is the same for every seed.
            model = trainer.train(replace(settings, seed=seed), rows.train, rows.dev)
            vectors = model.encoder.vectors(base.test, workspace.cache, track)
            predicted[arm].append(model.classify(vectors)[2])
            if arm == CORRECTED:
                model.head.settings = replace(model.settings, prior_correction=0)
                predicted[BASELINE].append(model.classify(vectors)[2])
            if arm == RETRAINED and not kept:
                kept = model
    assert kept

    order = [arm for arm in (BASELINE, CORRECTED, CONTROL, RETRAINED) if arm in predicted]
    arms = {arm: Arm.of(base.test, predicted[arm], settings.labels) for arm in order}
    against = {arm: compare(arms[arm], arms[RETRAINED]) for arm in order[:-1]}
    reviewed = list(filter(None, map(curation.origins, added)))
    gold = hierarchy.targets(base.test, settings.labels)[2]
    result = Round(
        run=target.name,
        dataset=dataset,
        added=Counter(pair.main_sense for pair in added),
        curated=len(reviewed),
        simulated=sum("simulated" in origins for origins in reviewed),
        unreviewed=len(added) - len(reviewed),
        seeds=seeds,
        n=len(base.test),
        support=dict(zip(settings.labels.level2, (gold > 0).sum(0).tolist(), strict=True)),
        arms={
            arm: ArmScores(
                Spread.of(scores.totals("accuracy")), Spread.of(scores.totals("macro_f1"))
            )
            for arm, scores in arms.items()
        },
        against=against,
        reference=reference,
        verdict=against[reference].verdict,
    )
    runs.save(target, kept, data, trainer, round=result)
    return result


def _additions(
    workspace: Workspace, weak: bool
) -> tuple[str | None, list[Relation], list[Relation], list[Relation]]:
    """The dataset's id and pairs, all queued pairs, and with `weak` those nobody has answered."""
    with service.reading(workspace) as session:
        pairs = session.scalars(select(Pair).where(Pair.stream.in_(REAL)).order_by(Pair.key)).all()
    queue = [pair.relation for pair in pairs]
    unreviewed = [pair.relation for pair in pairs if weak and not pair.answers]
    try:
        dataset = datasets.curate(workspace).id
    except datasets.NothingCurated as error:
        if weak:
            return None, [], queue, unreviewed
        raise UserError(f"{error} Or add --weak, to train on unreviewed pairs.") from None
    return dataset, datasets.load(workspace, dataset), queue, unreviewed
