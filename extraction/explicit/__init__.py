"""Finding explicit relations and stripping their connectives."""

__all__ = [
    "arguments",
    "checking",
    "clauses",
    "duplicates",
    "fitting",
    "matching",
    "miner",
    "screening",
]
