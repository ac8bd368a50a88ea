"""Finding explicit relations and stripping their connectives."""

__all__ = ["arguments", "cluster", "duplicates", "miner", "screening", "stripping"]
