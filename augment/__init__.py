"""Mine, label and retrain on more examples of the rare implicit discourse relations.

Each name is imported on first use, so that only those that need torch wait for it.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Classifier": "augment.model.classifier",
    "Relation": "augment.discourse.relation",
    "UserError": "augment.discourse.errors",
    "Workspace": "augment.workspace.folder",
    "ask_model": "augment.labelling.models",
    "configure": "augment.model.settings",
    "create_app": "augment.server",
    "curate": "augment.retraining.datasets",
    "enqueue": "augment.selection.admission",
    "evaluate": "augment.retraining.runs",
    "extract": "augment.selection.extracting",
    "reserve": "augment.selection.reserving",
    "withdraw": "augment.selection.extracting",
    "exclude_annotator": "augment.labelling.annotators",
    "import_corpus": "augment.corpus.corpora",
    "import_labels": "augment.labelling.files",
    "include_annotator": "augment.labelling.annotators",
    "mine": "augment.selection.mining",
    "rank": "augment.selection.ordering",
    "report": "augment.reporting.page",
    "retrain": "augment.retraining.rounds",
    "simulate": "augment.experiments.simulation",
    "train": "augment.retraining.runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'augment' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
