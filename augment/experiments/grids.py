"""Many models at once, for a table rather than for keeping: grids, seeds and cross-validation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import msgspec

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, Split
from augment.model.evaluation import folds, metrics
from augment.model.evaluation.comparison import Spread
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer
from augment.retraining import runs
from augment.selection import leakage
from augment.workspace import Workspace

MEASURES = ("accuracy", "macro_f1", "weighted_f1", "js", "js_shifted")


class Cell(msgspec.Struct):
    changes: dict[str, Any]
    models: int
    scores: dict[str, dict[str, Spread]]
    """By level and measure, over the seeds and folds."""


def grid(
    workspace: Workspace,
    corpus: Sequence[str],
    preset: str,
    values: Mapping[str, Sequence[Any]],
    *,
    seeds: int = 1,
    split: Split = "dev",
    by: folds.Unit | None = None,
    track: Track = silent,
) -> list[Cell]:
    """Score every combination of `values`: on `split`, or by cross-validation if `by` is given."""
    combinations = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    planned = [runs.settings_for(workspace, preset, changes) for changes in combinations]
    trainer, cells = Trainer(workspace.cache, track), []
    for changes, settings in zip(combinations, planned, strict=True):
        results = []
        for data in _parts(workspace, corpus, settings, split, by):
            for seed in range(settings.seed, settings.seed + (seeds if settings.epochs else 1)):
                model = trainer.train(replace(settings, seed=seed), data.train, data.dev)
                predicted = model.probabilities(data.test, workspace.cache, track)
                results.append(metrics.evaluate(data.test, predicted, settings.labels))
        by_level = {level: [s for r in results if (s := r[level])] for level in results[0]}
        scores = {
            level: {m: Spread.of([getattr(score, m) for score in found]) for m in MEASURES}
            for level, found in by_level.items()
            if found
        }
        cells.append(Cell(changes, len(results), scores))
    return cells


def cross_validation(
    workspace: Workspace, names: Sequence[str], settings: Settings, by: folds.Unit
) -> Iterator[runs.Data]:
    """Folds over all the corpora's natural relations, each with a guard of its own."""
    others = leakage.held_out(workspace, but=names, free=("dev", "test"))
    natural = [r for r in runs.usable(workspace, names, settings) if r.natural]
    for train, dev, test in folds.folds(natural, by):
        # Neighbouring examples share a sentence. Cai's folds allow that, so these do too.
        guard = leakage.TextIndex.of(dev + test if by != "example" else [])
        guard |= others
        yield runs.Data(tuple(names), [], dev, test, guard).plus(train)


def quick_settings(workspace: Workspace, **changes: Any) -> Settings:
    """The frozen model that `retrain` uses, whatever `[training]` says about fine-tuning."""
    frozen = {"architecture": "mask", "epochs": 0, "loss": "ce", **changes}
    return runs.settings_for(workspace, "fast", frozen).for_rare_senses()


def development(workspace: Workspace, names: Sequence[str], settings: Settings) -> list[Relation]:
    """The natural relations that advice may rest on: all but the test part."""
    data = runs.gather(workspace, names, settings)
    return [relation for relation in data.train + data.dev if relation.natural]


def development_folds(relations: Sequence[Relation]) -> Iterator[tuple[list[int], list[int]]]:
    """Five folds by document, each as the rows to train on and the rows to score."""
    for *_, scored in folds.folds(relations, "document", 5):
        documents, guard = {r.document for r in scored}, leakage.TextIndex.of(scored)
        rows = list(enumerate(relations))
        if not (train := [i for i, r in rows if r.document not in documents and r not in guard]):
            raise UserError("The corpus's documents repeat each other, so no fold can be held out.")
        yield train, [i for i, r in rows if r.document in documents]


def _parts(
    workspace: Workspace,
    names: Sequence[str],
    settings: Settings,
    split: Split,
    by: folds.Unit | None,
) -> Iterable[runs.Data]:
    if by:
        return cross_validation(workspace, names, settings, by)
    data = runs.gather(workspace, names, settings)
    if not (scored := getattr(data, split)):
        raise UserError(f"{', '.join(names)} has no implicit {split} relations to score on.")
    return [replace(data, test=scored)]
