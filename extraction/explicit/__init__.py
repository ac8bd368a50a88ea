"""Finding explicit relations and stripping their connectives."""

__all__ = [
    "arguments",
    "clauses",
    "duplicates",
    "fitting",
    "matching",
    "miner",
    "reranker",
    "screening",
]
