"""A round of retraining: from the team's labels to a model and a verdict."""

__all__ = ["rerunning", "rounds"]
