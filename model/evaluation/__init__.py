"""Scores, their intervals, and whether one model beats another."""

__all__ = ["baselines", "comparison", "folds", "metrics", "sampling"]
