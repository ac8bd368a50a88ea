"""From labels to a dataset, a model and a verdict."""

__all__ = [
    "cards",
    "comparing",
    "data",
    "datasets",
    "evaluating",
    "predicting",
    "rerunning",
    "results",
    "rounds",
    "runs",
    "settings",
]
