"""Choosing what people label: mining, quotas, the leakage guard and the queue's order."""

__all__ = [
    "admission",
    "extracting",
    "known",
    "leakage",
    "mining",
    "ordering",
    "parsing",
    "quotas",
    "reserving",
    "yields",
]
