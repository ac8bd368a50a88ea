"""Where and why a model goes wrong."""

__all__ = ["cues", "errors", "learning_curves"]
