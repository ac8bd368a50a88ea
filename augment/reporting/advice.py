"""What to label next, from learning curves over the corpus and the team's own labels."""

from typing import NamedTuple

from augment.annotator import curation
from augment.discourse.progress import Track
from augment.model.analysis import learning_curves
from augment.model.training.features import FeatureTable
from augment.model.training.trainer import Trainer
from augment.retraining.data import development_folds, gather
from augment.retraining.runs import Run
from augment.retraining.settings import quick_settings
from augment.selection import quotas
from augment.workspace import Workspace


class Advice(NamedTuple):
    curves: list[learning_curves.Curve]
    labelled: int
    """How many of the team's pairs the curves take in."""
    label_next: list[str]
    """The senses that lack data and whose quota has room, the scarcest first."""
    no_room: list[str]
    """Those that lack data, and are not being queued."""


def advise(workspace: Workspace, run: Run, track: Track) -> Advice:
    settings = quick_settings(workspace, run.settings, label_set=run.settings.label_set)
    data = gather(workspace, run.corpora, settings.labels)
    with workspace.reading() as session:
        curated, *_ = curation.curate(session, quotas.rules(workspace), "adjudicated")
    own = data.plus(curated).train[len(data.train) :]
    relations = data.development + own
    # A pair that was chosen teaches, but its score would flatter.
    fair = [relation.drawn_at_random or not relation.origins for relation in relations]
    folds = [(train, [r for r in rows if fair[r]]) for train, rows in development_folds(relations)]
    vectors = Trainer(workspace.cache, track).vectors(settings, relations)
    curves = learning_curves.curves(FeatureTable(relations, vectors, settings), folds, track)
    by_size = sorted(curves, key=lambda curve: curve.examples)
    lacking = [curve.sense for curve in by_size if curve.diagnosis == "lacks data"]
    wanted = quotas.needs(workspace).room
    label_next = [sense for sense in lacking if sense in wanted]
    return Advice(curves, len(own), label_next, [s for s in lacking if s not in wanted])
