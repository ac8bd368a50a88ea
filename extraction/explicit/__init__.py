"""Finding explicit relations and stripping their connectives."""

__all__ = [
    "adapting",
    "arguments",
    "clauses",
    "duplicates",
    "examples",
    "fitting",
    "matching",
    "miner",
    "reranker",
    "screening",
]
