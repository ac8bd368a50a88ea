"""Training a model in a workspace, and keeping it as a run."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import msgspec

from augment.annotator.queue import intake
from augment.annotator.store.tables import Origin
from augment.discourse.atomic import atomic_write
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.discourse.senses import Distribution
from augment.model.classifier import Classifier
from augment.model.evaluation import baselines, metrics
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer, is_main_process
from augment.retraining import cards, datasets, upgrades
from augment.retraining.data import Data, gather
from augment.retraining.settings import resolved
from augment.selection import leakage
from augment.workspace import Workspace, records, versions

TRAINED_ON, HELD_OUT = "trained-on.npy", "held-out.json"
HeldOut = dict[str, Distribution]
"""For pairs that a run trained on, by id: level 2 as the fold that left them out predicted it."""


class Run(msgspec.Struct, kw_only=True):
    """A trained model's record: how it was made, from what, and its scores."""

    format: int = upgrades.FORMAT
    name: str
    settings: Settings
    versions: dict[str, str]
    corpora: tuple[str, ...]
    dataset: str | None
    started_from: str | None
    hashes: dict[str, str]
    natural: int
    """Implicit training relations from the corpora."""
    added: int
    """The other training pairs. The next three are among them."""
    unreviewed: int
    model_labelled: int
    simulated: int
    weights: dict[str, float] = {}
    """What a training pair of each source counted for."""
    leaked: int
    """Training pairs that were left out because their text is in a dev or test part."""
    cut: int
    """Training pairs with an argument longer than `max_tokens`."""
    label_counts: list[float]
    """How much of the natural training data each level-3 sense has, for the baselines."""
    scores: dict[str, dict[str, metrics.Score | None]]
    """On the corpora's dev part, and on their test part if that was asked for."""


def train(
    workspace: Workspace,
    corpus: str | Sequence[str] = (),
    settings: Settings | None = None,
    *,
    dataset: str | None = None,
    weak: bool | None = None,
    name: str | None = None,
    start: str | None = None,
    test: bool = False,
    track: Track = silent,
) -> Run:
    """Train a classifier and keep it. A workspace's first model becomes its current one.

    Args:
        workspace: Where the corpora are, and where the run is kept.
        corpus: An imported corpus, or several to mix. With none, it learns from the dataset alone.
        settings: From `configure`; the `fast` preset by default.
        dataset: A curated dataset to add.
        weak: Whether to add the queue's unreviewed stripped pairs, and correct the priors. By
            default a workspace's first model does, unless it is one of the papers'.
        name: What to call the run.
        start: A fine-tuned run whose encoder to start from.
        test: Also score it on the test part.
        track: Shows progress.

    Returns:
        The run, with its scores.

    Example:
        >>> run = train(Workspace(), "gdtb")
        >>> accuracy = run.scores["dev"]["level2"].accuracy
    """
    if not (corpus or dataset):
        raise UserError("There is nothing to train on. Name a --corpus, a --dataset or both.")
    settings = resolved(workspace, settings)
    data = gather(workspace, [corpus] if isinstance(corpus, str) else corpus, settings.labels)
    if dataset:
        data = data.plus(datasets.for_training(workspace, dataset), dataset)
        data = data.plus_rejections(workspace)
    if weak is None:
        weak = not workspace.current_run and settings.architecture == "mask"
    if weak:
        with workspace.reading() as session:
            unreviewed = intake.unreviewed(session)
        before, known = len(data.train), {relation.id for relation in data.train}
        data = data.plus([pair for pair in unreviewed if pair.id not in known], dataset)
        settings = settings.for_rare_senses() if len(data.train) > before else settings
    target = workspace.runs.new(name or free_name(workspace, settings.preset))
    trainer = Trainer(workspace.cache, track, workspace.runs.find(start) if start else None)
    run = save(target, trainer.train(settings, data.train, data.dev), data, trainer, test=test)
    if is_main_process() and not workspace.current_run:
        workspace.current_run = run.name
    return run


def free_name(workspace: Workspace, stem: str) -> str:
    taken = workspace.runs.names()
    return next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def load(workspace: Workspace, name: str) -> Run:
    run = records.load(workspace.runs.find(name) / "run.json", Run, upgrades.run)
    return msgspec.structs.replace(run, name=name)  # Its folder may have been renamed.


def save(
    target: Path,
    classifier: Classifier,
    data: Data,
    trainer: Trainer,
    *,
    test: bool = False,
    extras: Mapping[str, object] = {},
) -> Run:
    """Finish the model, score it and write its folder. `extras` become JSON files in it."""
    trainer.teach_no_relation(classifier, data.train, data.unrelated)
    labels = classifier.settings.labels
    parts = {"dev": data.dev, "test": data.test if test else []}
    scored = {split: relations for split, relations in parts.items() if relations}
    predicted = {
        s: classifier.probabilities(scored[s], trainer.cache, trainer.track) for s in scored
    }
    added = [relation for relation in data.train if _is_added(relation)]
    natural = [relation for relation in data.train if not _is_added(relation)]
    hashed = {"train": data.train, "dev": data.dev, "test": data.test}
    run = Run(
        name=target.name,
        settings=classifier.settings,
        versions=versions.installed(),
        corpora=data.corpora,
        dataset=data.dataset,
        started_from=trainer.start.name if trainer.start else None,
        hashes={split: jsonl.fingerprint(rows) for split, rows in hashed.items() if rows},
        natural=len(natural),
        added=len(added),
        unreviewed=sum(not relation.origins for relation in added),
        model_labelled=sum(Origin.MODEL in relation.origins for relation in added),
        simulated=sum(Origin.SIMULATED in relation.origins for relation in added),
        weights=classifier.weights,
        leaked=data.leaked,
        cut=sum(classifier.encoder.tokenise(relation).cut for relation in data.train),
        label_counts=baselines.leaf_counts(natural or added, labels).tolist(),
        scores={
            split: metrics.evaluate(scored[split], predicted[split], labels) for split in scored
        },
    )
    if is_main_process():
        with atomic_write(target) as draft:
            classifier.save(draft)
            seen = leakage.TextIndex.of(data.train)
            if trainer.start:
                seen |= leakage.TextIndex.load(trainer.start / TRAINED_ON)
            seen.save(draft / TRAINED_ON)
            for split, relations in scored.items():
                rows = zip(relations, classifier.named(predicted[split]), strict=True)
                lines = ({"id": r.id, "senses": r.senses, **levels} for r, levels in rows)
                jsonl.write(lines, draft / f"predictions-{split}.jsonl")
            for file, record in {"run.json": run, **extras}.items():
                records.save(record, draft / file)
            cards.model_card(run).save(draft / "README.md")
    return run


def _is_added(relation: Relation) -> bool:
    return relation.stripped or bool(relation.origins)
