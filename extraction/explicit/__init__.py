"""Finding explicit relations and stripping their connectives."""

__all__ = [
    "checking",
    "clauses",
    "duplicates",
    "fitting",
    "matching",
    "miner",
    "screening",
]
