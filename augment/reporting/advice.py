"""What to label next, from learning curves over the corpus and the team's own labels."""

from dataclasses import replace
from typing import NamedTuple

from augment import training_data
from augment.discourse.errors import UserError
from augment.discourse.progress import Track
from augment.model.analysis import learning_curves
from augment.model.evaluation.folds import development_folds
from augment.model.training import examples
from augment.model.training.examples import Owner
from augment.model.training.features import FeatureTable
from augment.model.training.trainer import Trainer
from augment.retraining.rounds import starting_point
from augment.runs.records import Run
from augment.runs.settings import frozen_settings
from augment.selection import quotas
from augment.workspace import Workspace


class Advice(NamedTuple):
    curves: list[learning_curves.Curve]
    labelled: int
    """How many of the team's pairs the curves take in."""
    label_next: list[str]
    """The senses that lack data and whose quota is not full, the scarcest first."""
    not_queued: list[str]
    """Those that lack data, and are not being queued."""


def advise(workspace: Workspace, run: Run, track: Track) -> Advice:
    settings = replace(frozen_settings(workspace, run.settings), label_set=run.settings.label_set)
    labelled = training_data.labelled_so_far(workspace)
    data = training_data.assemble(workspace, run.corpora, settings.labels, labelled)
    start = starting_point(workspace, run.corpora, settings)
    trainer = Trainer(settings, workspace.cache, track, start=start.model if start else None)
    rows = data.development
    relations = examples.relations(rows)
    # A pair that was chosen teaches, but would flatter a score. So would one that the starter saw.
    fair = {
        row for row, (r, owner) in enumerate(rows) if r.drawn_at_random or owner == Owner.CORPUS
    }
    fair = fair.intersection(start.unseen(relations)) if start else fair
    folds = [
        (train, sorted(fair.intersection(test))) for train, test in development_folds(relations)
    ]
    if not fair:
        raise UserError("No pair that was drawn at random has a label yet.")
    vectors = trainer.frozen_encoder(data.examples).vectors(relations, workspace.cache, track)
    features = FeatureTable(rows, vectors, trainer.settings, trainer.base)
    curves = learning_curves.curves(features, folds, track)
    by_size = sorted(curves, key=lambda curve: curve.examples)
    lacking = [curve.sense for curve in by_size if curve.diagnosis == "lacks data"]
    wanted = quotas.needs(workspace).quota_left
    label_next = [sense for sense in lacking if sense in wanted]
    return Advice(
        curves, len(data.of(Owner.TEAM)), label_next, [s for s in lacking if s not in wanted]
    )
