"""Scores, their intervals, and whether one model beats another."""

__all__ = ["baselines", "comparison", "experiment", "folds", "metrics", "sampling", "simulation"]
