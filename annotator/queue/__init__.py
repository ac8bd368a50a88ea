"""The queue: putting pairs in, leasing them to people, and counting what is left."""

__all__ = [
    "batches",
    "empty",
    "gold",
    "intake",
    "leases",
    "outcomes",
    "practice",
    "progress",
    "reserved",
]
