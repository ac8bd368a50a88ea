"""Scoring a kept run, and never on text that it was trained on."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, Split
from augment.model import hierarchy
from augment.model.classifier import Classifier
from augment.model.evaluation import baselines, metrics
from augment.model.hierarchy import ByLevel, Matrix
from augment.retraining import gold, runs
from augment.selection import leakage
from augment.workspace import Workspace, records


class KeptRun:
    """A run's folder, read as far as it is needed."""

    def __init__(self, workspace: Workspace, name: str, track: Track = silent) -> None:
        self.record, self.folder = runs.load(workspace, name), workspace.runs.find(name)
        self.labels, self._cache, self._track = self.record.settings.labels, workspace.cache, track

    def predict(self, relations: Sequence[Relation]) -> ByLevel:
        return self._model.probabilities(relations, self._cache, self._track)

    def unseen(self, relations: Sequence[Relation]) -> list[int]:
        """The rows that it was not trained on."""
        # Its own corpora's dev and test parts were there for the guard to keep out of it.
        guarded = {self.record.hashes.get(split) for split in ("dev", "test")}
        if not self.record.started_from and jsonl.fingerprint(relations) in guarded:
            return list(range(len(relations)))
        return [row for row, relation in enumerate(relations) if relation not in self._trained_on]

    def held_out(self, relations: Sequence[Relation]) -> dict[int, Matrix]:
        """Level 2 by row: its own answer, or for a pair that taught it that of its round's fold."""
        file = self.folder / runs.HELD_OUT
        in_folds = records.load(file, runs.HeldOut) if file.exists() else {}
        kept = {row: in_folds[r.id] for row, r in enumerate(relations) if r.id in in_folds}
        rows = [row for row in self.unseen(relations) if row not in kept]
        fresh = self.predict([relations[row] for row in rows])[2]
        stored = hierarchy.matrix(list(kept.values()), self.labels, 2)
        return dict(zip([*kept, *rows], np.vstack([stored, fresh]), strict=True))

    @cached_property
    def _model(self) -> Classifier:
        return Classifier.load(self.folder)

    @cached_property
    def _trained_on(self) -> leakage.TextIndex:
        return leakage.TextIndex.load(self.folder / runs.TRAINED_ON)


class Evaluation(msgspec.Struct):
    """A level's score is None if no label reaches it."""

    level1: metrics.Score | None
    level2: metrics.Score | None
    level3: metrics.Score | None
    baselines: dict[str, dict[str, metrics.Score | None]]
    top_k: dict[int, float]
    """How often a level-2 gold sense is among the model's k likeliest."""
    outside_label_set: int
    seen_in_training: int
    """These two count the relations that were not scored."""
    basis: gold.Basis
    warnings: list[str]


def evaluate(
    workspace: Workspace,
    name: str,
    corpus: str | None = None,
    split: Split = "test",
    track: Track = silent,
) -> Evaluation:
    """Score a run on natural implicit relations.

    Args:
        workspace: Where the run is kept.
        name: The run.
        corpus: An imported corpus. With none, the team's reserved pairs.
        split: The part to score on.
        track: Shows progress.

    Returns:
        The scores at each level with their intervals, and what they rest on.

    Example:
        >>> evaluate(Workspace(), "fast-1", "gdtb", "dev").level2.n
        548
    """
    run, natural = KeptRun(workspace, name, track), gold.part(workspace, corpus, split)
    covered = hierarchy.in_label_set(natural, run.labels)
    relations = covered if split == "train" else [covered[row] for row in run.unseen(covered)]
    if not (relations or corpus):
        raise UserError(
            f"No reserved {split} pair has been labelled. Name a --corpus, or set documents aside "
            "with `augment reserve`."
        )
    if not relations:
        reason = f" that {name} was not trained on" if covered else ""
        raise UserError(f"The {split} part of {corpus} has no implicit relation{reason}.")
    predicted, basis = run.predict(relations), gold.Basis.of(relations, [name])
    trivial = baselines.predictions(run.record.label_counts, run.labels, len(relations))
    level2, weights = hierarchy.targets(relations, run.labels)[2], metrics.weights(relations)
    warnings = basis.warnings
    if split == "train" and (seen := len(covered) - len(run.unseen(covered))):
        warnings.append(f"{name} was trained on {seen:,} of the scored pairs.")
    return Evaluation(
        **metrics.evaluate(relations, predicted, run.labels),
        baselines={kind: metrics.evaluate(relations, p, run.labels) for kind, p in trivial.items()},
        top_k={k: metrics.top_k_agreement(predicted[2], level2, k, weights) for k in (1, 3, 5)},
        outside_label_set=len(natural) - len(covered),
        seen_in_training=len(covered) - len(relations),
        basis=basis,
        warnings=warnings,
    )
