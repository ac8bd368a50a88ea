"""Runs: trained models that a workspace keeps. Training, scoring and comparing them."""

__all__ = [
    "cards",
    "comparing",
    "evaluating",
    "evaluation_sets",
    "predictions",
    "records",
    "results",
    "settings",
    "training",
]
