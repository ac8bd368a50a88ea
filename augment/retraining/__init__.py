"""From labels to a dataset, a model and a verdict."""

__all__ = ["datasets", "rounds", "runs"]
