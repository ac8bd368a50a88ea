"""Finding explicit relations and stripping their connectives."""

__all__ = [
    "adapting",
    "arguments",
    "boundaries",
    "clauses",
    "duplicates",
    "examples",
    "fitting",
    "matching",
    "miner",
    "reranker",
    "screening",
    "tagger_fitting",
]
