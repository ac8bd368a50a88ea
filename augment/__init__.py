"""Mine, label and retrain on more examples of the rare implicit discourse relations.

Each name is imported on first use, so that only those that need torch wait for it.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Classifier": "model.classifier",
    "Relation": "discourse.relation",
    "UserError": "discourse.errors",
    "Workspace": "augment.workspace",
    "configure": "model.settings",
    "create_app": "augment.service",
    "curate": "augment.datasets",
    "enqueue": "augment.queueing",
    "evaluate": "augment.runs",
    "import_corpus": "augment.corpora",
    "mine": "augment.mining",
    "rank": "augment.current",
    "report": "augment.reporting",
    "retrain": "augment.rounds",
    "simulate": "augment.simulation",
    "train": "augment.runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'augment' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
