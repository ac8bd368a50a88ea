"""What the worker does. Each job says in a sentence how it went."""

from augment.annotator import curation
from augment.annotator.queue import intake
from augment.corpus import corpora
from augment.model.settings import PRESETS
from augment.model.training.trainer import Trainer
from augment.reporting.page import report
from augment.retraining import runs
from augment.retraining.data import gather
from augment.retraining.rounds import retrain
from augment.retraining.settings import configure, quick_settings
from augment.selection import ordering, quotas
from augment.workspace import Workspace

REFIT = "refit"
"""What a pair says that it was suggested by, when that model was not kept as a run."""


def refit(workspace: Workspace, trainer: Trainer) -> str:
    """Reorder the queue by a frozen head that knows every label so far. No run is kept."""
    current = runs.load(workspace, ordering.current_model(workspace)).settings
    settings = quick_settings(workspace, current)
    with workspace.reading() as session:
        curated, *_ = curation.curate(session, quotas.rules(workspace), "adjudicated")
        unreviewed = intake.unreviewed(session)
    data = gather(workspace, _corpora(workspace), settings.labels).plus(curated + unreviewed)
    data = data.plus_rejections(workspace)
    model = trainer.train(settings, data.train, data.dev, directions=False)
    trainer.teach_no_relation(model, data.train, data.unrelated)
    waiting = ordering.reorder(workspace, model, REFIT, trainer)
    return f"Learnt from {len(curated):,} labelled pairs, and reordered {len(waiting):,} others."


def full_round(workspace: Workspace) -> str:
    summary = retrain(workspace, _corpora(workspace), configure(_preset(workspace))).summary
    ordering.rank(workspace)
    report(workspace)
    return summary


def _preset(workspace: Workspace) -> str:
    """That of the current model, unless it is fine-tuned: such a round would take hours."""
    current = (run := workspace.current_run) and runs.load(workspace, run).settings
    return current.preset if current and not PRESETS[current.preset].epochs else "fast"


def _corpora(workspace: Workspace) -> list[str]:
    """Those that the current model learnt from, or with no model all that can teach."""
    teaching = [m.name for m in corpora.manifests(workspace) if m.implicit_training]
    if run := workspace.current_run:
        return [name for name in runs.load(workspace, run).corpora if name in teaching]
    return teaching
